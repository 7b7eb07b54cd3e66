// Package scale turns a route's demand into the number of replicas that its backend should have.
package scale

import (
	"math"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/policy"
)

// spare is the part of the smaller capacity that must be free before it is announced.
const spare = 0.2

// Demand is one route's scale signal.
type Demand struct {
	Route      string `json:"route"`
	QueueDepth int    `json:"queue_depth"`
	InFlight   int    `json:"in_flight"`
	Desired    int    `json:"desired_capacity" doc:"Replicas that would serve the queue and the calls in flight at once"`
	Announced  int    `json:"announced_capacity" doc:"The same with hysteresis, as the webhooks last gave it"`
}

func replicas(calls float64, rules policy.Scale) int {
	return min(max(int(math.Ceil(calls/float64(rules.PerReplica))), int(rules.Min)), int(rules.Max))
}

// Scaler follows one route. Its zero value has announced the route's minimum.
type Scaler struct {
	Announced int
	// A run is a stretch in which demand has stayed above the announced capacity, or below it.
	direction int
	since     time.Time
	// target is the latest need of a run above, and the greatest of a run below.
	target int
}

// Demand returns the signal for a load.
func (s *Scaler) Demand(route *policy.Route, load activity.Load) Demand {
	rules := route.ScaleRules()
	return Demand{route.Name, load.Waiting, load.Running, replicas(float64(load.Waiting+load.Running), rules), s.announced(rules)}
}

func (s *Scaler) announced(rules policy.Scale) int {
	if s.Announced == 0 {
		return int(rules.Min)
	}
	return s.Announced
}

// Step takes in a load, and returns the capacity that was announced before if a new one is to be announced
// now, or else 0.
func (s *Scaler) Step(rules policy.Scale, load activity.Load, now time.Time) (before int) {
	demand, current := float64(load.Waiting+load.Running), s.announced(rules)
	direction, wanted, patience := 0, current, time.Duration(0)
	if needed := replicas(demand, rules); needed > current {
		direction, wanted, patience = 1, needed, time.Duration(rules.OutAfter)
	} else if enough := replicas(demand/(1-spare), rules); enough < current {
		direction, wanted, patience = -1, enough, time.Duration(rules.InAfter)
	}
	if direction != s.direction || now.Before(s.since) {
		s.direction, s.since, s.target = direction, now, wanted
	}
	if direction > 0 {
		s.target = wanted // demand that is still rising must not be announced a step behind
	} else {
		s.target = max(s.target, wanted)
	}
	if direction == 0 || now.Sub(s.since) < patience {
		return 0
	}
	*s = Scaler{Announced: s.target}
	return current
}
