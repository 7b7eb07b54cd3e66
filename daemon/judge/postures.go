package judge

import (
	"cmp"
	"maps"
	"net/http"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/stats"
)

const (
	// TickInterval is how often postures are judged.
	TickInterval = 200 * time.Millisecond
	// An automatic stance lasts stanceLife on the edges, and is renewed halfway.
	stanceLife = time.Minute
	// minExpected keeps a quiet route's door from shutting altogether in defence.
	minExpected = 10
	maxSignals  = 10_000
)

// watch is the posture of one route, or of the site.
type watch struct {
	pulse      posture.Pulse
	state      *posture.State
	reading    posture.Reading
	overloaded bool
	taints     map[int64]taint
}

func newWatch() *watch { return &watch{state: posture.NewState(), taints: map[int64]taint{}} }

// automatic reports whether a route's posture follows its traffic. An LLM's slow replies and errors are
// normal, and its callers have quotas of their own.
func automatic(route *policy.Route) bool { return !route.Exempt && !route.Has(policy.LLMGuard) }

// measure feeds an event to the baselines, the pulses and the memory of regulars.
func (j *Judge) measure(e *event.Event, route *policy.Route, w *watch, overLimit bool) {
	hash := e.Client.Hash(0)
	if e.Outcome.Refusal() && !e.Outcome.Shedding() {
		j.collector.Refuse(e.Time, route.Name, uint64(hash), e.Count)
		return // its client's own limit holds it back, in shadow mode as if it did
	}
	if e.Outcome.Answer() {
		return // the visit counts when the redirect is followed
	}
	if e.Outcome.OnLadder() && !e.Outcome.Refusal() {
		overLimit = true
	}
	if e.Outcome.Passed() {
		j.collector.Observe(e.Time, route.Name, uint64(hash), e.Count)
	}
	if !automatic(route) {
		return
	}
	request := posture.Request{Time: e.Time, Count: e.Count, ClientHash: hash, Shed: e.Outcome.Shedding()}
	// A WebSocket's duration is its whole life.
	if e.Outcome.Passed() && e.Status != http.StatusSwitchingProtocols {
		request.Status, request.Duration = e.Status, e.Duration
	}
	const clientLeft = 499
	request.Risky = !request.Shed && (overLimit || (e.Status >= 400 && e.Status < clientLeft))
	w.pulse.Add(request)
	j.site.pulse.Add(request)
	if e.Outcome == event.Allowed && e.Status < 400 && !e.Client.IsZero() && !e.Is(event.Asset) && w.state.Level == posture.Normal {
		j.Regulars.Propose(e.Client)
	}
}

// Signal takes a backend's word on its load.
func (j *Judge) Signal(signal posture.Signal) {
	source := [2]string{signal.Source, signal.Route}
	if earlier, known := j.signals[source]; (known || len(j.signals) < maxSignals) && !signal.Time.Before(earlier.Time) {
		j.signals[source] = signal
	}
}

// Tick judges every posture and botnet, unless it has just done so.
func (j *Judge) Tick(now time.Time) {
	elapsed := now.Sub(j.ticked)
	if elapsed.Abs() < TickInterval {
		return
	}
	j.ticked, elapsed = now, min(max(elapsed, 0), posture.Window)
	j.Assessor.Tick(now)
	maps.DeleteFunc(j.signals, func(_ [2]string, signal posture.Signal) bool { return !signal.FreshAt(now) })

	// The site's figure is a guess if that of any route with traffic is.
	siteExpected, known, defending := 0.0, true, false
	for i := range j.current.Routes {
		route := &j.current.Routes[i]
		if w := j.routes[route.Name]; automatic(route) {
			expected := j.current.threshold(route, now).Expected()
			j.step(w, route.Name, expected, false, now, elapsed)
			siteExpected += cmp.Or(expected, w.reading.Expected)
			known = known && (expected > 0 || w.reading.Rate == 0)
			defending = defending || w.state.Level == posture.Defence
		}
	}
	j.step(j.site, "", siteExpected, !known, now, elapsed)

	j.Regulars.Review(now, func(id client.ID) bool {
		return !defending && j.site.state.Level != posture.Defence && j.spells[id] == nil && j.Calm(id)
	})
	if now.Sub(j.swept).Abs() >= spellGap/4 {
		j.swept = now
		j.endSpells(now)
		j.Runs.Forget(now)
	}
}

