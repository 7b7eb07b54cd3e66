// Package control joins the judging packages to the store: it carries out what admins ask for, follows
// the edges' feeds, and runs the cron jobs.
package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/crawler"
	"github.com/tideweir/tideweir/daemon/store"
)

const leaseLength = 3 * time.Second

// ErrDataLost means that Redis no longer holds the data that this installation wrote to it.
var ErrDataLost = errors.New("this installation's data is no longer in Redis")

// Options are what a Control needs from the process around it.
type Options struct {
	Store *store.Store
	Log   *slog.Logger
	Now   func() time.Time
	// Resolver verifies crawlers.
	Resolver *net.Resolver
	// Epoch is that of the data when the daemon last ran, or "" on a first start.
	Epoch string
	// FirstPolicy is stored when Redis is new.
	FirstPolicy []byte
	// AdminTokens maps secrets that the process holds to the name under which their changes are audited.
	AdminTokens map[string]string
}

// Control is the running daemon's state.
type Control struct {
	// Store is there for reading. Every change goes through Control.
	Store   *store.Store
	Now     func() time.Time
	Metrics *Metrics

	log         *slog.Logger
	resolver    *net.Resolver
	claims      *crawler.Claims
	holder      string
	epoch       string
	adminTokens map[string]string
	trouble     atomic.Pointer[error]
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
func Open(ctx context.Context, o Options) (*Control, error) {
	c := &Control{
		Store: o.Store, Now: o.Now, Metrics: newMetrics(), log: o.Log, resolver: o.Resolver, claims: crawler.NewClaims(),
		holder: access.NewID("daemon"), adminTokens: map[string]string{},
	}
	for secret, name := range o.AdminTokens {
		c.adminTokens[access.Hash(secret)] = name
	}
	if err := c.awaitLease(ctx); err != nil {
		return nil, err
	}
	if err := c.load(ctx, o); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Control) load(ctx context.Context, o Options) (err error) {
	if c.epoch, err = c.Store.Epoch(ctx); err != nil {
		return err
	}
	if c.epoch == "" && o.Epoch != "" {
		return ErrDataLost
	}
	if err := c.loadRules(ctx, o.FirstPolicy); err != nil {
		return err
	}
	if err := errors.Join(c.startWatch(ctx), c.startLive(ctx)); err != nil {
		return err
	}
	// Nothing is published before the baselines are in, or the edges would fall back for a moment.
	if err := errors.Join(c.Store.ShareClock(ctx, c.Now), c.writeQuotas(ctx), c.Learn(ctx, nil), c.followPostures(ctx)); err != nil {
		return err
	}
	if c.epoch == "" {
		c.epoch = access.NewID("epoch")
		return c.Store.SetEpoch(ctx, c.epoch)
	}
	return nil
}

// awaitLease waits out the lease of a daemon that was killed.
func (c *Control) awaitLease(ctx context.Context) error {
	for deadline := time.Now().Add(leaseLength + time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if held, err := c.Store.HoldLease(ctx, c.holder, leaseLength); held || err != nil {
			return err
		}
	}
	return errAnotherDaemon
}

var errAnotherDaemon = errors.New("another Tideweir daemon is using this Redis; only one may")

// Close gives up the lease, so that the next daemon need not wait.
func (c *Control) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, err := c.Store.HoldLease(ctx, c.holder, time.Millisecond)
	return err
}

// Epoch returns the name of the data, to be passed to the next Open.
func (c *Control) Epoch() string { return c.epoch }

// Trouble returns why the daemon cannot work at present, or nil.
func (c *Control) Trouble() error {
	if err := c.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// checkRedis renews the lease, and notices a Redis that is away or has been emptied.
func (c *Control) checkRedis(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, leaseLength)
	defer cancel()
	epoch, err := c.Store.Epoch(ctx)
	if err != nil {
		return fmt.Errorf("no answer from Redis: %w", err)
	}
	if epoch != c.epoch {
		return ErrDataLost
	}
	held, err := c.Store.HoldLease(ctx, c.holder, leaseLength)
	if err == nil && !held {
		return errAnotherDaemon
	}
	return errors.Join(err, c.Store.ShareClock(ctx, c.Now))
}

// audit records a change that has been made.
func (c *Control) audit(ctx context.Context, by, action, target, detail string) error {
	return c.Store.AddChange(ctx, access.Change{Time: c.Now().UTC(), By: by, Action: action, Target: target, Detail: detail})
}
