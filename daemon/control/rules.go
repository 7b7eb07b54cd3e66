package control

import (
	"context"
	"fmt"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/snapshot"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// Rules is the policy in force with the promos. It is replaced whole and never changed.
type Rules struct {
	threshold.Inputs
	Version int
	Source  []byte
	// Routes is the policy's AllRoutes.
	Routes []policy.Route
	byID   map[uint32]*policy.Route
}

// Rules returns what is in force now.
func (c *Control) Rules() *Rules { return c.rules.Load() }

func (r Rules) withPolicy(version int, source []byte, p *policy.Policy) *Rules {
	r.Version, r.Source, r.Policy, r.Routes = version, source, p, p.AllRoutes()
	r.byID = make(map[uint32]*policy.Route, len(r.Routes))
	for i, route := range r.Routes {
		r.byID[policy.RouteID(route.Name)] = &r.Routes[i]
	}
	return &r
}

func (c *Control) loadRules(ctx context.Context, firstPolicy []byte) error {
	latest, _, err := c.Store.PolicyVersions(ctx, store.Page{Limit: 1})
	if err != nil {
		return err
	}
	if len(latest) == 0 {
		latest = append(latest, store.PolicyVersion{Version: 1, By: daemonName, Time: c.Now().UTC(), Note: "first start"})
		if err := c.Store.AddPolicy(ctx, latest[0], firstPolicy); err != nil {
			return err
		}
	}
	source, err := c.Store.PolicySource(ctx, latest[0].Version)
	if err != nil {
		return err
	}
	p, err := policy.Parse(source)
	if err != nil {
		return fmt.Errorf("the stored policy, version %d, is not valid:\n%w", latest[0].Version, err)
	}
	var rules Rules
	rules.Promos, err = c.Store.Promos(ctx)
	c.rules.Store(rules.withPolicy(latest[0].Version, source, p))
	return err
}

// writeThresholds is the cron job that keeps the edges' schedules reaching into tomorrow.
func (c *Control) writeThresholds(ctx context.Context) error {
	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	return c.publish(ctx, c.Rules())
}

// publish puts rules in force. The caller holds rulesLock.
func (c *Control) publish(ctx context.Context, rules *Rules) error {
	c.rules.Store(rules)
	compiled, err := snapshot.Compile(snapshot.Sources{Inputs: rules.Inputs, PolicyVersion: rules.Version, CallScript: store.CallScript}, c.Now())
	if err != nil {
		return err
	}
	return c.Store.PublishSnapshot(ctx, compiled)
}
