package judge

import (
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/threshold"
)

const (
	// stragglers is how long after its end a slot waits for events.
	stragglers = time.Minute
	// A slot is left out after this much attack or outage; less hardly moves a half-hour's mean.
	taintedAfter = 20 * time.Second
)

// taint is how long a route was under attack, or its backend failing, in one slot.
type taint struct{ attack, outage time.Duration }

func (j *Judge) ownRate(name string) float64 {
	if route := j.current.Route(name); route != nil {
		return route.Limit.Rate.PerSecond()
	}
	return 0
}

func (j *Judge) closeSlot(summary baseline.Summary) {
	route, w := j.current.Route(summary.Route), j.routes[summary.Route]
	if route == nil {
		return
	}
	observation := FromLog(j.current.Rules, route, summary)
	start := summary.Start.Unix()
	switch {
	case max(w.taints[start].attack, j.site.taints[start].attack) >= taintedAfter:
		observation.LeftOut = baseline.Attack
	case w.taints[start].outage >= taintedAfter:
		observation.LeftOut = baseline.Outage
	}
	j.closed = append(j.closed, observation)
}

// FromLog turns a slot about which only the counts are known into an observation, left out if a promo touched it.
func FromLog(rules *threshold.Rules, route *policy.Route, summary baseline.Summary) baseline.Observation {
	observation := baseline.Observation{Summary: summary}
	if slices.ContainsFunc(rules.Promos, func(p promo.Promo) bool {
		return p.Touches(route, summary.Start, summary.Start.Add(calendar.SlotLength), rules.Policy.Location())
	}) {
		observation.LeftOut = baseline.Promo
	}
	return observation
}

// TakeSlots returns what each route saw in the slots that have ended. Every event up to heard has been observed.
func (j *Judge) TakeSlots(heard time.Time) []baseline.Observation {
	j.collector.CloseBefore(heard.Add(-stragglers))
	closed := j.closed
	j.closed = nil
	return closed
}