func (j *Judge) step(w *watch, route string, expected float64, guessed bool, now time.Time, elapsed time.Duration) {
	rules := j.current.Policy.PostureRules()
	// Without a baseline, a rise that does no harm has to become the usual.
	w.reading = w.pulse.Read(now, expected, rules, w.state.Level != posture.Defence)
	w.reading.Guessed = w.reading.Guessed || guessed
	failing := w.reading.Suffering != ""
	for source, signal := range j.signals {
		if source[1] == route {
			signal.ApplyTo(&w.reading, rules)
		}
	}
	if *rules.Enabled {
		w.state.Step(w.reading, now)
	} else {
		w.state = posture.NewState()
	}

	w.overloaded = w.reading.Overloaded || (w.reading.Suffering != "" && w.reading.Surge())
	if w.overloaded {
		j.delta.Count(j.cell(now, route), "", stats.OverloadMillis, elapsed.Milliseconds())
	}
	if defence := w.state.Level == posture.Defence; defence || failing {
		slot := j.current.Calendar.SlotAt(now).Start.Unix()
		t := w.taints[slot]
		if defence {
			t.attack += elapsed
			j.delta.Count(j.cell(now, route), "", stats.DefenceMillis, elapsed.Milliseconds())
		} else {
			t.outage += elapsed
		}
		w.taints[slot] = t
		maps.DeleteFunc(w.taints, func(start int64, _ taint) bool { return start < slot-4*3600 })
	}
}

// Posture is how one route, or the site, stands.
type Posture struct {
	Route    string         `json:"route,omitempty"`
	Level    posture.Level  `json:"level"`
	Since    time.Time      `json:"since,omitzero"`
	Why      string         `json:"why,omitempty"`
	Rush     float64        `json:"rush" doc:"By how much limits are raised for a harmless crowd"`
	Rate     float64        `json:"rate" doc:"Requests a second now, admitted or shed"`
	Expected float64        `json:"expected" doc:"The most that is normal now; 0 when there is no telling yet"`
	Forced   *posture.Order `json:"forced,omitempty"`

	opening float64
}

func (w *watch) posture(route string) Posture {
	return Posture{
		Route: route, Level: w.state.Level, Since: w.state.Since, Why: w.state.Why, Rush: w.state.Rush,
		Rate: w.reading.Rate, Expected: w.reading.Expected, opening: w.state.Opening,
	}
}

func (p *Posture) obey(orders []posture.Order, route string, now time.Time) {
	for i, order := range orders {
		if order.Route == route && now.Before(order.Until) {
			if order.Level != p.Level {
				p.opening = posture.NewState().Opening
			}
			p.Level, p.Since, p.Rush, p.Forced = order.Level, order.Since, 1, &orders[i]
			p.Why = "forced by " + order.By
			if order.Reason != "" {
				p.Why += " (" + order.Reason + ")"
			}
		}
	}
}

// Postures returns the site's posture and each route's. An admin's order for a route comes first, then one
// for the site, then the more defensive of the route's and the site's own.
func (j *Judge) Postures(orders []posture.Order, now time.Time) (site Posture, routes []Posture) {
	site = j.site.posture("")
	site.obey(orders, "", now)
	for i := range j.current.Routes {
		route := &j.current.Routes[i]
		p := j.routes[route.Name].posture(route.Name)
		if automatic(route) {
			if site.Level == posture.Defence && p.Level != posture.Defence {
				p.Level, p.Since, p.Why, p.Rush, p.opening = site.Level, site.Since, "across the site, "+site.Why, 1, site.opening
			}
			p.obey(orders, "", now)
		}
		p.obey(orders, route.Name, now)
		routes = append(routes, p)
	}
	return site, routes
}

// Stances turns postures into inputs for thresholds, and says whether they differ from those in force.
func (j *Judge) Stances(orders []posture.Order, now time.Time) (stances map[string]posture.Stance, changed bool) {
	_, routes := j.Postures(orders, now)
	// All end together, which keeps the schedules' timeline short.
	until := now.Truncate(stanceLife / 2).Add(stanceLife)
	stances = map[string]posture.Stance{}
	for _, p := range routes {
		if p.Level == posture.Normal {
			continue
		}
		stance := posture.Stance{Level: p.Level, Since: p.Since.Truncate(time.Second), Until: until, Rush: p.Rush, Why: p.Why}
		if p.Forced != nil {
			stance.Until = p.Forced.Until
		}
		if p.Level == posture.Defence {
			stance.Newcomers = float64(int(max(p.Expected, minExpected)*p.opening) + 1)
		}
		stances[p.Route] = stance
	}
	return stances, !maps.Equal(stances, j.current.Stances)
}

// FilterFor returns the filter of regulars that the edges need under some stances: none outside defence, and
// within it the one that they have, since nobody becomes a regular meanwhile.
func (j *Judge) FilterFor(stances map[string]posture.Stance, inUse string) string {
	for _, stance := range stances {
		if stance.Level != posture.Defence {
			continue
		}
		if inUse == "" {
			return j.Regulars.Filter()
		}
		return inUse
	}
	return ""
}
