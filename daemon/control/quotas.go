package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/quota"
)

const maxTopUps = 1000

// writeQuotas is the cron job that brings every key's effective quota into line with the policy.
func (c *Control) writeQuotas(ctx context.Context) error {
	c.quotaLock.Lock()
	defer c.quotaLock.Unlock()
	if err := c.Store.UndoImport(ctx); err != nil {
		return err
	}
	return c.Store.RefreshQuotas(ctx, c.Rules().Policy, c.Now())
}

// dropsPlans reports whether next lacks a plan or group of the policy in force. Only then can it strand a key.
func (c *Control) dropsPlans(next *policy.Policy) bool {
	current := c.Rules().Policy
	return slices.ContainsFunc(current.Plans, func(plan policy.Plan) bool { return next.Plan(plan.Name) == nil }) ||
		slices.ContainsFunc(current.Groups, func(group policy.Group) bool { return next.GroupPlan(group.Name) == nil })
}

// TopUp raises a key's token limit or budget until the end of the current day or month.
// Repeating a top-up under the same id changes nothing.
func (c *Control) TopUp(ctx context.Context, by, id, window string, topUp key.TopUp) (key.Key, error) {
	return c.changeKey(ctx, by, "top-up", id, func(r *key.Record) (string, error) {
		p := c.Rules().Policy
		if err := r.Check(p); err != nil {
			return "", err
		}
		now := c.Now().In(p.Location())
		r.TopUps = slices.DeleteFunc(slices.Clone(r.TopUps), func(old key.TopUp) bool { return !old.Recent(now) })
		topUp.ID, topUp.Period = cmp.Or(topUp.ID, access.NewID("topup")), now.Format(quota.PeriodLayouts[window])
		sum := topUp.Budget
		for _, old := range r.TopUps {
			switch {
			case old.ID == topUp.ID && old.Tokens == topUp.Tokens && old.Budget == topUp.Budget && len(old.Period) == len(topUp.Period):
				return "", errUnchanged
			case old.ID == topUp.ID:
				return "", fault.Conflict("the key already has a different top-up with the id %q", old.ID)
			case old.Period == topUp.Period:
				sum += old.Budget
			}
		}
		terms, i := quota.Terms(&r.Key, p.Plan(r.Plan)), slices.Index(policy.WindowNames[:], window)
		switch budget := terms.Budget.All()[i].Amount; {
		case topUp.Budget.Check() != nil:
			return "", fault.Invalid("budget", "%v", topUp.Budget.Check())
		case topUp.Tokens == 0 && topUp.Budget == 0:
			return "", fault.Invalid("tokens", "give tokens, a budget or both")
		case topUp.Tokens > 0 && terms.Tokens.All()[i] == 0:
			return "", fault.Invalid("tokens", "the key has no token limit per %s to raise", window)
		case topUp.Budget > 0 && budget == 0:
			return "", fault.Invalid("budget", "the key has no budget per %s to raise", window)
		case budget+sum > money.Max:
			return "", fault.Invalid("budget", "would take the budget above %s", money.Max)
		case len(r.TopUps) >= maxTopUps:
			return "", fault.Conflict("the key has had %d top-ups lately", maxTopUps)
		}
		r.TopUps = append(r.TopUps, topUp)
		return fmt.Sprintf("%d tokens and %s %s for %s", topUp.Tokens, topUp.Budget, p.CurrencyCode(), topUp.Period), nil
	})
}
