package control

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/curb"
	"github.com/tideweir/tideweir/daemon/scale"
	"github.com/tideweir/tideweir/daemon/store"
)

// judgeInterval is the least time between two looks at the live picture.
const judgeInterval = 50 * time.Millisecond

// live is what the daemon knows of the present on agent and llm routes.
type live struct {
	sync.Mutex
	fleet    activity.Fleet
	agents   *agent.Watch
	profiles *curb.Profiles
	scalers  map[string]*scale.Scaler
	// judgeLock keeps an older judgement from being stored after a newer one. Take it first.
	judgeLock sync.Mutex
	judgedAt  time.Time
}

func (c *Control) startLive(ctx context.Context) error {
	callers, err := c.Store.AgentCallers(ctx)
	if err != nil {
		return err
	}
	capacities, err := c.Store.Capacities(ctx)
	c.live = &live{fleet: activity.Fleet{}, agents: agent.NewWatch(callers), profiles: curb.New(), scalers: map[string]*scale.Scaler{}}
	for route, announced := range capacities {
		c.live.scalers[route] = &scale.Scaler{Announced: announced}
	}
	c.Metrics.Registry.MustRegister(liveGauges{c})
	return err
}

// loads returns what is open on each route. The caller holds the lock.
func (l *live) loads(now time.Time) map[string]activity.Load {
	l.fleet.Forget(now)
	return l.fleet.Loads()
}

func (c *Control) readActivity(ctx context.Context, feed *store.Feed[activity.Batch]) error {
	var failed error
	err := feed.Next(ctx, func(batch activity.Batch, err error) {
		if err != nil {
			failed = err
			return
		}
		c.live.Lock()
		c.live.fleet.Add(batch)
		c.live.profiles.Add(&batch, c.Now())
		c.live.Unlock()
		failed = errors.Join(failed, c.observeAgents(ctx, &batch))
	})
	if err != nil {
		return err
	}
	return errors.Join(failed, c.judgeLive(ctx))
}

func (c *Control) judgeLive(ctx context.Context) error {
	c.live.judgeLock.Lock()
	defer c.live.judgeLock.Unlock()
	now := c.Now().UTC()
	if now.Sub(c.live.judgedAt).Abs() < judgeInterval {
		return nil
	}
	c.live.judgedAt = now
	return errors.Join(c.judgeProfiles(ctx, now), c.followSlots(ctx, now), c.followDemand(ctx, now))
}

// saveLive is the cron job that stores the callers' accounts, and forgets what has long been idle.
func (c *Control) saveLive(ctx context.Context) error {
	c.live.judgeLock.Lock()
	defer c.live.judgeLock.Unlock()
	now := c.Now()
	c.live.Lock()
	changed, dropped := c.live.agents.Callers.TakeChanged(now)
	c.live.agents.Loops.Forget(now)
	c.live.profiles.Forget(now)
	c.live.Unlock()
	return c.Store.PutAgentCallers(ctx, changed, dropped)
}
