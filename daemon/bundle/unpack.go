package bundle

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// Unpack writes a bundle into folder, leaving other files there alone. It reads the whole archive first,
// so a broken download changes nothing.
func Unpack(r io.Reader, folder string) error {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return fmt.Errorf("reading the bundle: %w", err)
	}
	files := map[*tar.Header][]byte{}
	for archive := tar.NewReader(zipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			files[header], err = io.ReadAll(archive)
		}
		if err != nil {
			return fmt.Errorf("reading the bundle: %w", err)
		}
	}

	// The checksum comes after the archive's end.
	if _, err := io.Copy(io.Discard, zipped); err != nil {
		return fmt.Errorf("reading the bundle: %w", err)
	}

	if err := makeFolder(folder); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for header, content := range files {
		if err := replace(root, header.Name, content, header.FileInfo().Mode().Perm()); err != nil {
			return err
		}
	}
	return nil
}

// makeFolder overrules the umask for a new folder, because Nginx's workers look in it for the off switch.
func makeFolder(folder string) error {
	if _, err := os.Stat(folder); err == nil {
		return nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return os.Chmod(folder, 0o755)
}

// replace goes through a new file, so that the mode holds whatever the old one's was.
func replace(root *os.Root, name string, content []byte, mode fs.FileMode) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if err := root.RemoveAll(name + ".new"); err != nil {
		return err
	}
	if err := root.WriteFile(name+".new", content, mode); err != nil {
		return err
	}
	return root.Rename(name+".new", name)
}
