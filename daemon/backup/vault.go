package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// TimeInNames is the layout of a time, in UTC, in a file's name.
	TimeInNames = "20060102T150405Z"

	backupEnding, journalEnding = ".backup", ".journal"
	// Names start with a serial number, because clocks can be set back.
	nameFormat = "%08d-%s"
	// The newest few backups are kept, and the last of each of some days.
	keptNewest, keptDays = 3, 7
)

// Vault is a folder of backups. Each begins a journal of the same name; the newest backup and the journals
// from its own on are the data as it stands.
type Vault struct {
	dir string
	// taking lets one backup run at a time.
	taking sync.Mutex

	lock    sync.Mutex
	journal *writer
	// failure is why the journal has a gap.
	failure error
}

// Open makes the folder if there is none.
func Open(dir string) (*Vault, error) { return &Vault{dir: dir}, os.MkdirAll(dir, 0o700) }

// names returns the automatic files with an ending, oldest first.
func (v *Vault) names(ending string) (names []string) {
	entries, _ := os.ReadDir(v.dir)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ending); ok && serialOf(name) > 0 {
			names = append(names, name)
		}
	}
	return names
}

func serialOf(name string) (serial int) {
	_, _ = fmt.Sscanf(name, "%8d-", &serial)
	return serial
}

func (v *Vault) path(name, ending string) string { return filepath.Join(v.dir, name+ending) }

// Append adds to the journal. The entry outlives the process at once, and the machine after Sync.
func (v *Vault) Append(entry Entry) {
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.journal != nil && v.failure == nil {
		v.failure = errors.Join(v.journal.add(entry), v.journal.zipped.Flush())
	}
}

// Sync puts the journal on the disk and returns its size, or why it has a gap.
func (v *Vault) Sync() (int64, error) {
	v.lock.Lock()
	journal, failure := v.journal, v.failure
	v.lock.Unlock()
	if journal == nil || failure != nil {
		return 0, failure
	}
	info, err := journal.file.Stat()
	if err = errors.Join(err, journal.file.Sync()); errors.Is(err, os.ErrClosed) {
		return 0, nil // the next one has begun
	} else if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Begin starts the next journal.
func (v *Vault) Begin(header Header) (name string, err error) {
	v.lock.Lock()
	defer v.lock.Unlock()
	last := slices.Max(slices.Concat([]string{""}, v.names(backupEnding), v.names(journalEnding)))
	name = fmt.Sprintf(nameFormat, serialOf(last)+1, header.Time.UTC().Format(TimeInNames))
	next, err := create(v.path(name, journalEnding), header)
	if err != nil {
		if v.journal == nil {
			v.failure = err
		}
		return "", errors.Join(err, os.RemoveAll(v.path(name, journalEnding)))
	}
	v.closeJournal()
	v.journal, v.failure = next, nil
	return name, nil
}

func (v *Vault) closeJournal() {
	if v.journal != nil {
		_ = v.journal.close() // each entry has been flushed
		v.journal = nil
	}
}

// End closes the journal.
func (v *Vault) End() {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.closeJournal()
}

// Dump hands all the data to add.
type Dump func(add func(Entry) error) error

// Take makes a backup and returns its path. The data may change meanwhile: the backup ends with those changes.
func (v *Vault) Take(header func() Header, dump Dump) (string, error) {
	v.taking.Lock()
	defer v.taking.Unlock()
	name, err := v.Begin(header())
	if err != nil {
		return "", err
	}
	// Asked again, so that its positions are past all that the older journals hold.
	path, err := v.Keep(name, header(), func(add func(Entry) error) error {
		if err := dump(add); err != nil {
			return err
		}
		return readJournal(v.path(name, journalEnding), add)
	})
	if err != nil {
		return "", err
	}
	return path, v.prune(name)
}

// Keep makes a backup, of data that is not changing, under a name. Only numbered ones are ever pruned.
func (v *Vault) Keep(name string, header Header, dump Dump) (string, error) {
	unfinished, path := filepath.Join(v.dir, "unfinished"), v.path(name, backupEnding)
	w, err := create(unfinished, header)
	if err == nil {
		err = errors.Join(dump(w.add), w.close())
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(unfinished))
	}
	if err := os.Rename(unfinished, path); err != nil {
		return "", err
	}
	// The rename must be on the disk before older files go.
	dir, err := os.Open(v.dir)
	if err != nil {
		return "", err
	}
	return path, errors.Join(dir.Sync(), dir.Close())
}

func (v *Vault) prune(newest string) (err error) {
	for _, name := range v.names(journalEnding) {
		if name < newest {
			err = errors.Join(err, os.Remove(v.path(name, journalEnding)))
		}
	}
	names, days := v.names(backupEnding), map[string]bool{}
	for i, name := range slices.Backward(names) {
		day, _, _ := strings.Cut(name[strings.Index(name, "-")+1:], "T")
		lastOfDay := !days[day]
		if days[day] = true; len(names)-i > keptNewest && (!lastOfDay || len(days) > keptDays) {
			err = errors.Join(err, os.Remove(v.path(name, backupEnding)))
		}
	}
	return err
}

// Outdate is for a daemon that has seen another lead: its journals no longer reach the present.
func (v *Vault) Outdate() (err error) {
	for _, name := range v.names(journalEnding) {
		err = errors.Join(err, os.Remove(v.path(name, journalEnding)))
	}
	return err
}

// Copy is the newest backup with the journals that bring it up to date.
type Copy struct {
	Header
	// LastTerm and LastWrite are those of the last journal.
	LastTerm  int64
	LastWrite time.Time

	Path     string
	journals []string
}

// Current returns nil if there is no backup, or if it is outdated.
func (v *Vault) Current() (*Copy, error) {
	backups, journals := v.names(backupEnding), v.names(journalEnding)
	if len(backups) == 0 {
		return nil, nil
	}
	first := slices.Index(journals, backups[len(backups)-1])
	if first < 0 {
		return nil, nil
	}
	c := &Copy{Path: v.path(journals[first], backupEnding)}
	for _, name := range journals[first:] {
		// The machine may have stopped before a new journal's header was on the disk.
		header, err := Read(v.path(name, journalEnding), nil)
		if info, statErr := os.Stat(v.path(name, journalEnding)); err == nil && statErr == nil {
			c.journals, c.LastTerm, c.LastWrite = append(c.journals, v.path(name, journalEnding)), header.Term, info.ModTime()
		}
	}
	var err error
	c.Header, err = Read(c.Path, nil)
	return c, err
}

// ReadJournals hands use what has changed since the backup began.
func (c *Copy) ReadJournals(use func(Entry) error) error {
	for _, path := range c.journals {
		if err := readJournal(path, use); err != nil {
			return err
		}
	}
	return nil
}
