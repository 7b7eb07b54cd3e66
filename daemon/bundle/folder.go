package bundle

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// A folder is where an Nginx finds its bundle:
//
//	bundles/NAME/             each bundle, whole
//	current, previous         links to two of them
//	*.conf, lua/tideweir      links through current, so that one rename switches them all
//	sizes.conf, off, state/   the node's own
type folder struct {
	*os.Root
	lock *os.File
}

const (
	bundlesDir, current, previous = "bundles", "current", "previous"
	// modulesDir is linked instead of lua/, where an operator may have modules too.
	modulesDir = "lua/tideweir"
)

// isLinked says whether a file of a bundle can be reached from the folder.
func isLinked(name string) bool {
	return strings.HasPrefix(name, modulesDir+"/") || !strings.Contains(name, "/") && path.Ext(name) != ""
}

// openFolder waits for any other command that is changing the folder.
func openFolder(name string) (folder, error) {
	root, err := os.OpenRoot(name)
	if err != nil {
		return folder{}, err
	}
	lock, err := root.Open(".")
	if err == nil {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	f := folder{root, lock}
	if err != nil {
		f.close()
	}
	return f, err
}

func (f folder) close() {
	// Closing is not enough while a child that is between fork and exec shares the lock.
	_ = syscall.Flock(int(f.lock.Fd()), syscall.LOCK_UN)
	f.lock.Close()
	f.Close()
}

// target returns what a link names, or nothing.
func (f folder) target(link string) string {
	target, _ := f.Readlink(link)
	return target
}

func (f folder) read(dir string) (contents, error) {
	files := contents{}
	return files, fs.WalkDir(f.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := f.ReadFile(name)
		files[strings.TrimPrefix(name, dir+"/")] = file{string(content), info.Mode().Perm()}
		return err
	})
}

// write returns once the file is on disk, so that no link to it can outlast it in a power cut.
func (f folder) write(name string, what file) error {
	if err := f.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	out, err := f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, what.mode)
	if err != nil {
		return err
	}
	_, err = out.WriteString(what.content)
	return errors.Join(err, out.Chmod(what.mode), out.Sync(), out.Close())
}

// replace has a file or link made aside, and moves it into place in one step.
func (f folder) replace(name string, create func(aside string) error) error {
	aside := path.Join(bundlesDir, "."+rand.Text())
	if err := create(aside); err != nil {
		return err
	}
	return f.Rename(aside, name)
}

func (f folder) link(name, target string) error {
	if f.target(name) == target {
		return nil
	}
	return f.replace(name, func(aside string) error { return f.Symlink(target, aside) })
}

// linked lists the names under which the folder offers a bundle's files.
func (f folder) linked(bundle string) ([]string, error) {
	entries, err := fs.ReadDir(f.FS(), bundle)
	names := []string{modulesDir}
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name() != SizesFile {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// switchTo makes a bundle the current one. If it is cut short, Nginx still finds one whole bundle.
func (f folder) switchTo(bundle string) error {
	names, err := f.linked(bundle)
	if err != nil {
		return err
	}
	if err := errors.Join(f.keepSizes(bundle), f.MkdirAll(path.Dir(modulesDir), 0o755)); err != nil {
		return err
	}
	last := f.target(current)
	// The first bundle must be there before the links that replace files unpacked by hand.
	if last == "" {
		if err := f.link(current, bundle); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := f.link(name, strings.Repeat("../", strings.Count(name, "/"))+path.Join(current, name)); err != nil {
			return fmt.Errorf("linking %s: %w", name, err)
		}
	}
	if err := f.link(current, bundle); err != nil {
		return err
	}
	if last != "" && last != bundle {
		if err := f.link(previous, last); err != nil {
			return err
		}
	}
	return errors.Join(f.lock.Sync(), f.sweep())
}

// sweep removes older bundles, what an interrupted run left, and links to files that the current bundle lacks.
func (f folder) sweep() error {
	bundles, errBundles := fs.Glob(f.FS(), bundlesDir+"/*")
	names, errNames := fs.Glob(f.FS(), "*")
	problems := []error{errBundles, errNames}
	for _, bundle := range bundles {
		if bundle != f.target(current) && bundle != f.target(previous) {
			problems = append(problems, f.RemoveAll(bundle))
		}
	}
	for _, name := range names {
		if _, err := f.Stat(name); errors.Is(err, fs.ErrNotExist) && f.target(name) == path.Join(current, name) {
			problems = append(problems, f.Remove(name))
		}
	}
	return errors.Join(problems...)
}
