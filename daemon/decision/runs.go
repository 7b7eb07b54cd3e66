package decision

import "time"

const (
	// runGap is the quiet time that ends a run.
	runGap  = time.Minute
	maxRuns = 100_000
)

// Runs merges like refusals that follow one another into one decision each.
type Runs struct {
	open    map[Kind]*Decision
	changed map[*Decision]struct{}
}

// Kind is what the refusals of one run share.
type Kind struct {
	Subject, Device, Action, Route, Cause string
	Shadow                                bool
}

// NewRuns returns an empty set of runs.
func NewRuns() *Runs { return &Runs{open: map[Kind]*Decision{}, changed: map[*Decision]struct{}{}} }

// Add counts refusals. It calls reason only when they start a run.
func (r *Runs) Add(kind Kind, at time.Time, count int64, reason func() string) {
	run := r.open[kind]
	if run == nil || at.Sub(run.Last) > runGap {
		if len(r.open) >= maxRuns {
			clear(r.open)
		}
		run = new(Once(kind.Subject, kind.Action, reason(), at))
		run.Device, run.Route, run.Shadow = kind.Device, kind.Route, kind.Shadow
		r.open[kind] = run
	}
	if at.After(run.Last) {
		run.Last = at.UTC()
	}
	run.Requests += count
	r.changed[run] = struct{}{}
}

// TakeChanged returns the runs that have grown since the last call.
func (r *Runs) TakeChanged() []Decision {
	changed := make([]Decision, 0, len(r.changed))
	for run := range r.changed {
		changed = append(changed, *run)
	}
	clear(r.changed)
	return changed
}

// Forget drops the runs that have ended.
func (r *Runs) Forget(now time.Time) {
	for kind, run := range r.open {
		if now.Sub(run.Last) > runGap {
			delete(r.open, kind)
		}
	}
}
