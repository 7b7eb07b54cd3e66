package control

import (
	"context"

	"github.com/tideweir/tideweir/daemon/policy"
)

// CheckPolicy returns the rules as they would be under a policy, or the error that applying it would give.
func (c *Control) CheckPolicy(ctx context.Context, source []byte) (*Rules, error) {
	p, err := policy.Parse(source)
	if err == nil {
		err = c.checkStranded(ctx, p)
	}
	if err != nil {
		return nil, err
	}
	current := c.Rules()
	return current.withPolicy(current.Version+1, p), nil
}

func (c *Control) checkStranded(ctx context.Context, p *policy.Policy) error {
	if !c.dropsPlans(p) {
		return nil
	}
	keys, err := c.Store.AllKeys(ctx)
	if problems := strandedKeys(p, keys, c.Now()); problems != nil {
		return problems
	}
	return err
}
