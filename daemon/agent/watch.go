package agent

import (
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Watch is all that the daemon remembers of agent routes. It is not safe for concurrent use.
type Watch struct {
	Callers *Callers
	Loops   *Loops
	routes  map[string]*routeWatch
}

type routeWatch struct {
	history  History
	governor *Governor
}

// NewWatch starts from the callers' accounts that were stored.
func NewWatch(stored []Caller) *Watch {
	return &Watch{Callers: NewCallers(stored), Loops: NewLoops(), routes: map[string]*routeWatch{}}
}

func (w *Watch) route(name string) *routeWatch {
	if w.routes[name] == nil {
		w.routes[name] = &routeWatch{governor: NewGovernor()}
	}
	return w.routes[name]
}

// Add takes in a request that has ended, and reports whether its tool_call_id calls for an alert.
func (w *Watch) Add(r *activity.Request, route, node string, at time.Time) bool {
	w.Callers.Add(r, route, at)
	w.route(route).history.Add(r, at)
	w.route(route).governor.Add(r, node, at)
	return r.ToolCallID != "" && r.Decision.Queued() && w.Loops.Add(r.Caller(), r.ToolCallID, at)
}

// Step notes what is open on the routes, and returns the bounds that differ from the first.
func (w *Watch) Step(routeNamed func(string) *policy.Route, loads map[string]activity.Load, now time.Time) Slots {
	for name := range loads {
		w.route(name)
	}
	slots := Slots{}
	for name, watched := range w.routes {
		route := routeNamed(name)
		if route == nil || !route.Has(policy.AgentGuard) {
			delete(w.routes, name)
			continue
		}
		watched.history.Note(loads[name], now)
		bound := watched.governor.Step(loads[name], now)
		if route.Agent.Concurrency > 0 {
			watched.governor.forget()
			bound.Learned = firstSlots
		}
		if bound != (Bound{firstSlots, 1}) {
			slots[name] = bound
		}
	}
	return slots
}

// History returns a route's last hour.
func (w *Watch) History(route string, now time.Time) []RoutePoint {
	return w.route(route).history.Points(now)
}
