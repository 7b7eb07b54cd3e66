package lead

import (
	"context"
	"sync"
	"time"

	"github.com/tideweir/tideweir/daemon/backup"
)

const (
	backupInterval, retryInterval = time.Hour, time.Minute
	// Backups of much data come less often, so that they take up at most this share of the time.
	backupShare = 100
	// A longer journal would make a restore slow.
	longestJournal = 64 << 20
)

// backups is how this term's have gone.
type backups struct {
	sync.Mutex
	due, last time.Time
	failure   error
	// asking is held from finding that one is due until it is made, so that it is made once.
	asking sync.Mutex
}

func (t *Term) header() backup.Header {
	return backup.Header{
		Format: t.format, Installation: t.installation, Time: t.candidate.Now().UTC(), Term: t.Store.Term(), Positions: t.Store.Positions(),
	}
}

func (t *Term) dump(ctx context.Context) backup.Dump {
	return func(add func(backup.Entry) error) error { return t.Store.Dump(ctx, add) }
}

// keep makes a backup that is never pruned.
func (t *Term) keep(ctx context.Context, name string) (string, error) {
	header := t.header()
	return t.candidate.Vault.Keep(name+"-"+header.Time.Format(backup.TimeInNames), header, t.dump(ctx))
}

// BackUp makes a backup now, and returns its path.
func (t *Term) BackUp(ctx context.Context) (string, error) {
	began := time.Now()
	path, err := t.candidate.Vault.Take(t.header, t.dump(ctx))
	b, now := &t.backups, t.candidate.Now()
	b.Lock()
	defer b.Unlock()
	if b.failure, b.due = err, now.Add(retryInterval); err == nil {
		b.last, b.due = now, now.Add(max(backupInterval, backupShare*time.Since(began)))
	}
	return path, err
}

// BackUpIfDue returns the last backup's error, even if that was an earlier one.
func (t *Term) BackUpIfDue(ctx context.Context) error {
	b := &t.backups
	b.asking.Lock()
	defer b.asking.Unlock()
	now := t.candidate.Now()
	b.Lock()
	waiting, failure := now.Before(b.due) && !now.Before(b.last), b.failure
	b.Unlock()
	if !waiting {
		_, failure = t.BackUp(ctx)
	}
	return failure
}

// SyncJournal puts the journal on the disk. One that is too long, or has a gap, brings the next backup forward.
func (t *Term) SyncJournal() {
	size, gap := t.candidate.Vault.Sync()
	t.backups.Lock()
	defer t.backups.Unlock()
	if (gap != nil || size > longestJournal) && t.backups.failure == nil {
		t.backups.due = time.Time{}
	}
}
