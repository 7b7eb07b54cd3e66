// Package judge is the daemon's pipeline from events to rungs, offences, postures and baselines. It does no I/O
// and reads no clock, so `tideweir replay` runs the very same code.
package judge

import (
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/threshold"
	"github.com/tideweir/tideweir/daemon/trial"
)

// Judge is what the daemon remembers of recent traffic. It is not safe for concurrent use.
type Judge struct {
	*risk.Assessor
	Runs *decision.Runs

	current, candidate arm
	site               *watch
	routes             map[string]*watch
	signals            map[[2]string]posture.Signal
	spells             map[client.ID]*spell
	collector          *baseline.Collector
	closed             []baseline.Observation
	delta              stats.Delta
	ticked, swept      time.Time
}

// New returns a judge that knows no more than its assessor does.
func New(rules *threshold.Rules, assessor *risk.Assessor) *Judge {
	j := &Judge{
		Assessor: assessor, Runs: decision.NewRuns(),
		site: newWatch(), routes: map[string]*watch{}, signals: map[[2]string]posture.Signal{},
		spells: map[client.ID]*spell{}, delta: stats.NewDelta(),
	}
	j.SetRules(rules)
	return j
}

// SetRules tells the judge what is in force.
func (j *Judge) SetRules(rules *threshold.Rules) {
	before := j.current.Rules
	if before == rules {
		return
	}
	if before == nil || before.Policy.Location().String() != rules.Policy.Location().String() {
		j.collector = baseline.NewCollector(rules.Calendar, j.ownRate, j.closeSlot)
	}
	if before != nil && before.Trial != rules.Trial {
		clear(j.delta.Arms)
	}
	j.current, j.candidate = arm{Rules: rules}, arm{}
	if rules.Trial != nil {
		j.candidate.Rules = rules.Candidate()
	}
	for name := range j.routes {
		if rules.Route(name) == nil {
			delete(j.routes, name)
		}
	}
	for _, route := range rules.Routes {
		if j.routes[route.Name] == nil {
			j.routes[route.Name] = newWatch()
		}
	}
}

// RouteOf returns the route of an event, or nil if it was sent under a policy that has since dropped it.
func (j *Judge) RouteOf(e *event.Event) *policy.Route {
	_, _, route := j.place(e)
	return route
}

func (j *Judge) place(e *event.Event) (trial.Arm, *arm, *policy.Route) {
	name, rules := j.current.ArmOf(e.Client), &j.current
	if name == trial.Candidate {
		rules = &j.candidate
	}
	return name, rules, rules.RouteByID(e.Route)
}

// Observe takes in events. Take returns what they lead to.
func (j *Judge) Observe(events []event.Event) {
	// Most events are alike, and are added up here before they go into the delta's nested maps.
	type kind struct {
		route    *policy.Route
		arm      trial.Arm
		outcome  event.Outcome
		overload bool
	}
	counts := map[kind]int64{}
	for i := range events {
		e := &events[i]
		name, rules, route := j.place(e)
		if route == nil {
			continue
		}
		w := j.routes[route.Name]
		counts[kind{route, name, e.Outcome, j.site.overloaded || (w != nil && w.overloaded)}] += int64(e.Count)
		risky := j.followSpell(e, route, name)
		if w != nil {
			j.measure(e, route, w, risky)
		}
		setting := rules.setting(route, e.Time)
		j.Assessor.Observe(e, setting)
		if e.Outcome.OnLadder() && !e.Client.IsZero() {
			j.record(e, setting)
		}
	}
	for k, count := range counts {
		cell := j.cell(events[0].Time, k.route.Name)
		if k.outcome.Refusal() {
			j.delta.Count(cell, k.arm, refusalMetric(k.outcome), count)
		}
		if k.outcome.Answer() {
			j.delta.Count(cell, k.arm, stats.Solved, count)
		}
		if k.outcome.Passed() {
			if j.delta.Count(cell, k.arm, stats.Admitted, count); k.overload {
				j.delta.Count(cell, k.arm, stats.Missed, count)
			}
		}
	}
}

// Recall shows the assessor an event from before the judge's time, and drops what it makes of it.
func (j *Judge) Recall(e *event.Event) {
	j.Assessor.Observe(e, j.current.setting(j.current.RouteByID(e.Route), e.Time))
	if e.Status < 400 && !e.Is(event.Asset) {
		j.Regulars.Propose(e.Client)
	}
	if e.Time.Sub(j.ticked) >= time.Second {
		j.ticked = e.Time
		j.Assessor.Tick(e.Time)
		j.Regulars.Review(e.Time, j.Calm)
		j.Take()
	}
}

func refusalMetric(outcome event.Outcome) stats.Metric {
	switch outcome {
	case event.Throttled, event.Paced:
		return stats.Throttled
	case event.Shed:
		return stats.Shed
	case event.Challenged, event.Suspected, event.Captcha:
		return stats.Challenged
	case event.Banned, event.BannedAutomatically, event.BannedLong:
		return stats.Banned
	default:
		return stats.WouldRefuse
	}
}

func (j *Judge) cell(at time.Time, route string) stats.Cell {
	return stats.Cell{Hour: stats.HourOf(at, j.current.Policy.Location()), Route: route}
}

// Convert counts conversions. Those that name a client also count for its arm of a trial.
func (j *Judge) Convert(route string, id client.ID, count int64, now time.Time) {
	var name trial.Arm
	if !id.IsZero() {
		name = j.current.ArmOf(id)
	}
	j.delta.Count(j.cell(now, route), name, stats.Conversions, count)
}

// TakeDelta returns what has been counted since the last call, with the thresholds of the routes in it.
func (j *Judge) TakeDelta(now time.Time) stats.Delta {
	delta := j.delta
	j.delta = stats.NewDelta()
	for cell, counts := range delta.Cells {
		if route := j.current.Route(cell.Route); route != nil && !route.Exempt && cell == j.cell(now, cell.Route) {
			t := j.current.threshold(route, now)
			counts[stats.ClientLimit], counts[stats.TotalLimit] = int64(t.ClientRate*1e6+0.5), int64(t.TotalRate*1e6+0.5)
		}
	}
	return delta
}
