// Package control joins the judging packages to the store: it carries out what admins ask for, follows
// the edges' feeds, and runs the cron jobs.
package control

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/crawler"
	"github.com/tideweir/tideweir/daemon/lead"
	"github.com/tideweir/tideweir/daemon/store"
)

// Options are what a Control needs from the process around it.
type Options struct {
	Log *slog.Logger
	Now func() time.Time
	// Resolver verifies crawlers.
	Resolver *net.Resolver
	// FirstPolicy is stored when Redis is new.
	FirstPolicy []byte
	// AdminTokens maps the hashes of the tokens that the process holds to the name under which their changes are audited.
	AdminTokens map[string]string
}

// Control is the leader's state.
type Control struct {
	// Store is there for reading. Every change goes through Control.
	Store   *store.Store
	Now     func() time.Time
	Metrics *Metrics

	log         *slog.Logger
	resolver    *net.Resolver
	claims      *crawler.Claims
	term        *lead.Term
	adminTokens map[string]string
	rules       atomic.Pointer[Rules]
	watch       *watch
	live        *live
	courier     courier
	// learnedFor is the policy version and the day for which baselines were last learned, under learnLock.
	learnedFor [2]int
	// defenceAlert is the id of the open alert about defence, under rulesLock.
	defenceAlert string

	// Each lock covers a read followed by a write. Take them in this order.
	learnLock, quotaLock, rulesLock, verdictLock, alertLock sync.Mutex
}

// Open loads the stored state, or writes the first, and publishes it to the edges.
func Open(ctx context.Context, term *lead.Term, o Options) (*Control, error) {
	c := &Control{
		Store: term.Store, Now: o.Now, Metrics: newMetrics(), log: o.Log, resolver: o.Resolver, claims: crawler.NewClaims(),
		term: term, adminTokens: o.AdminTokens,
	}
	if err := c.loadRules(ctx, o.FirstPolicy); err != nil {
		return nil, err
	}
	if err := errors.Join(c.startWatch(ctx), c.startLive(ctx)); err != nil {
		return nil, err
	}
	// Nothing is published before the baselines are in, or the edges would fall back for a moment.
	if err := errors.Join(c.shareClock(ctx), c.writeQuotas(ctx), c.Learn(ctx, nil)); err != nil {
		return nil, err
	}
	c.watch.judge.SetRules(&c.Rules().Rules)
	if err := errors.Join(c.recall(ctx), c.followPostures(ctx), c.reportRestore(ctx)); err != nil {
		return nil, err
	}
	return c, term.Release(ctx)
}

// Installation names the data, whichever daemon leads it.
func (c *Control) Installation() string { return c.term.Installation() }

// Trouble returns why the daemon cannot work at present, or nil.
func (c *Control) Trouble() error { return c.term.Trouble() }

func (c *Control) shareClock(ctx context.Context) error { return c.Store.ShareClock(ctx, c.Now) }

// audit records a change that has been made.
func (c *Control) audit(ctx context.Context, by, action, target, detail string) error {
	return c.Store.AddChange(ctx, access.Change{Time: c.Now().UTC(), By: by, Action: action, Target: target, Detail: detail})
}
