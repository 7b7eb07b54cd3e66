package bundle

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// maxUnpacked is some twenty times a bundle's size.
const maxUnpacked = 16 << 20

type file struct {
	content string
	mode    fs.FileMode
}

// contents holds a bundle's files by their paths.
type contents map[string]file

// unpack reads a whole archive before anything is written, so a broken download changes nothing.
func unpack(r io.Reader) (contents, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	files, plain := contents{}, io.LimitReader(zipped, maxUnpacked)
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if header.Typeflag != tar.TypeReg || !fs.ValidPath(header.Name) || !isLinked(header.Name) {
			return nil, fmt.Errorf("%q has no place in a bundle", header.Name)
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		files[header.Name] = file{string(content), header.FileInfo().Mode().Perm()}
	}
	// The checksum comes after the archive's end.
	if _, err := io.Copy(io.Discard, plain); err != nil {
		return nil, err
	}
	if _, ok := files[SettingsFile]; !ok {
		return nil, fmt.Errorf("it has no %s", path.Base(SettingsFile))
	}
	return files, nil
}
