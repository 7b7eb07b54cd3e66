// Package replay runs old logs through the edge's Lua and the daemon's judge, on the logs' own clock.
package replay

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/rung"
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
	Memory  *Memory
}

// Request is one line of a log.
type Request struct {
	Time                      time.Time
	Address                   netip.Addr
	Host, Method, Path        string
	Status                    int
	Duration                  time.Duration
	Query, UserAgent, Referer string
}

func requestOf(e *accesslog.Entry) Request {
	return Request{e.Time, e.Addr, e.Host, e.Method, e.Path, e.Status, e.Duration, e.Query, e.UserAgent, e.Referer}
}

// Fleet is one edge and its daemon, with no Redis between them.
type Fleet struct {
	edge      *edge
	judge     *judge.Judge
	matcher   *policy.Matcher
	traits    Traits
	routeIDs  []uint32
	rules     *threshold.Rules
	regulars  string
	histories map[string]*baseline.RouteHistory

	now, flushed, told time.Time
	day                calendar.Date
	events             []event.Event
	bans               map[rung.Subject]banRecord
	decisions          map[decisionKey]decision.Decision
}

type banRecord struct {
	count   int
	expires time.Time
}

type decisionKey struct {
	subject, device, action, route string
	first                          time.Time
	ban                            bool
}

// enforced returns a policy without shadow mode, since a replay refuses nobody anyway.
func enforced(written *policy.Policy) *policy.Policy {
	p := *written
	p.Mode, p.Routes = policy.Enforce, slices.Clone(p.Routes)
	for i := range p.Routes {
		p.Routes[i].Mode = policy.Enforce
	}
	return &p
}

// NewFleet starts a fleet at a time.
func NewFleet(setup Setup, start time.Time) (*Fleet, error) {
	rules := threshold.Rules{}.WithPolicy(enforced(setup.Policy))
	rules.Promos = setup.Promos
	f := &Fleet{
		judge: judge.New(&rules, setup.Memory.assessor()), matcher: policy.NewMatcher(rules.Policy), rules: &rules, now: start, flushed: start,
		histories: map[string]*baseline.RouteHistory{}, bans: map[rung.Subject]banRecord{}, decisions: map[decisionKey]decision.Decision{},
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
	f.events = append(f.events, event.Event{Time: f.now, Client: id, Route: f.routeIDs[route], Count: 1, Traits: f.traits.Of(&r)})
	e := &f.events[len(f.events)-1]
	if e.Outcome = f.edge.decide(route, r.Address, e); e.Outcome.Passed() {
		e.Status, e.Duration = uint16(r.Status), r.Duration
	}
	return e.Outcome, nil
}

// advance lets the daemon do what it would have done by a time.
func (f *Fleet) advance(to time.Time) error {
	f.now = f.flushed.Add(flushInterval)
	f.judge.Observe(f.events)
	f.events = f.events[:0]
	f.judge.Tick(f.now)
	f.actOnFindings()
	if gap := to.Sub(f.now); gap > time.Minute {
		for range quietTicks {
			f.now = f.now.Add(gap / (quietTicks + 1))
			f.judge.Tick(f.now)
		}
	}
	f.now, f.flushed = to, to
	f.judge.Tick(to)
	f.actOnFindings()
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

func (f *Fleet) actOnFindings() {
	found := f.judge.Take()
	for _, offence := range found.Offences {
		f.ban(offence)
	}
	// With no change too, now and then, so that the edge sees when the last rung has run out.
	if changes := slices.Concat(found.Changes, f.judge.TakeChanges()); len(changes) > 0 || f.now.Sub(f.told) > time.Minute {
		f.edge.changeRungs(changes, f.now)
		f.told = f.now
	}
}

func (f *Fleet) ban(offence risk.Offence) {
	record := f.bans[offence.Subject]
	if f.now.Before(record.expires) {
		return
	}
	if f.now.Sub(record.expires) > risk.OffenceMemory {
		record.count = 0
	}
	earlier := record.count
	if address := f.bans[rung.Subject{Client: offence.Client}]; offence.Device != 0 && f.now.Sub(address.expires) <= risk.OffenceMemory {
		earlier += address.count
	}
	v, d := offence.Sentence(earlier, f.now)
	f.edge.ban(v)
	f.judge.Banned(offence.Subject, f.now, v.Expires)
	f.bans[offence.Subject] = banRecord{record.count + 1, v.Expires}
	f.decisions[decisionKey{subject: d.Subject, device: d.Device, first: d.First, ban: true}] = d
}

// maxDecisions bounds the memory of a replay in which a botnet is refused for days.
const maxDecisions = 1_000_000

func (f *Fleet) keepDecisions() {
	for _, d := range f.judge.Runs.TakeChanged() {
		key := decisionKey{d.Subject, d.Device, d.Action, d.Route, d.First, false}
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
