// Package replay runs old logs through the edge's Lua and the daemon's judge, on the logs' own clock.
package replay

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/snapshot"
	"github.com/tideweir/tideweir/daemon/threshold"
)

const (
	// flushInterval is how often an edge sends its events.
	flushInterval = 100 * time.Millisecond
	// quietTicks is how many times postures are judged in a gap, which is enough for any of them to end.
	quietTicks = 3
)

// Setup is what is in force in a replay.
type Setup struct {
	Policy *policy.Policy
	Promos []promo.Promo
	// History is what was learned before the logs begin.
	History []baseline.Summary
}

// Request is one line of a log.
type Request struct {
	Time               time.Time
	Address            netip.Addr
	Host, Method, Path string
	Status             int
	Duration           time.Duration
}

// Fleet is one edge and its daemon, with no Redis between them.
type Fleet struct {
	edge      *edge
	judge     *judge.Judge
	matcher   *policy.Matcher
	routeIDs  []uint32
	rules     *threshold.Rules
	regulars  string
	histories map[string]*baseline.RouteHistory

	now, flushed time.Time
	day          calendar.Date
	events       []event.Event
	bans         map[client.ID]banRecord
	decisions    map[decisionKey]decision.Decision
}

type banRecord struct {
	count   int
	expires time.Time
}

type decisionKey struct {
	subject, action, route string
	first                  time.Time
	ban                    bool
}

// NewFleet starts a fleet at a time. Shadow mode is ignored, since a replay refuses nobody anyway.
func NewFleet(setup Setup, start time.Time) (*Fleet, error) {
	enforced := *setup.Policy
	enforced.Mode, enforced.Routes = policy.Enforce, slices.Clone(enforced.Routes)
	for i := range enforced.Routes {
		enforced.Routes[i].Mode = policy.Enforce
	}
	rules := threshold.Rules{}.WithPolicy(&enforced)
	rules.Promos = setup.Promos
	f := &Fleet{
		judge: judge.New(&rules), matcher: policy.NewMatcher(&enforced), rules: &rules, now: start, flushed: start,
		histories: map[string]*baseline.RouteHistory{}, bans: map[client.ID]banRecord{}, decisions: map[decisionKey]decision.Decision{},
	}
	for _, route := range rules.Routes {
		f.routeIDs = append(f.routeIDs, policy.RouteID(route.Name))
	}
	var err error
	if f.edge, err = newEdge(start); err != nil {
		return nil, err
	}
	var history []baseline.Observation
	for _, summary := range setup.History {
		if baseline.Usable(summary.Start, start) {
			history = append(history, judge.FromLog(&rules, rules.Route(summary.Route), summary))
		}
	}
	return f, f.learn(history)
}

// Close frees the fleet's Lua state.
func (f *Fleet) Close() { f.edge.state.Close() }

// Serve decides one request. One that is out of order is taken to come now.
func (f *Fleet) Serve(r Request) (event.Outcome, error) {
	if r.Time.Sub(f.flushed) >= flushInterval {
		if err := f.advance(r.Time); err != nil {
			return 0, err
		}
	}
	if r.Time.After(f.now) {
		f.now = r.Time
	}
	route, id := f.matcher.Match(r.Host, r.Method, r.Path), client.Of(r.Address)
	e := event.Event{Time: f.now, Client: id, Route: f.routeIDs[route], Count: 1, Outcome: f.edge.decide(route, r, id, f.now)}
	if e.Outcome.Passed() {
		e.Status, e.Duration = uint16(r.Status), r.Duration
	}
	f.events = append(f.events, e)
	return e.Outcome, nil
}

// advance lets the daemon do what it would have done by a time.
func (f *Fleet) advance(to time.Time) error {
	f.now = f.flushed.Add(flushInterval)
	for _, offence := range f.judge.Observe(f.events) {
		f.ban(offence)
	}
	f.events = f.events[:0]
	f.judge.Tick(f.now)
	if gap := to.Sub(f.now); gap > time.Minute {
		for range quietTicks {
			f.now = f.now.Add(gap / (quietTicks + 1))
			f.judge.Tick(f.now)
		}
	}
	f.now, f.flushed = to, to
	f.judge.Tick(to)
	f.keepDecisions()
	f.judge.TakeDelta(to)

	if slots := f.judge.TakeSlots(to); len(slots) > 0 || calendar.DateOf(to.In(f.rules.Policy.Location())) != f.day {
		return f.learn(slots)
	}
	if _, changed := f.judge.Stances(nil, to); changed {
		return f.publish(*f.rules)
	}
	return nil
}

func (f *Fleet) learn(observations []baseline.Observation) error {
	for _, o := range observations {
		f.histories[o.Route] = cmp.Or(f.histories[o.Route], &baseline.RouteHistory{})
		f.histories[o.Route].Add(o)
	}
	next := *f.rules
	next.Learned = map[string]baseline.Learned{}
	for route, history := range f.histories {
		next.Learned[route] = history.Learn(next.Calendar, f.now)
	}
	f.day = calendar.DateOf(f.now.In(next.Policy.Location()))
	return f.publish(next)
}

func (f *Fleet) publish(next threshold.Rules) error {
	next.Stances, _ = f.judge.Stances(nil, f.now)
	f.rules, f.regulars = &next, f.judge.FilterFor(next.Stances, f.regulars)
	f.judge.SetRules(f.rules)
	compiled, err := snapshot.Compile(snapshot.Sources{Rules: f.rules, Regulars: f.regulars}, f.now)
	if err == nil {
		f.edge.load(compiled)
	}
	return err
}

func (f *Fleet) ban(offence risk.Offence) {
	record := f.bans[offence.Client]
	if f.now.Before(record.expires) {
		return
	}
	if f.now.Sub(record.expires) > risk.OffenceMemory {
		record.count = 0
	}
	v, d := offence.Sentence(record.count, f.now)
	f.edge.ban(offence.Client.Prefix(), v)
	f.bans[offence.Client] = banRecord{record.count + 1, v.Expires}
	f.decisions[decisionKey{subject: d.Subject, first: d.First, ban: true}] = d
}

// maxDecisions bounds the memory of a replay in which a botnet is refused for days.
const maxDecisions = 1_000_000

func (f *Fleet) keepDecisions() {
	for _, d := range f.judge.Runs.TakeChanged() {
		key := decisionKey{d.Subject, d.Action, d.Route, d.First, false}
		if _, known := f.decisions[key]; known || len(f.decisions) < maxDecisions {
			f.decisions[key] = d
		}
	}
}

// Finish returns what was decided, oldest first.
func (f *Fleet) Finish() ([]decision.Decision, error) {
	err := f.advance(f.now.Add(flushInterval))
	decisions := make([]decision.Decision, 0, len(f.decisions))
	for _, d := range f.decisions {
		decisions = append(decisions, d)
	}
	slices.SortFunc(decisions, func(a, b decision.Decision) int {
		return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Route, b.Route), cmp.Compare(a.Requests, b.Requests))
	})
	return decisions, err
}
