package control

import (
	"context"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/verdict"
)

const recalledRulings = 1000

// recall reads again what the last leader had read, to know the clients as that one did. It counts and decides
// nothing from it, and runs before anything else has the judge or the live profiles.
func (c *Control) recall(ctx context.Context) error {
	j, now := c.watch.judge, c.Now()
	err := c.Store.Events().Recall(ctx, func(batch event.Batch) {
		for i := range batch.Events {
			if e := &batch.Events[i]; c.Rules().RouteByID(e.Route) != nil && now.Sub(e.Time).Abs() < store.RecalledEvents {
				j.Recall(e)
			}
		}
	})
	if err != nil {
		return err
	}
	j.Restart()
	// The stored habits have those events in them already.
	j.Habits = profile.Habits{}
	if err := c.Store.LoadHabits(ctx, j.Habits, now); err != nil {
		return err
	}
	var judged time.Time
	err = c.Store.Activity().Recall(ctx, func(batch activity.Batch) {
		c.live.fleet.Add(batch)
		if c.live.profiles.Add(&batch, batch.Time); batch.Time.Sub(judged) >= time.Second/2 {
			judged = batch.Time
			c.judgedProfiles(judged)
		}
	})
	if err != nil {
		return err
	}
	return c.recallRulings(ctx, now)
}

// recallRulings adds what the streams do not say: who was banned for it, and whom an admin let go.
func (c *Control) recallRulings(ctx context.Context, now time.Time) error {
	changes, _, err := c.Store.Changes(ctx, store.Page{Limit: recalledRulings})
	if err != nil {
		return err
	}
	for _, change := range changes {
		if now.Sub(change.Time) > store.RecalledEvents {
			break
		}
		switch change.Action {
		case "ban.remove":
			if target, err := verdict.ParseTarget(verdict.Ban, change.Target); err == nil {
				c.watch.judge.Pardon(rung.Subject{Client: client.Of(target.Addr())}, now)
			}
		case "botnet.release":
			c.watch.judge.Release(change.Target, now)
		case "curb.lift":
			c.live.profiles.Accept(change.Target, now)
		}
	}
	bans, _, err := c.Store.AutomaticBans(ctx, store.Page{Limit: recalledRulings})
	for _, ban := range bans {
		if target, valid := verdict.TargetOf(verdict.Ban, ban.ID); valid && ban.LiveAt(now) {
			c.watch.judge.Banned(rung.ParseSubject(client.Of(target.Addr()), ban.Device), ban.Created, ban.Expires)
		}
	}
	return err
}
