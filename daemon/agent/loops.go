package agent

import (
	"maps"
	"slices"
	"time"
)

const (
	// A tool_call_id that is queued more than LoopCount times within LoopWindow is a loop.
	LoopCount  = 15
	LoopWindow = 10 * time.Minute

	maxToolCalls = 100_000
	// maxLoops bounds the alerts that one caller can raise in a window.
	maxLoops = 5
)

type toolCall struct{ caller, id string }

// Loops notices tool calls that come again and again.
type Loops struct {
	// A full current becomes previous, so a flood of new ids forgets only what has not been seen for long.
	current, previous map[toolCall][]time.Time
	reported          map[string]map[string]time.Time
}

// NewLoops returns a Loops that has seen nothing.
func NewLoops() *Loops {
	return &Loops{current: map[toolCall][]time.Time{}, reported: map[string]map[string]time.Time{}}
}

// Add counts a queued request, and reports whether to raise an alert now: for a new loop, and again each
// half window while it goes on.
func (l *Loops) Add(caller, id string, at time.Time) bool {
	call := toolCall{caller, id}
	times, known := l.current[call]
	if !known {
		times = l.previous[call]
		if len(l.current) >= maxToolCalls/2 {
			l.previous, l.current = l.current, map[toolCall][]time.Time{}
		}
	}
	times = append(slices.Delete(times, 0, max(0, len(times)-LoopCount)), at)
	l.current[call] = times
	if len(times) <= LoopCount || at.Sub(times[0]) > LoopWindow {
		return false
	}
	last, open := l.reported[caller][id]
	if (open && at.Sub(last) < LoopWindow/2) || (!open && len(l.reported[caller]) >= maxLoops) {
		return false
	}
	if l.reported[caller] == nil {
		l.reported[caller] = map[string]time.Time{}
	}
	l.reported[caller][id] = at
	return true
}

// Forget drops what is older than the window.
func (l *Loops) Forget(now time.Time) {
	for _, calls := range []map[toolCall][]time.Time{l.current, l.previous} {
		maps.DeleteFunc(calls, func(_ toolCall, times []time.Time) bool { return now.Sub(times[len(times)-1]) > LoopWindow })
	}
	maps.DeleteFunc(l.reported, func(_ string, ids map[string]time.Time) bool {
		maps.DeleteFunc(ids, func(_ string, at time.Time) bool { return now.Sub(at) > LoopWindow })
		return len(ids) == 0
	})
}
