package lead

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tideweir/tideweir/daemon/store"
)

const heartbeatInterval, patience = store.LeaseLength / 5, 3 * time.Second

// Term is this daemon's spell as the leader.
type Term struct {
	// Store refuses to write once the term is over.
	Store *store.Store
	// Restored says what had to be put back at its start, if anything.
	Restored string

	candidate         *Candidate
	installation      string
	format            int
	isNew, unreleased bool
	backups           backups

	trouble atomic.Pointer[error]
	cancel  context.CancelFunc
	beating sync.WaitGroup
}

func begin(c *Candidate, fenced *store.Store) *Term {
	ctx, cancel := context.WithCancel(context.Background())
	t := &Term{Store: fenced, candidate: c, cancel: cancel}
	t.beating.Go(func() {
		for !t.Over() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeatInterval):
				t.beat(ctx)
			}
		}
	})
	return t
}

func (t *Term) beat(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := t.Store.Renew(limited)
	if err == nil {
		err = t.Store.Verify(limited)
	}
	if err != nil && !errors.Is(err, store.ErrTermOver) {
		err = fmt.Errorf("no answer from Redis: %w", err)
	}
	if ctx.Err() != nil {
		return
	}
	before := t.Trouble()
	t.trouble.Store(&err)
	switch {
	case t.Over():
		t.candidate.Log.Warn("no longer leading", "cause", err)
	case err != nil && before == nil:
		t.candidate.Log.Error("pausing; the edges go on with what they have", "cause", err)
	case err == nil && before != nil:
		t.candidate.Log.Info("resuming")
	}
}

// Trouble returns why the daemon cannot work at present, or nil.
func (t *Term) Trouble() error {
	if err := t.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// Installation returns the random name that the data got when it was first written.
func (t *Term) Installation() string { return t.installation }

// Over reports whether the term has been lost for good.
func (t *Term) Over() bool { return errors.Is(t.Trouble(), store.ErrTermOver) }

// Release lets the edges use new or restored data. Call it once the snapshot has been published.
func (t *Term) Release(ctx context.Context) error {
	if t.unreleased {
		if err := t.Store.Release(ctx, t.installation); err != nil {
			return err
		}
	}
	t.candidate.Installation = t.installation
	if t.isNew {
		_ = t.BackUpIfDue(ctx) // at once, since it is quick; the job reports a failure
	}
	return nil
}

// End gives up the lease.
func (t *Term) End() {
	t.cancel()
	t.beating.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = t.Store.Resign(ctx) // or else it runs out
	t.candidate.Vault.End()
}
