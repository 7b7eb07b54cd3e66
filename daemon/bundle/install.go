package bundle

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"time"
)

// Install makes an archive the current bundle of the folder that it was fetched for, and keeps the last one to
// go back to. It reports false if the folder had just this bundle already.
func Install(archive io.Reader, dir string) (changed bool, err error) {
	files, err := unpack(archive)
	if err != nil {
		return false, fmt.Errorf("reading the bundle: %w", err)
	}
	dir = path.Clean(dir)
	if !strings.Contains(files["http.conf"].content, `"`+dir+`/shared.conf"`) {
		return false, fmt.Errorf("the bundle was fetched for another folder than %s, and works only there", dir)
	}
	if err := makeFolder(dir); err != nil {
		return false, err
	}
	f, err := openFolder(dir)
	if err != nil {
		return false, err
	}
	defer f.close()
	if err := f.adopt(files); err != nil {
		return false, err
	}
	if bundle := f.target(current); bundle != "" {
		if installed, err := f.read(bundle); err == nil && maps.Equal(installed, files.pinned(dir, bundle)) {
			return false, f.switchTo(bundle)
		}
	}
	bundle, err := f.store(files)
	if err != nil {
		return false, err
	}
	return true, f.switchTo(bundle)
}

// Back swaps a folder's current bundle and the one before it.
func Back(dir string) error {
	f, err := openFolder(path.Clean(dir))
	if err != nil {
		return err
	}
	defer f.close()
	bundle := f.target(previous)
	if bundle == "" {
		return fmt.Errorf("%s has no earlier bundle to go back to", dir)
	}
	return f.switchTo(bundle)
}

// makeFolder overrules the umask for a new folder, because Nginx's workers look in it for the off switch.
func makeFolder(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

func (f folder) store(files contents) (bundle string, err error) {
	bundle = path.Join(bundlesDir, time.Now().UTC().Format("2006-01-02T150405Z-")+rand.Text()[:6])
	for name, what := range files.pinned(f.Name(), bundle) {
		if err := f.write(path.Join(bundle, name), what); err != nil {
			return "", errors.Join(err, f.RemoveAll(bundle))
		}
	}
	return bundle, nil
}

// pinned has the include files name their own bundle instead of the links, so that an Nginx which reloads
// during a switch takes all its Lua from the bundle whose http.conf it read.
func (c contents) pinned(dir, bundle string) contents {
	pin := []string{dir + "/lua/", path.Join(dir, bundle) + "/lua/"}
	for name := range c {
		if name != SizesFile && path.Dir(name) == "." {
			pin = append(pin, path.Join(dir, name), path.Join(dir, bundle, name))
		}
	}
	replacer, pinned := strings.NewReplacer(pin...), maps.Clone(c)
	for name, what := range c {
		if path.Ext(name) == ".conf" {
			pinned[name] = file{replacer.Replace(what.content), what.mode}
		}
	}
	return pinned
}

// adopt takes over a bundle that was unpacked with tar, so that it can be gone back to. Its top-level files are
// known by the names in a later one.
func (f folder) adopt(later contents) error {
	if info, err := f.Lstat(modulesDir); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // there is none
	}
	modules, err := f.read(modulesDir)
	if err != nil {
		return err
	}
	files := contents{}
	for name, what := range modules {
		files[path.Join(modulesDir, name)] = what
	}
	for name, what := range later {
		if path.Dir(name) != "." {
			continue
		}
		if content, err := os.ReadFile(path.Join(f.Name(), name)); err == nil {
			files[name] = file{string(content), what.mode}
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	bundle, err := f.store(files)
	if err != nil {
		return err
	}
	// No rename puts a link in the place of a folder, so this once there is a moment with neither.
	if err := f.Rename(modulesDir, bundle+".unpacked"); err != nil {
		return err
	}
	return f.switchTo(bundle)
}
