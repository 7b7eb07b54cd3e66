// Package backup keeps copies of the stored data on disk: backups, and a journal of what has changed since.
// Both are Redis commands, which any version of Redis or Valkey can take back.
package backup

import (
	"cmp"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const magic = "tideweir backup"

// Position orders the changes of an installation.
type Position struct{ Term, Serial int64 }

// Before reports whether p is the earlier.
func (p Position) Before(other Position) bool {
	return cmp.Or(cmp.Compare(p.Term, other.Term), cmp.Compare(p.Serial, other.Serial)) < 0
}

// Header starts each file.
type Header struct {
	Magic string
	// Format is that of the data.
	Format       int
	Installation string
	Time         time.Time
	Term         int64
	// Positions says how far each part of the data had got.
	Positions map[string]Position
}

// Entry is some commands for one part of the data. Running it twice does no harm.
type Entry struct {
	Part string
	// Position is zero unless the entry is a change that the daemon made.
	Position Position
	Commands [][]string
}

// writer is a file that is being written: gob values, gzipped.
type writer struct {
	file    *os.File
	zipped  *gzip.Writer
	encoder *gob.Encoder
}

func create(path string, header Header) (*writer, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	w := &writer{file: file}
	w.zipped, _ = gzip.NewWriterLevel(file, gzip.BestSpeed)
	w.encoder = gob.NewEncoder(w.zipped)
	header.Magic = magic
	if err := errors.Join(w.encoder.Encode(header), w.zipped.Flush()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return w, nil
}

func (w *writer) add(entry Entry) error { return w.encoder.Encode(entry) }

func (w *writer) close() error { return errors.Join(w.zipped.Close(), w.file.Sync(), w.file.Close()) }

// Read hands each entry of a file to use. With a nil use, it reads the header alone.
func Read(path string, use func(Entry) error) (header Header, err error) {
	file, err := os.Open(path)
	if err != nil {
		return header, err
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	var decoder *gob.Decoder
	if err == nil {
		decoder = gob.NewDecoder(zipped)
		err = decoder.Decode(&header)
	}
	if err != nil || header.Magic != magic {
		return header, errors.New("the file is not a Tideweir backup")
	}
	for use != nil {
		var entry Entry
		if err := decoder.Decode(&entry); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return header, fmt.Errorf("the backup is cut short or damaged: %w", err)
		}
		if err := use(entry); err != nil {
			return header, err
		}
	}
	return header, nil
}

// Check reads a whole backup, so that its checksum is tested.
func Check(path string) (Header, error) { return Read(path, func(Entry) error { return nil }) }

// readJournal stops quietly at the end of a file that was never closed.
func readJournal(path string, use func(Entry) error) error {
	var failed error
	_, err := Read(path, func(entry Entry) error {
		failed = use(entry)
		return failed
	})
	if failed == nil && errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
