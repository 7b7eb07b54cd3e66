// Package lead decides whether this daemon leads. Before it does, it makes the data whole and current; while it
// does, it keeps the lease and the backups.
package lead

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tideweir/tideweir/daemon/backup"
	"github.com/tideweir/tideweir/daemon/store"
)

// ErrDataLost means that Redis no longer holds this installation's data, and that this daemon cannot put it back.
var ErrDataLost = errors.New("this installation's data is no longer in Redis, and this daemon has no backup that is up to date")

// Candidate is a daemon that may come to lead.
type Candidate struct {
	Store      *store.Store
	Vault      *backup.Vault
	Self       store.Daemon
	Migrations []store.Migration
	// Installation names the data that this daemon last saw; it is "" if there has been none.
	Installation string
	Log          *slog.Logger
	Now          func() time.Time
}

func (c *Candidate) format() int { return len(c.Migrations) + 1 }

// CheckFormat refuses data that a later version wrote.
func (c *Candidate) CheckFormat(what string, format int) error {
	if format > c.format() {
		return fmt.Errorf("%s has format %d, and this version of Tideweir reads formats up to %d", what, format, c.format())
	}
	return nil
}

// Bid is the kind of attempt.
type Bid struct {
	// First is the first since the process began. An earlier run from the same data folder need not be waited for.
	First bool
	// Restore is the path of a backup to put in place of the data, whoever leads.
	Restore string
}

// Campaign returns a term or, if it cannot have one, the leader. It returns neither when it has lost a race.
func (c *Candidate) Campaign(ctx context.Context, bid Bid) (*Term, *store.Daemon, error) {
	leader, err := c.Store.Leader(ctx)
	if err != nil {
		return nil, nil, err
	}
	state, err := c.Store.State(ctx)
	if err != nil {
		return nil, nil, err
	}
	if leader != nil && bid.Restore == "" && leader.Process != c.Self.Process && (!bid.First || leader.ID != c.Self.ID) {
		return nil, leader, c.standBy(state)
	}
	plan, err := c.plan(state, bid.Restore)
	if err != nil {
		return nil, nil, err
	}
	fenced, err := c.Store.Lead(ctx, c.Self, leader, plan.lastTerm(), c.Vault.Append)
	if fenced == nil {
		return nil, nil, err
	}
	t := begin(c, fenced)
	// Until the fences were up, the last leader could still write.
	if state, err = fenced.State(ctx); err == nil {
		plan, err = c.plan(state, bid.Restore)
	}
	if err == nil {
		err = t.ready(ctx, plan)
	}
	if err != nil {
		t.End()
		return nil, nil, err
	}
	return t, nil, nil
}

func (c *Candidate) standBy(state store.State) error {
	if state.Epoch == "" {
		return nil // the leader is still making the data whole
	}
	c.Installation = cmp.Or(installationOf(state), c.Installation)
	return c.Vault.Outdate()
}

func installationOf(state store.State) (name string) {
	for _, part := range state.Parts {
		name = cmp.Or(name, part.Installation)
	}
	return name
}
