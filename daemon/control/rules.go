package control

import (
	"context"
	"fmt"

	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/challenge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/snapshot"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// Rules is all that is in force. It is replaced whole and never changed.
type Rules struct {
	threshold.Rules
	Version int
	Orders  []posture.Order

	candidateSource []byte
	// regulars is the filter as it stood when defence began, or "" outside defence.
	regulars string
	nodes    int
	slots    agent.Slots

	challengeKeys challenge.Keys
}

// Rules returns what is in force now.
func (c *Control) Rules() *Rules { return c.rules.Load() }

func (r Rules) withPolicy(version int, p *policy.Policy) *Rules {
	r.Version, r.Rules = version, r.WithPolicy(p)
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
	if rules.Promos, err = c.Store.Promos(ctx); err != nil {
		return err
	}
	if rules.Orders, err = c.Store.Orders(ctx); err != nil {
		return err
	}
	if err := c.loadTrial(ctx, &rules); err != nil {
		return err
	}
	if err := c.takeChallengeKeys(ctx, &rules); err != nil {
		return err
	}
	c.rules.Store(rules.withPolicy(latest[0].Version, p))
	return nil
}

// writeThresholds is the cron job that keeps the edges' schedules reaching into tomorrow.
func (c *Control) writeThresholds(ctx context.Context) error {
	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	return c.publish(ctx, c.Rules())
}

// changeRules puts a changed copy of the rules in force, unless the change fails.
func (c *Control) changeRules(ctx context.Context, change func(*Rules) error) error {
	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	next := *c.Rules()
	if err := change(&next); err != nil {
		return err
	}
	return c.publish(ctx, &next)
}

// publish puts rules in force. The caller holds rulesLock.
func (c *Control) publish(ctx context.Context, rules *Rules) error {
	c.rules.Store(rules)
	compiled, err := snapshot.Compile(snapshot.Sources{
		Rules: &rules.Rules, PolicyVersion: rules.Version, Nodes: rules.nodes, Regulars: rules.regulars, CallScript: store.CallScript,
		ChallengeKeys: rules.challengeKeys.Accepted(), Slots: rules.slots,
	}, c.Now())
	if err != nil {
		return err
	}
	return c.Store.PublishSnapshot(ctx, compiled)
}
