// Package judge is the daemon's pipeline from events to offences, postures and baselines. It does no I/O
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
	Regulars *risk.Regulars
	Runs     *decision.Runs

	// Shadow routes are tracked apart, so that a would-be ban does not excuse a client on the others.
	overage, shadowOverage *risk.Overage
	current, candidate     arm
	site                   *watch
	routes                 map[string]*watch
	signals                map[[2]string]posture.Signal
	spells                 map[client.ID]*spell
	collector              *baseline.Collector
	closed                 []baseline.Observation
	delta                  stats.Delta
	ticked, swept          time.Time
}

// arm is one policy's rules, with the thresholds that were last asked for.
type arm struct {
	*threshold.Rules
	moment *threshold.Moment
}

func (a *arm) threshold(route *policy.Route, at time.Time) threshold.Threshold {
	if a.moment == nil || !a.moment.Covers(at) {
		a.moment = a.MomentAt(at.Truncate(time.Second))
		if !a.moment.Covers(at) {
			a.moment = a.MomentAt(at)
		}
	}
	return a.moment.Of(route)
}

// New returns a judge that has seen nothing.
func New(rules *threshold.Rules) *Judge {
	j := &Judge{
		overage: risk.NewOverage(), shadowOverage: risk.NewOverage(), Regulars: risk.NewRegulars(), Runs: decision.NewRuns(),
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
func (j *Judge) RouteOf(e event.Event) *policy.Route {
	_, _, route := j.place(e)
	return route
}

func (j *Judge) place(e event.Event) (trial.Arm, *arm, *policy.Route) {
	name, rules := j.current.ArmOf(e.Client), &j.current
	if name == trial.Candidate {
		rules = &j.candidate
	}
	return name, rules, rules.RouteByID(e.Route)
}

// Observe takes in events, and returns the clients that have earned a ban.
func (j *Judge) Observe(events []event.Event) []risk.Offence {
	var offences []risk.Offence
	// Most events are alike, and are added up here before they go into the delta's nested maps.
	type kind struct {
		route    *policy.Route
		arm      trial.Arm
		outcome  event.Outcome
		overload bool
	}
	counts := map[kind]int64{}
	for _, e := range events {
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
		if e.Outcome.Refusal() && !e.Client.IsZero() {
			if offence := j.noteRefusal(e, route, rules); offence != nil {
				offences = append(offences, *offence)
			}
		}
	}
	for k, count := range counts {
		cell := j.cell(events[0].Time, k.route.Name)
		if k.outcome.Refusal() {
			j.delta.Count(cell, k.arm, refusalMetric(k.outcome), count)
		}
		if k.outcome == event.Solved {
			j.delta.Count(cell, k.arm, stats.Solved, count)
		}
		if k.outcome.Passed() {
			if j.delta.Count(cell, k.arm, stats.Admitted, count); k.overload {
				j.delta.Count(cell, k.arm, stats.Missed, count)
			}
		}
	}
	return offences
}

func refusalMetric(outcome event.Outcome) stats.Metric {
	switch outcome {
	case event.Throttled, event.Paced:
		return stats.Throttled
	case event.Shed:
		return stats.Shed
	case event.Challenged:
		return stats.Challenged
	case event.Banned:
		return stats.Banned
	default:
		return stats.WouldRefuse
	}
}

func (j *Judge) cell(at time.Time, route string) stats.Cell {
	return stats.Cell{Hour: stats.HourOf(at, j.current.Policy.Location()), Route: route}
}

func (j *Judge) noteRefusal(e event.Event, route *policy.Route, rules *arm) *risk.Offence {
	kind := decision.Kind{Subject: e.Client.String(), Action: e.Outcome.Action(), Route: route.Name, Shadow: e.Outcome.Shadow()}
	j.delta.Refusals[stats.Refusal{Client: kind.Subject, Route: kind.Route, Action: kind.Action, Shadow: kind.Shadow}] += int64(e.Count)
	if kind.Action == "ban" {
		j.Runs.Add(kind, e.Time, int64(e.Count), func() string { return "refused under a ban" })
		return nil
	}
	if e.Outcome == event.Paced || e.Outcome == event.WouldPace {
		kind.Cause = "paced"
		j.Runs.Add(kind, e.Time, int64(e.Count), func() string { return "a verified crawler, over its limit" })
		return nil
	}
	limit := rules.threshold(route, e.Time)
	if e.Outcome.Shedding() {
		kind.Cause = "shed"
		if kind.Action == "challenge" {
			kind.Cause = "challenged"
		}
		j.Runs.Add(kind, e.Time, int64(e.Count), func() string { return kind.Cause + " as a client with no history: " + limit.Why(route) })
		return nil
	}
	j.Runs.Add(kind, e.Time, int64(e.Count), func() string { return "over the limit: " + limit.Why(route) })
	autoBan := rules.Policy.AutoBanRules()
	if !*autoBan.Enabled {
		return nil
	}
	overage, ignoreUntil := j.overage, e.Time
	if kind.Shadow {
		overage, ignoreUntil = j.shadowOverage, e.Time.Add(time.Duration(autoBan.Duration))
	}
	offence := overage.Observe(e, route.Name, limit, autoBan)
	if offence != nil {
		overage.Clear(e.Client, ignoreUntil)
	}
	return offence
}

// Pardon wipes what a client has run up so far.
func (j *Judge) Pardon(id client.ID, now time.Time) {
	j.overage.Clear(id, now)
	j.shadowOverage.Clear(id, now)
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
