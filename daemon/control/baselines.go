package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
)

func (r *Rules) learningKey(now time.Time) [2]int {
	return [2]int{r.Version, int(calendar.DateOf(now.In(r.Policy.Location())))}
}

// learnFromTraffic is the cron job that adds the slots that have ended to the baselines. It also learns
// afresh on a new day, and under a new policy, whose calendar may differ.
func (c *Control) learnFromTraffic(ctx context.Context) error {
	var slots []baseline.Observation
	c.withJudge(func(j *judge.Judge) { slots = j.TakeSlots(cmp.Or(c.watch.behind, c.Now())) })
	c.learnLock.Lock()
	fresh := c.learnedFor == c.Rules().learningKey(c.Now())
	c.learnLock.Unlock()
	if fresh && len(slots) == 0 {
		return nil
	}
	return c.Learn(ctx, slots)
}

// Learn adds observations to the routes' histories, and puts what they now predict in force.
func (c *Control) Learn(ctx context.Context, observations []baseline.Observation) error {
	c.learnLock.Lock()
	defer c.learnLock.Unlock()
	byRoute := map[string][]baseline.Observation{}
	for _, o := range observations {
		byRoute[o.Route] = append(byRoute[o.Route], o)
	}
	rules, now, learned := c.Rules(), c.Now(), map[string]baseline.Learned{}
	promos := rules.pastPromos(now)
	for _, route := range rules.Routes {
		history, err := c.Store.History(ctx, route.Name)
		if err != nil {
			return fmt.Errorf("route %s: %w", route.Name, err)
		}
		if history == nil && byRoute[route.Name] == nil {
			continue
		}
		history = cmp.Or(history, &baseline.RouteHistory{})
		for _, o := range byRoute[route.Name] {
			history.Add(o)
		}
		learned[route.Name] = history.Learn(rules.Calendar, now, promos(&route)...)
		if err := c.Store.PutHistory(ctx, route.Name, history); err != nil {
			return err
		}
	}
	err := c.changeRules(ctx, func(next *Rules) error {
		next.Learned = learned
		return nil
	})
	if err == nil {
		c.learnedFor = rules.learningKey(now)
	}
	return err
}

// pastPromos gives the times at which promos ran on a route. Those that were announced late are not
// marked in its history.
func (r *Rules) pastPromos(now time.Time) func(*policy.Route) []baseline.Stretch {
	runs := make([][]baseline.Stretch, len(r.Promos))
	for i, p := range r.Promos {
		if p.Began(now) {
			for start, end := range p.Runs(now.Add(-baseline.Span), now, r.Policy.Location()) {
				runs[i] = append(runs[i], baseline.Stretch{Start: start, End: end})
			}
		}
	}
	return func(route *policy.Route) (all []baseline.Stretch) {
		for i := range runs {
			if runs[i] != nil && r.Promos[i].Covers(route) {
				all = append(all, runs[i]...)
			}
		}
		return all
	}
}

// Import learns from the slots of old logs. It returns how many were inside the last eight weeks.
func (c *Control) Import(ctx context.Context, by string, summaries []baseline.Summary) (int, error) {
	rules, now := c.Rules(), c.Now()
	var observations []baseline.Observation
	for _, summary := range summaries {
		route := rules.Route(summary.Route)
		if route == nil {
			return 0, fault.Invalid("slots", "the policy has no route named %q", summary.Route)
		}
		if !rules.Calendar.SlotAt(summary.Start).Start.Equal(summary.Start) {
			return 0, fault.Invalid("slots", "%s is not the start of a half-hour in the policy's zone", summary.Start.Format(time.RFC3339))
		}
		if baseline.Usable(summary.Start, now) {
			observations = append(observations, judge.FromLog(&rules.Rules, route, summary))
		}
	}
	slices.SortStableFunc(observations, func(a, b baseline.Observation) int { return a.Start.Compare(b.Start) })
	if err := c.Learn(ctx, observations); err != nil {
		return 0, err
	}
	return len(observations), c.audit(ctx, by, "baseline.import", fmt.Sprint(len(observations), " slots"), "")
}

// ForgetBaseline makes a route go back to its own limit, and learn again from nothing.
func (c *Control) ForgetBaseline(ctx context.Context, by, route string) error {
	if c.Rules().Route(route) == nil {
		return fault.Missing("the policy has no route named %q", route)
	}
	c.learnLock.Lock()
	err := c.Store.DeleteHistory(ctx, route)
	c.learnLock.Unlock()
	if err != nil {
		return err
	}
	return errors.Join(c.Learn(ctx, nil), c.audit(ctx, by, "baseline.forget", route, ""))
}
