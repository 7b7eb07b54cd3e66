package promo

import (
	"iter"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/tideweir/tideweir/daemon/policy"
)

// rampSteps is how many levels a lead-in or a cool-down has. The one next to the promo is at full strength,
// for the crowd that comes early or lingers.
const rampSteps = 4

// length reads a duration that Check has passed; one that is left out is 0.
func length(text string) time.Duration {
	if text == "" {
		return 0
	}
	parsed, _ := policy.ParseDuration(text)
	return parsed
}

// RunAfter returns the first run that ends after a moment, or false if there is none.
func (p Promo) RunAfter(at time.Time, location *time.Location) (start, end time.Time, ok bool) {
	if p.Cron == "" {
		return p.Start, p.End, p.End.After(at)
	}
	schedule, err := cron.ParseStandard(p.Cron)
	if err != nil {
		return start, end, false
	}
	duration := length(p.Duration)
	after := at.Add(-duration)
	if after.Before(p.Start) {
		after = p.Start.Add(-time.Nanosecond)
	}
	start = schedule.Next(after.In(location))
	if end = start.Add(duration); !p.End.IsZero() && end.After(p.End) {
		end = p.End
	}
	return start, end, !start.IsZero() && end.After(start) && end.After(at)
}

// Began reports whether the promo names a start, and that or its lead-in is past.
func (p Promo) Began(now time.Time) bool {
	return !p.Start.IsZero() && p.Start.Add(-length(p.LeadIn)).Before(now)
}

// Runs yields the start and end, with lead-in and cool-down, of the runs from one moment to another.
func (p Promo) Runs(from, to time.Time, location *time.Location) iter.Seq2[time.Time, time.Time] {
	return func(yield func(start, end time.Time) bool) {
		leadIn, coolDown := length(p.LeadIn), length(p.CoolDown)
		for after := from.Add(-coolDown); ; {
			start, end, ok := p.RunAfter(after, location)
			if !ok || !start.Add(-leadIn).Before(to) || !yield(start.Add(-leadIn), end.Add(coolDown)) {
				return
			}
			after = end
		}
	}
}

// StrengthAt returns how much of the promo holds at a moment, from 0 to 1, and when that may next change.
// That time is zero if it never will.
func (p Promo) StrengthAt(at time.Time, location *time.Location) (strength float64, next time.Time) {
	leadIn, coolDown := length(p.LeadIn), length(p.CoolDown)
	// The cool-down of one run can reach into the lead-in of the next.
	for after := at.Add(-coolDown); ; {
		start, end, ok := p.RunAfter(after, location)
		if !ok {
			return strength, next
		}
		for step := range rampSteps {
			from, to := start.Add(-leadIn*time.Duration(step+1)/rampSteps), end.Add(coolDown*time.Duration(step+1)/rampSteps)
			edge := from
			if !at.Before(from) {
				if edge = to; at.Before(to) {
					strength = max(strength, float64(rampSteps-step)/rampSteps)
				}
			}
			if edge.After(at) && (next.IsZero() || edge.Before(next)) {
				next = edge
			}
		}
		if start.Add(-leadIn).After(at) {
			return strength, next
		}
		after = end
	}
}
