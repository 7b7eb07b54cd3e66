package threshold

import (
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// Step is a client limit that holds from a time until the next step.
type Step struct {
	From                   time.Time
	Rate, Burst, Newcomers float64
}

// Timeline is the moments between two times at which a threshold may change. It is worked out once and
// used for every route.
type Timeline []*Moment

// Timeline covers from up to, but not including, to.
func (in *Inputs) Timeline(from, to time.Time) Timeline {
	var line Timeline
	for at := from; at.Before(to); at = line[len(line)-1].Until {
		line = append(line, in.MomentAt(at))
	}
	return line
}

// Steps returns a route's client limits along the timeline, one step for each change.
func (line Timeline) Steps(route *policy.Route) []Step {
	var steps []Step
	for _, m := range line {
		t := m.Of(route)
		step := Step{Rate: t.ClientRate, Burst: t.ClientBurst, Newcomers: t.NewcomerRate}
		if n := len(steps); n > 0 {
			if step.From = steps[n-1].From; step == steps[n-1] {
				continue
			}
		}
		step.From = m.at
		steps = append(steps, step)
	}
	return steps
}
