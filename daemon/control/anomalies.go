package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/quota"
	"github.com/tideweir/tideweir/daemon/usage"
)

// daysNearLimit of the last seven make a key a candidate for a larger plan.
const daysNearLimit = 3

func anomalyAlertID(id string, a *key.Anomaly) string {
	return fmt.Sprintf("anomaly:%s:%d", id, a.Raised.Unix())
}

// ledgerRows returns each key's rows since a time.
func (c *Control) ledgerRows(ctx context.Context, since time.Time, ids ...string) (map[string][]usage.Row, error) {
	rows := map[string][]usage.Row{}
	if len(ids) == 0 {
		return rows, nil
	}
	return rows, c.Store.ReadLedger(ctx, ids, since, c.Now().Add(time.Minute), func(row usage.Row) error {
		rows[row.Key] = append(rows[row.Key], row)
		return nil
	})
}

// detectAnomalies is the cron job that looks at the keys that have spent since it last ran.
func (c *Control) detectAnomalies(ctx context.Context) error {
	c.watch.Lock()
	ids := slices.Collect(maps.Keys(c.watch.spenders))
	clear(c.watch.spenders)
	c.watch.Unlock()

	rules, now := c.Rules(), c.Now().UTC()
	if rules.llmPromoSince(now.Add(-quota.JudgedAge), now) {
		return nil
	}
	records, err := c.Store.Keys(ctx, ids...)
	if err != nil {
		return err
	}
	recent, err := c.ledgerRows(ctx, now.Add(-quota.JudgedAge), ids...)
	for _, record := range records {
		var totals usage.Totals
		for _, row := range recent[record.ID] {
			totals.Add(row.Totals)
		}
		// Most keys are under the floor, and need no history read.
		if plan := rules.Policy.Plan(record.Plan); plan != nil && totals.InputTokens+totals.OutputTokens > int64(plan.AnomalyRules().Floor) {
			err = errors.Join(err, c.judgeKey(ctx, record.ID, plan.AnomalyRules(), now))
		}
	}
	return err
}

// llmPromoSince reports whether a promo has raised an llm route at any time between two moments.
func (r *Rules) llmPromoSince(from, to time.Time) bool {
	return slices.ContainsFunc(r.Promos, func(p promo.Promo) bool {
		return slices.ContainsFunc(r.Routes, func(route policy.Route) bool {
			// Beneath llm.conf, calls that no route of the policy matches belong to the default one.
			return (route.Has(policy.LLMGuard) || len(p.Routes) == 0) && p.Touches(&route, from, to, r.Policy.Location())
		})
	})
}

func (c *Control) judgeKey(ctx context.Context, id string, rules policy.Anomaly, now time.Time) error {
	history, err := c.ledgerRows(ctx, now.Add(-quota.History), id)
	if err != nil {
		return err
	}
	var message string
	k, err := c.changeKey(ctx, daemonName, "anomaly", id, func(r *key.Record) (string, error) {
		found := quota.Detect(&r.Key, history[id], rules, now)
		if found == nil || !r.ActiveAt(now) {
			return "", errUnchanged
		}
		r.Anomaly = found
		message = fmt.Sprintf("key %q used %d tokens in an hour, against a usual %d", r.Name, found.Tokens, found.Median)
		if found.Reduced > 0 {
			message += fmt.Sprintf("; it is held to %d an hour until %s, or until an admin confirms or clears this",
				found.Reduced, found.Until.Format(time.RFC3339))
		}
		return message, nil
	})
	if err != nil || message == "" {
		return err
	}
	return c.raise(ctx, alert.Alert{ID: anomalyAlertID(id, k.Anomaly), Kind: "key_anomaly", Subject: id, Message: message, Ends: k.Anomaly.Until})
}

// EndAnomaly gives a key its quota back. Confirmed takes the new level as usual for a week; Cleared only
// lets the hour that stood out pass.
func (c *Control) EndAnomaly(ctx context.Context, by, id string, state key.AnomalyState) (key.Key, error) {
	k, err := c.changeKey(ctx, by, string(state), id, func(r *key.Record) (string, error) {
		now := c.Now().UTC()
		if !r.Anomaly.Is(key.Pending, now) {
			return "", fault.Conflict("the key has no anomaly waiting")
		}
		ended := *r.Anomaly
		ended.State, ended.Until = state, now.Add(quota.JudgedAge)
		if state == key.Confirmed {
			ended.Until = now.Add(quota.History)
		}
		r.Anomaly = &ended
		return "its quota is restored", nil
	})
	if err != nil {
		return k, err
	}
	return k, c.resolve(ctx, anomalyAlertID(id, k.Anomaly))
}

// flagKeysNearLimit is the cron job that finds the keys that have outgrown their plan.
func (c *Control) flagKeysNearLimit(ctx context.Context) error {
	now, location := c.Now().UTC(), c.Rules().Policy.Location()
	pressed := map[string]bool{}
	err := c.Store.ReadLedger(ctx, nil, now.Add(-2*time.Hour), now.Add(time.Minute), func(row usage.Row) error {
		if row.NearLimit > 0 {
			pressed[row.Key] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	records, err := c.Store.Keys(ctx, slices.Collect(maps.Keys(pressed))...)
	for _, record := range records {
		history, readErr := c.ledgerRows(ctx, now.Add(-quota.History), record.ID)
		err = errors.Join(err, readErr)
		if days := quota.DaysNearLimit(history[record.ID], location); days >= daysNearLimit && record.ActiveAt(now) {
			err = errors.Join(err, c.raise(ctx, alert.Alert{
				ID: "near_limit:" + record.ID, Kind: "near_limit", Subject: record.ID, Ends: now.Add(48 * time.Hour),
				Message: fmt.Sprintf("key %q ran near a limit of plan %s on %d days of the last week; it may need a larger plan", record.Name, record.Plan, days),
			}))
		}
	}
	return err
}
