package instance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/tideweir/tideweir/daemon/backup"
	"github.com/tideweir/tideweir/daemon/lead"
	"github.com/tideweir/tideweir/daemon/store"
)

// A restore is asked for by leaving the backup in the data folder. That works whether the daemon leads, stands
// by, is paused or is stopped, and no token can do it.
const restoreFile, restoreErrorFile = "restore.backup", "restore.error"

// Restore has the daemon of a data folder put a backup in place of the data. If the daemon is not running, that
// happens when it next starts, and done is false.
func Restore(ctx context.Context, path string, content io.Reader) (header backup.Header, done bool, err error) {
	dir := dataDir(path)
	if header, err = dir.leaveBackup(content); err != nil {
		return header, false, err
	}
	for dir.pendingRestore() != "" {
		if _, unlock, err := openDataDir(path); err == nil {
			unlock()
			return header, false, nil
		}
		select {
		case <-ctx.Done():
			return header, false, errors.New("interrupted; the daemon goes on with the restore")
		case <-time.After(campaignInterval):
		}
	}
	failure, err := dir.read(restoreErrorFile)
	if failure != "" {
		err = errors.New(failure)
	}
	return header, true, err
}

func (d dataDir) leaveBackup(content io.Reader) (header backup.Header, err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return header, err
	}
	folder, err := os.Stat(string(d))
	if err != nil {
		return header, err
	}
	file, err := os.CreateTemp(string(d), "restore-")
	if err != nil {
		return header, fmt.Errorf("run this as root or as the daemon's user: %w", err)
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Chown(int(folder.Sys().(*syscall.Stat_t).Uid), -1), file.Sync(), file.Close()); err != nil {
		return header, err
	}
	if header, err = backup.Check(file.Name()); err != nil {
		return header, err
	}
	if err := (&lead.Candidate{Migrations: store.Migrations}).CheckFormat("the backup", header.Format); err != nil {
		return header, err
	}
	return header, errors.Join(os.RemoveAll(d.path(restoreErrorFile)), os.Rename(file.Name(), d.path(restoreFile)))
}

// pendingRestore returns the path of the backup that waits, or "".
func (d dataDir) pendingRestore() string {
	if _, err := os.Stat(d.path(restoreFile)); err != nil {
		return ""
	}
	return d.path(restoreFile)
}

func (d dataDir) endRestore(failure error) (err error) {
	if failure != nil {
		err = d.write(restoreErrorFile, []byte(failure.Error()))
	}
	return errors.Join(err, os.Remove(d.path(restoreFile)))
}
