package control

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/trial"
)

var errNoTrial = fault.Missing("no trial is running")

func (c *Control) loadTrial(ctx context.Context, rules *Rules) error {
	terms, source, err := c.Store.Trial(ctx)
	if terms == nil || err != nil {
		return err
	}
	candidate, err := policy.Parse(source)
	if err != nil {
		return fmt.Errorf("the stored trial's policy is not valid:\n%w", err)
	}
	rules.Rules, rules.candidateSource = rules.WithTrial(terms, candidate), source
	return nil
}

// StartTrial gives a share of the clients the flood limits of a candidate policy.
func (c *Control) StartTrial(ctx context.Context, s Submission, share float64) error {
	by, source := s.By, s.Source
	candidate, err := policy.Parse(source)
	if err != nil {
		return err
	}
	err = c.changeRules(ctx, func(next *Rules) error {
		if next.Trial != nil {
			return fault.Conflict("a trial is already running; promote or drop it first")
		}
		if err := s.checkBase(next.Version); err != nil {
			return err
		}
		terms := &trial.Trial{Share: share, Salt: rand.Uint32N(client.HashRange), Base: next.Version, By: by, Started: c.Now().UTC()}
		next.Rules, next.candidateSource = next.WithTrial(terms, candidate), source
		return c.Store.PutTrial(ctx, terms, source)
	})
	if err != nil {
		return err
	}
	return c.audit(ctx, by, "trial.start", fmt.Sprintf("%g%% of clients", share*100), "")
}

// Trial returns the running trial, its candidate's source, and what each arm has seen.
func (c *Control) Trial(ctx context.Context) (*trial.Trial, []byte, map[trial.Arm]stats.Counts, error) {
	rules := c.Rules()
	if rules.Trial == nil {
		return nil, nil, nil, errNoTrial
	}
	if err := c.flushStats(ctx); err != nil {
		return nil, nil, nil, err
	}
	counts, err := c.Store.TrialCounts(ctx)
	return rules.Trial, rules.candidateSource, counts, err
}

// DropTrial puts every client back under the policy in force.
func (c *Control) DropTrial(ctx context.Context, by string) error {
	if err := c.endTrial(ctx); err != nil {
		return err
	}
	return c.audit(ctx, by, "trial.drop", "trial", "")
}

// PromoteTrial makes the candidate the next version of the policy, unless that would undo a change made since.
func (c *Control) PromoteTrial(ctx context.Context, by string) (*Rules, error) {
	rules := c.Rules()
	if rules.Trial == nil {
		return nil, errNoTrial
	}
	applied, err := c.ApplyPolicy(ctx, Submission{
		Source: rules.candidateSource, By: by, Note: "promoted from a trial",
		Accepts: func(current int) bool { return current == rules.Trial.Base },
	})
	if f, ok := errors.AsType[*fault.Error](err); ok && f.Kind == fault.KindStale {
		return nil, fault.Conflict("the policy has changed since the trial began; merge the two, apply that, and drop the trial")
	}
	if err != nil {
		return nil, err
	}
	return applied, c.endTrial(ctx)
}

func (c *Control) endTrial(ctx context.Context) error {
	return c.changeRules(ctx, func(next *Rules) error {
		if next.Trial == nil {
			return errNoTrial
		}
		next.Rules, next.candidateSource = next.WithTrial(nil, nil), nil
		return c.Store.PutTrial(ctx, nil, nil)
	})
}
