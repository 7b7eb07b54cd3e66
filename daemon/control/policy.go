package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/store"
)

// Submission is a policy to be put in force.
type Submission struct {
	Source   []byte
	By, Note string
	// Accepts, if set, says whether the submitter meant to replace this version.
	Accepts func(current int) bool
}

func (s Submission) checkBase(current int) error {
	if s.Accepts != nil && !s.Accepts(current) {
		return fault.Stale("the policy has changed: it is now at version %d", current)
	}
	return nil
}

// ApplyPolicy stores a new version and enforces it. A policy with any problem changes nothing.
func (c *Control) ApplyPolicy(ctx context.Context, s Submission) (*Rules, error) {
	p, err := policy.Parse(s.Source)
	if err != nil {
		return nil, err
	}
	c.quotaLock.Lock()
	defer c.quotaLock.Unlock()
	if err := c.checkStranded(ctx, p); err != nil {
		return nil, err
	}

	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	current := c.Rules()
	if err := s.checkBase(current.Version); err != nil {
		return nil, err
	}
	next := current.withPolicy(current.Version+1, p)
	version := store.PolicyVersion{Version: next.Version, By: s.By, Time: c.Now().UTC(), Note: s.Note}
	if err := c.Store.AddPolicy(ctx, version, s.Source); err != nil {
		return nil, err
	}
	// The version is stored, so if one of these fails, its cron job makes up for it.
	return next, errors.Join(
		c.publish(ctx, next),
		c.Store.RefreshQuotas(ctx, p, c.Now()),
		c.audit(ctx, s.By, "policy.apply", fmt.Sprint("version ", next.Version), s.Note),
	)
}

// PolicySource returns a version as it was submitted.
func (c *Control) PolicySource(ctx context.Context, version int) ([]byte, error) {
	source, err := c.Store.PolicySource(ctx, version)
	if err == nil && source == nil {
		err = fault.Missing("there is no policy version %d", version)
	}
	return source, err
}

// RollBack submits an earlier version again, so the history only grows.
func (c *Control) RollBack(ctx context.Context, s Submission, version int) (*Rules, error) {
	source, err := c.PolicySource(ctx, version)
	if err != nil {
		return nil, err
	}
	s.Source, s.Note = source, fmt.Sprint("rollback to version ", version)
	return c.ApplyPolicy(ctx, s)
}

// strandedKeys reports the plans and groups that working keys need and a policy lacks.
func strandedKeys(p *policy.Policy, keys []key.Key, now time.Time) policy.Problems {
	plans, groups := map[string]int{}, map[string]int{}
	for i := range keys {
		if k := &keys[i]; k.ActiveAt(now) {
			plans[k.Plan]++
			groups[k.Group]++
		}
	}
	delete(groups, "")
	var problems policy.Problems
	report := func(field string, users map[string]int, find func(string) *policy.Plan) {
		for _, name := range slices.Sorted(maps.Keys(users)) {
			if find(name) == nil {
				message := fmt.Sprintf("%q is missing but still has keys (%d); move or revoke them first", name, users[name])
				problems = append(problems, policy.Problem{Field: field, Message: message})
			}
		}
	}
	report("plans", plans, p.Plan)
	report("groups", groups, p.GroupPlan)
	return problems
}
