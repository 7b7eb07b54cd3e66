package control

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/promo"
)

const (
	maxPromos      = 5000
	promoRetention = 90 * 24 * time.Hour
)

// Promo returns the promo with an id.
func (r *Rules) Promo(id string) (promo.Promo, error) {
	if i := slices.IndexFunc(r.Promos, func(p promo.Promo) bool { return p.ID == id }); i >= 0 {
		return r.Promos[i], nil
	}
	return promo.Promo{}, fault.Missing("there is no promo %q", id)
}

func (r Rules) withoutPromo(id string) *Rules {
	r.Promos = slices.DeleteFunc(slices.Clone(r.Promos), func(p promo.Promo) bool { return p.ID == id })
	return &r
}

// WithPromo returns the rules as they would be with a promo added, or put in place of the one with its id.
func (r *Rules) WithPromo(p promo.Promo, now time.Time) (*Rules, error) {
	if err := p.Check(r.Policy, now); err != nil {
		return nil, err
	}
	next := r.withoutPromo(p.ID)
	if len(next.Promos) >= maxPromos {
		return nil, fault.Conflict("there are already %d promos; delete some that have ended", maxPromos)
	}
	next.Promos = append(next.Promos, p)
	return next, nil
}

// PutPromo adds a promo, or replaces the one with its id.
func (c *Control) PutPromo(ctx context.Context, by string, p promo.Promo) (*Rules, error) {
	old, _ := c.Rules().Promo(p.ID)
	rules, err := c.putPromo(ctx, by, p)
	if err == nil && (p.Began(c.Now()) || old.Began(c.Now())) {
		err = c.Learn(ctx, nil)
	}
	return rules, err
}

func (c *Control) putPromo(ctx context.Context, by string, p promo.Promo) (*Rules, error) {
	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	next, err := c.Rules().WithPromo(p, c.Now())
	if err != nil {
		return nil, err
	}
	if err := c.Store.PutPromo(ctx, p); err != nil {
		return nil, err
	}
	detail, _ := json.Marshal(p)
	return next, errors.Join(c.publish(ctx, next), c.audit(ctx, by, "promo.put", p.ID, string(detail)))
}

// DeletePromo cancels a promo.
func (c *Control) DeletePromo(ctx context.Context, by, id string) error {
	old, _ := c.Rules().Promo(id)
	err := c.deletePromo(ctx, by, id)
	if err == nil && old.Began(c.Now()) {
		err = c.Learn(ctx, nil)
	}
	return err
}

func (c *Control) deletePromo(ctx context.Context, by, id string) error {
	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	if _, err := c.Rules().Promo(id); err != nil {
		return err
	}
	if err := c.Store.DeletePromo(ctx, id); err != nil {
		return err
	}
	return errors.Join(c.publish(ctx, c.Rules().withoutPromo(id)), c.audit(ctx, by, "promo.delete", id, ""))
}

func (c *Control) dropOldPromos(ctx context.Context, now time.Time) error {
	c.rulesLock.Lock()
	defer c.rulesLock.Unlock()
	for _, p := range c.Rules().Promos {
		if !p.End.IsZero() && now.Sub(p.End) > promoRetention {
			if err := c.Store.DeletePromo(ctx, p.ID); err != nil {
				return err
			}
			c.rules.Store(c.Rules().withoutPromo(p.ID))
		}
	}
	return nil
}
