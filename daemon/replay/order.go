package replay

import (
	"fmt"
	"time"
)

// A few late lines are slow requests. So many in a row mean that the log's clock has gone back.
const (
	lateAfter    = time.Minute
	maxLateLines = 100
)

// StepBack is the error for a log whose time goes back too far to be sorted. Replayed, everything after
// the step would arrive at one instant, and be refused.
type StepBack struct{ From, To Line }

func (s *StepBack) Error() string {
	return fmt.Sprintf("the time goes back from %s at line %d to %s at line %d; if logs were joined, give each as a file of its own, and if a time is wrong, remove its line",
		s.From.Time.Format(time.RFC3339), s.From.Number, s.To.Time.Format(time.RFC3339), s.To.Number)
}

type orderCheck struct {
	step StepBack
	late int
}

func (o *orderCheck) check(line Line) error {
	if behind := o.step.From.Time.Sub(line.Time); behind <= lateAfter {
		if o.late = 0; behind < 0 {
			o.step.From = line
		}
		return nil
	}
	if o.late++; o.late == 1 {
		o.step.To = line
	}
	if o.late < maxLateLines {
		return nil
	}
	return &o.step
}
