package threshold

import (
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// Step is a client limit that holds from a time until the next step.
type Step struct {
	From        time.Time
	Rate, Burst float64
}

// Timeline is the moments between two times at which a threshold may change. It is worked out once and
// used for every route.
type Timeline []moment

// Timeline covers from up to, but not including, to.
func (in Inputs) Timeline(from, to time.Time) Timeline {
	var line Timeline
	for at := from; at.Before(to); {
		var m moment
		m, at = in.momentAt(at)
		line = append(line, m)
	}
	return line
}

// Steps returns a route's client limits along the timeline, one step for each change.
func (line Timeline) Steps(route *policy.Route) []Step {
	var steps []Step
	for i := range line {
		t := line[i].threshold(route)
		if n := len(steps); n == 0 || steps[n-1].Rate != t.ClientRate || steps[n-1].Burst != t.ClientBurst {
			steps = append(steps, Step{line[i].at, t.ClientRate, t.ClientBurst})
		}
	}
	return steps
}
