package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/quota"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/usage"
)

// readSettlements follows what the call script has already applied; no charge depends on it.
func (c *Control) readSettlements(ctx context.Context, feed *store.Feed[store.Settlement]) error {
	lessons := map[[2]string][]*usage.Call{}
	var failed error
	var settled []store.Settlement
	err := feed.Next(ctx, func(s store.Settlement, err error) {
		switch {
		case err != nil:
			failed = err
		case s.Notice != nil:
			failed = errors.Join(failed, c.raiseBudgetAlert(ctx, *s.Notice))
		default:
			c.countCall(s.Call)
			settled = append(settled, s)
			if s.Call.TextEstimate >= quota.MinLearnedTokens {
				pair := [2]string{s.Call.Key, policy.LowerASCII(s.Call.Model)}
				lessons[pair] = append(lessons[pair], s.Call)
			}
		}
	})
	// Calls that have been read must reach the journal, even if the daemon is stopping.
	journalled := c.Store.JournalSpend(context.WithoutCancel(ctx), settled)
	corrected := c.Store.UpdateCorrections(ctx, slices.Collect(maps.Keys(lessons)), func(pair [2]string, correction float64) float64 {
		for _, call := range lessons[pair] {
			correction = quota.Correct(correction, call.TextEstimate, call.InputTokens)
		}
		return correction
	})
	return errors.Join(err, failed, journalled, corrected)
}

func (c *Control) countCall(call *usage.Call) {
	c.Metrics.llmTokens.WithLabelValues(call.Route, "input").Add(float64(call.InputTokens))
	c.Metrics.llmTokens.WithLabelValues(call.Route, "output").Add(float64(call.OutputTokens))
	c.Metrics.llmCost.WithLabelValues(call.Route).Add(float64(call.Cost) / float64(money.Unit))
	c.watch.Lock()
	defer c.watch.Unlock()
	c.watch.spenders[call.Key] = true
}

func (c *Control) raiseBudgetAlert(ctx context.Context, n usage.BudgetNotice) error {
	budget, state := "its budget for "+n.Period, "has spent 80% of"
	if n.Model != "" {
		budget += " on " + n.Model
	}
	if n.Percent == 100 {
		state = "has used up"
	}
	return c.raise(ctx, alert.Alert{
		ID:   fmt.Sprintf("budget:%s:%s:%s:%s:%d", n.Owner, n.Model, n.Period, n.Limit, n.Percent),
		Kind: fmt.Sprintf("budget_%d", n.Percent), Subject: n.Owner, Ends: n.Ends,
		Message: fmt.Sprintf("%s %s %s: %s of %s %s", c.ownerInWords(ctx, n.Owner), state, budget, n.Spent, n.Limit, c.Rules().Policy.CurrencyCode()),
	})
}
