package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/store"
)

// liveNode is how recently a node must have reported to be given a share of the newcomers' rate.
const liveNode = 3 * time.Second

// followPostures judges the postures, and tells the edges when they change.
func (c *Control) followPostures(ctx context.Context) error {
	changed := false
	c.withJudge(func(j *judge.Judge) {
		j.Tick(c.Now())
		_, changed = j.Stances(c.Rules().Orders, c.Now())
	})
	if !changed {
		return nil
	}
	return c.changeRules(ctx, func(next *Rules) error { return c.takeStances(ctx, next) })
}

// takeStances brings the stances of some rules up to date, with what defence needs. The caller holds rulesLock.
func (c *Control) takeStances(ctx context.Context, next *Rules) error {
	now, defending := c.Now(), []string(nil)
	c.withJudge(func(j *judge.Judge) {
		next.Stances, _ = j.Stances(next.Orders, now)
		defending = slices.DeleteFunc(slices.Sorted(maps.Keys(next.Stances)), func(route string) bool {
			return next.Stances[route].Level != posture.Defence
		})
		next.regulars = j.FilterFor(next.Stances, next.regulars)
	})
	if len(defending) == 0 {
		id := c.defenceAlert
		c.defenceAlert = ""
		return c.resolve(ctx, id)
	}
	nodes, err := c.Store.Nodes(ctx)
	next.nodes = len(slices.DeleteFunc(nodes, func(n store.Node) bool { return n.Off || now.Sub(time.Unix(n.Seen, 0)) > liveNode }))

	first := next.Stances[defending[0]]
	if c.defenceAlert == "" {
		c.defenceAlert = fmt.Sprint("defence:", first.Since.Unix())
	}
	subject := "route " + defending[0]
	if len(defending) > 1 {
		subject = fmt.Sprint(len(defending), " routes")
	}
	return errors.Join(err, c.raise(ctx, alert.Alert{
		ID: c.defenceAlert, Kind: "defence", Subject: subject, Message: subject + " in defence: " + first.Why, Ends: first.Until,
	}))
}

// Postures returns how the site and each route stand.
func (c *Control) Postures() (site judge.Posture, routes []judge.Posture) {
	c.withJudge(func(j *judge.Judge) { site, routes = j.Postures(c.Rules().Orders, c.Now()) })
	return site, routes
}

// ForcePosture holds a route, or the site when route is empty, at a level for a time. With no level, it
// hands the posture back to the daemon.
func (c *Control) ForcePosture(ctx context.Context, order posture.Order, length time.Duration) error {
	order.Since = c.Now().UTC()
	order.Until = order.Since.Add(length).Truncate(time.Millisecond)
	err := c.changeRules(ctx, func(next *Rules) error {
		if err := next.checkRoute(order.Route); err != nil && order.Level != "" {
			return err
		}
		next.Orders = slices.DeleteFunc(slices.Clone(next.Orders), func(old posture.Order) bool {
			return old.Route == order.Route || old.Until.Before(order.Since)
		})
		if order.Level != "" {
			next.Orders = append(next.Orders, order)
		}
		if err := c.Store.PutOrders(ctx, next.Orders); err != nil {
			return err
		}
		return c.takeStances(ctx, next)
	})
	if err != nil {
		return err
	}
	target := "site"
	if order.Route != "" {
		target = "route " + order.Route
	}
	if order.Level == "" {
		return c.audit(ctx, order.By, "posture.release", target, "")
	}
	return c.audit(ctx, order.By, "posture.force", target, fmt.Sprintf("%s %s: %s", order.Level, forLength(length), order.Reason))
}

// checkRoute accepts the name of a route, or "" for the whole site.
func (r *Rules) checkRoute(name string) error {
	if name != "" && r.Route(name) == nil {
		return fault.Invalid("route", "the policy has no route named %q", name)
	}
	return nil
}

// Signal takes a backend's load and a count of conversions, either of which may be absent. It reports
// whether the load was fresh enough to count.
func (c *Control) Signal(ctx context.Context, signal posture.Signal, conversions int64, converted client.ID) (fresh bool, err error) {
	if err := c.Rules().checkRoute(signal.Route); err != nil {
		return false, err
	}
	now := c.Now()
	if signal.Time.IsZero() {
		signal.Time = now
	}
	fresh = signal.FreshAt(now)
	c.withJudge(func(j *judge.Judge) {
		if fresh && signal.HasLoad() {
			j.Signal(signal)
		}
		if conversions > 0 {
			j.Convert(signal.Route, converted, conversions, now)
		}
	})
	if conversions > 0 {
		err = c.flushStats(ctx)
	}
	return fresh, err
}
