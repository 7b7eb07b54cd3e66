package control

import (
	"context"
	"encoding/hex"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/store"
)

// watch is what the daemon remembers of recent traffic.
type watch struct {
	sync.Mutex
	overage *risk.Overage
	runs    *decision.Runs
	// spenders are the keys with a settlement since the anomaly job last ran.
	spenders map[string]bool
	// flushLock keeps an older state of a run from being stored after a newer one.
	flushLock sync.Mutex
}

func newWatch() *watch {
	return &watch{overage: risk.NewOverage(), runs: decision.NewRuns(), spenders: map[string]bool{}}
}

func (w *watch) clear(id client.ID, until time.Time) {
	w.Lock()
	defer w.Unlock()
	w.overage.Clear(id, until)
}

func (w *watch) forget(now time.Time) {
	w.Lock()
	defer w.Unlock()
	w.overage.Forget(now)
	w.runs.Forget(now)
}

func (c *Control) readEvents(ctx context.Context, feed *store.Feed[event.Batch]) error {
	var failed error
	err := feed.Next(ctx, func(batch event.Batch, err error) {
		if err != nil {
			failed = err
			return
		}
		rules := c.Rules()
		for _, offence := range c.observe(rules, batch) {
			failed = errors.Join(failed, c.banOffender(ctx, offence, rules.Policy.AutoBanRules()))
		}
	})
	return errors.Join(err, failed)
}

// observe counts a batch, keeps its refusals for `why`, and returns the clients that have earned a ban.
func (c *Control) observe(rules *Rules, batch event.Batch) []risk.Offence {
	type tally struct {
		route   string
		outcome event.Outcome
	}
	tallies, autoBan := map[tally]float64{}, rules.Policy.AutoBanRules()
	var offences []risk.Offence

	c.watch.Lock()
	defer c.watch.Unlock()
	for _, e := range batch.Events {
		route := rules.byID[e.Route]
		if route == nil {
			continue // sent under a policy that has since dropped the route
		}
		tallies[tally{route.Name, e.Outcome}] += float64(e.Count)
		if !e.Outcome.Refusal() || e.Client.IsZero() {
			continue
		}
		kind := decision.Kind{Subject: e.Client.String(), Action: e.Outcome.Action(), Route: route.Name, Shadow: e.Outcome.Shadow()}
		if kind.Action == "ban" {
			c.watch.runs.Add(kind, e.Time, int64(e.Count), func() string { return "refused under a ban" })
			continue
		}
		limit := rules.At(route, e.Time)
		c.watch.runs.Add(kind, e.Time, int64(e.Count), func() string { return "over the limit: " + limit.Why(route) })
		if *autoBan.Enabled {
			if offence := c.watch.overage.Observe(e, route.Name, limit, autoBan); offence != nil {
				c.watch.overage.Clear(e.Client, e.Time)
				offences = append(offences, *offence)
			}
		}
	}
	for t, count := range tallies {
		c.Metrics.requests.WithLabelValues(t.route, t.outcome.Action(), strconv.FormatBool(t.outcome.Shadow())).Add(count)
	}
	for _, refusal := range batch.LLMRefusals {
		c.observeLLMRefusal(refusal)
	}
	return offences
}

func (c *Control) observeLLMRefusal(r event.LLMRefusal) {
	c.Metrics.llmRefusals.WithLabelValues(r.Route, r.Code).Add(float64(r.Count))
	at := time.UnixMilli(int64(r.Seconds * 1000))
	add := func(subject, reason string) {
		kind := decision.Kind{Subject: subject, Action: "refuse", Route: r.Route, Cause: r.Code + r.Key}
		c.watch.runs.Add(kind, at, r.Count, func() string { return reason })
	}
	forClient := r.Reason
	if r.Key != "" {
		add(r.Key, r.Reason)
		forClient = r.Key + ": " + r.Reason
	}
	raw, _ := hex.DecodeString(r.Client)
	if id := client.FromBytes(raw); !id.IsZero() {
		add(id.String(), forClient)
	}
}

// FlushDecisions stores the refusals that have been counted since it last ran.
func (c *Control) FlushDecisions(ctx context.Context) error {
	c.watch.flushLock.Lock()
	defer c.watch.flushLock.Unlock()
	c.watch.Lock()
	changed := c.watch.runs.TakeChanged()
	c.watch.Unlock()
	return c.Store.PutDecisions(ctx, changed...)
}
