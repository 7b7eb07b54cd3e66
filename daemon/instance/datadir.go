package instance

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tideweir/tideweir/daemon/remote"
)

// The files of the data folder. Only the daemon's user may read them.
const (
	adminTokenFile   = "admin-token"
	contactFile      = "contact.json"
	idFile           = "id"
	installationFile = "installation"
	backupsFolder    = "backups"
	redisFile        = "redis.json"
)

// ReadContact returns the contact of the daemon that runs from a data folder; it is zero if none does. Its
// token lasts until the daemon stops.
func ReadContact(dir string) (contact remote.Daemon, err error) {
	err = dataDir(dir).readJSON(contactFile, &contact)
	return contact, err
}

type dataDir string

func openDataDir(path string) (dir dataDir, unlock func(), err error) {
	if path, err = filepath.Abs(path); err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return "", nil, fmt.Errorf("making the data folder (--data-dir): %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(path, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return "", nil, fmt.Errorf("opening the data folder (--data-dir): %w", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return "", nil, fmt.Errorf("another Tideweir is running from %s; stop it, or choose another --data-dir", path)
	}
	return dataDir(path), func() {
		// Closing is not enough while a child that is between fork and exec shares the lock.
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN)
		lock.Close()
	}, nil
}

func (d dataDir) path(name string) string { return filepath.Join(string(d), name) }

// read returns "" for a file that does not exist.
func (d dataDir) read(name string) (string, error) {
	content, err := os.ReadFile(d.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func (d dataDir) write(name string, content []byte) error {
	if err := os.WriteFile(d.path(name+".new"), content, 0o600); err != nil {
		return err
	}
	return os.Rename(d.path(name+".new"), d.path(name))
}

// readJSON leaves target alone if the file does not exist.
func (d dataDir) readJSON(name string, target any) error {
	content, err := d.read(name)
	if err != nil || content == "" {
		return err
	}
	if err := json.Unmarshal([]byte(content), target); err != nil {
		return fmt.Errorf("reading %s: %w", d.path(name), err)
	}
	return nil
}

func (d dataDir) writeJSON(name string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return d.write(name, content)
}

func (d dataDir) readOrMake(name string, fresh func() string) (string, error) {
	content, err := d.read(name)
	if err != nil || content != "" {
		return content, err
	}
	content = fresh()
	return content, d.write(name, []byte(content+"\n"))
}
