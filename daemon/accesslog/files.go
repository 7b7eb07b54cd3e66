package accesslog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
)

// reorderCapacity is about a minute of a busy site.
const reorderCapacity = 16384

// File is one of several logs that are read together.
type File struct {
	*Reader
	Name string
	// CopyOf names an earlier file with the same start; this one is then not read.
	CopyOf string

	source io.Closer
}

// Files are logs that are read as one, such as rotated files or those of several servers.
type Files []*File

// Open opens logs by name, with "-" for stdin.
func Open(names []string, format string, stdin io.Reader) (Files, error) {
	var files Files
	seen := map[[sha256.Size]byte]string{}
	for _, name := range names {
		file, source := &File{Name: name, source: io.NopCloser(stdin)}, stdin
		if name != "-" {
			opened, err := os.Open(name)
			if err != nil {
				return nil, errors.Join(err, files.Close())
			}
			file.source, source = opened, opened
		}
		files = append(files, file)
		var err error
		if file.Reader, err = NewReader(source, format); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", name, err), files.Close())
		}
		// Of the text, so that a log and its gzipped copy match.
		file.lines.fill()
		fingerprint := sha256.Sum256([]byte(file.lines.rest))
		if file.CopyOf = seen[fingerprint]; file.CopyOf == "" && file.lines.rest != "" {
			seen[fingerprint] = name
		}
	}
	return files, nil
}

// Close closes the files.
func (files Files) Close() (err error) {
	for _, file := range files {
		err = errors.Join(err, file.source.Close())
	}
	return err
}

// Err says why a file was refused or could not be read to its end.
func (files Files) Err() (err error) {
	for _, file := range files {
		if fileErr := file.Err(); fileErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", file.Name, fileErr))
		}
	}
	return err
}

// Entries yields the requests of all the files by time, each with its file's position. With reorder, it
// also sorts lines that are somewhat out of order within a file. The Entry is reused.
func (files Files) Entries(reorder bool) iter.Seq2[int, *Entry] {
	of := func(file *File) iter.Seq[*Entry] {
		if reorder {
			return InOrder(file.Entries(), reorderCapacity)
		}
		return file.Entries()
	}
	return func(yield func(int, *Entry) bool) {
		if len(files) == 1 {
			of(files[0])(func(entry *Entry) bool { return yield(0, entry) })
			return
		}
		var heads []head
		for i, file := range files {
			if file.CopyOf != "" {
				continue
			}
			next, stop := iter.Pull(of(file))
			defer stop()
			if entry, ok := next(); ok {
				heads = append(heads, head{i, entry, next})
			}
		}
		merge(heads, yield)
	}
}

type head struct {
	file  int
	entry *Entry
	next  func() (*Entry, bool)
}

func merge(heads []head, yield func(int, *Entry) bool) {
	slices.SortStableFunc(heads, func(a, b head) int { return a.entry.Time.Compare(b.entry.Time) })
	for len(heads) > 0 && yield(heads[0].file, heads[0].entry) {
		var ok bool
		if heads[0].entry, ok = heads[0].next(); !ok {
			heads = heads[1:]
		}
		// Files that overlap in time are few, so the head seldom has far to sink.
		for i := 0; i+1 < len(heads) && heads[i+1].entry.Time.Before(heads[i].entry.Time); i++ {
			heads[i], heads[i+1] = heads[i+1], heads[i]
		}
	}
}
