package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/curb"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/promo"
)

func (r *Rules) routeState(name string, now time.Time) curb.RouteState {
	route := r.Route(name)
	if route == nil {
		return curb.RouteState{}
	}
	// An llm route has no posture by its traffic. The default route's follows the site's, and so its signals.
	defends := func(name string) bool { return r.Stances[name].Level == posture.Defence }
	return curb.RouteState{
		Shadow: route.Mode == policy.Shadow, Defence: defends(name) || defends(policy.DefaultRoute),
		Promo: slices.ContainsFunc(r.Promos, func(p promo.Promo) bool { return p.Touches(route, now, now, r.Policy.Location()) }),
	}
}

// judgeProfiles puts on, eases and lifts curbs. The caller holds judgeLock.
func (c *Control) judgeProfiles(ctx context.Context, now time.Time) error {
	return c.applyCurbs(ctx, c.judgedProfiles(now), daemonName, now)
}

func (c *Control) judgedProfiles(now time.Time) []curb.Change {
	rules := c.Rules()
	c.live.Lock()
	defer c.live.Unlock()
	c.live.fleet.Forget(now)
	return c.live.profiles.Judge(c.live.fleet, curb.Conditions{
		Policy: rules.Policy, Route: func(name string) curb.RouteState { return rules.routeState(name, now) },
	}, now)
}

func (c *Control) applyCurbs(ctx context.Context, changes []curb.Change, by string, now time.Time) error {
	if len(changes) == 0 {
		return nil
	}
	var owners []string
	for _, change := range changes {
		owners = append(owners, change.Owner)
	}
	err := c.Store.PutCurbs(ctx, owners, c.Curbs(), now)
	for _, change := range changes {
		err = errors.Join(err, c.tellOfCurb(ctx, change, by, now))
	}
	return err
}

func (c *Control) tellOfCurb(ctx context.Context, change curb.Change, by string, now time.Time) error {
	id := fmt.Sprintf("curb:%s:%s:%d", change.Owner, access.Hash(change.Type + " " + change.Model)[:8], change.Since.Unix())
	what := "its calls"
	if change.Type != "" {
		what = fmt.Sprintf("its %s calls to %q", change.Type, change.Model)
	}
	if change.Lifted {
		lifted := decision.Once(change.Owner, "release", "by "+by+": the curb on "+what+" is lifted", now)
		lifted.Route, lifted.Shadow = change.Route, !change.Enforced
		return errors.Join(c.resolve(ctx, id), c.Store.PutDecisions(ctx, lifted))
	}
	limit := fmt.Sprintf("%.1f a second", change.Rate)
	if change.Concurrency > 0 {
		limit = fmt.Sprintf("%d at a time", change.Concurrency)
	}
	verb := "would be"
	if change.Enforced {
		verb = "are"
	}
	message := fmt.Sprintf("%s; %s %s held to %s", change.Reason, what, verb, limit)
	var err error
	if change.News {
		c.Metrics.curbs.WithLabelValues(change.Route, string(change.Cause)).Inc()
		curbed := decision.Once(change.Owner, "curb", message, now)
		curbed.Route, curbed.Shadow = change.Route, !change.Enforced
		err = c.Store.PutDecisions(ctx, curbed)
	}
	if change.Cause == curb.Pressure {
		return err // the key is no more at fault than any other
	}
	return errors.Join(err, c.raise(ctx, alert.Alert{
		ID: id, Kind: "key_spike", Subject: change.Owner, Message: c.ownerInWords(ctx, change.Owner) + " had " + message,
		Details: change.Curb, Ends: change.Ends,
	}))
}

// ownerInWords names a key or a group for an alert.
func (c *Control) ownerInWords(ctx context.Context, owner string) string {
	if k, err := c.Key(ctx, owner); err == nil {
		return fmt.Sprintf("key %q", k.Name)
	}
	return owner
}

// Curbs lists the live limits that are in force, or would be.
func (c *Control) Curbs() []curb.Curb {
	c.live.Lock()
	defer c.live.Unlock()
	return c.live.profiles.Curbs()
}

// Profiles returns an owner's live profiles; or with no owner, that of each key and group as a whole.
func (c *Control) Profiles(owner string) []curb.LiveProfile {
	c.live.Lock()
	defer c.live.Unlock()
	if owner == "" {
		return c.live.profiles.Owners(c.Now())
	}
	return c.live.profiles.Of(owner, c.Now())
}

// LiftCurbs frees a key or a group, and takes its present use for its baseline.
func (c *Control) LiftCurbs(ctx context.Context, by, owner string) error {
	c.live.judgeLock.Lock()
	defer c.live.judgeLock.Unlock()
	now := c.Now().UTC()
	c.live.Lock()
	lifted := c.live.profiles.Accept(owner, now)
	c.live.Unlock()
	if lifted == nil {
		return fault.Missing("there is no curb on that key or group")
	}
	return errors.Join(c.applyCurbs(ctx, lifted, by, now), c.audit(ctx, by, "curb.lift", owner, ""))
}
