package curb

import (
	"cmp"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
)

const (
	// A baseline follows the seconds with calls over two spans, and is the higher of the two. The short one
	// keeps up with steady growth, and the long one remembers a busy spell through a lull.
	shortMemory, longMemory = 10, 600
	// A source has a baseline of its own after knownAfter seconds with calls. On a route that it shares, the
	// rough one that it has after sketchedAfter must do.
	knownAfter, sketchedAfter = 5, 2
	tailShare                 = 0.95
	// A call is slow once it has run slowFactor times the usual tail, and slowMargin seconds more.
	slowFactor, slowMargin = 2, 0.25
)

// Source is whose calls a profile covers. With no Type, it is all of its owner's.
type Source struct {
	Owner string `json:"owner" doc:"A key's id, or group: and a group's name"`
	Model string `json:"model,omitempty"`
	Type  string `json:"type,omitempty" doc:"chat, completion, embedding or another kind of call; absent for the owner's calls as a whole"`
}

// usual is what a source is judged against.
type usual struct {
	// calls, tokens and malformed are for a second.
	calls, tokens, malformed float64
	// seconds is how long a call takes, and tail how long a slow one does.
	seconds, tail float64
	// borrowed marks one that was taken from other keys.
	borrowed bool
}

func (u usual) running() float64 { return u.calls * u.seconds }

type average struct{ short, long float64 }

func (a *average) add(value float64, count int) {
	a.short += (value - a.short) / float64(min(count, shortMemory))
	a.long += (value - a.long) / float64(min(count, longMemory))
}

func (a average) value() float64 { return max(a.short, a.long) }

type source struct {
	Source
	plan, route string
	// parent is the key of a model's and type's source, and the group of a key's.
	parent     *source
	shapes     int
	born, seen time.Time

	pulse   pulse
	running int
	oldest  float64

	averages      [malformed + 1]average
	activeSeconds int
	learnedSecond int64

	tokens, prompts, millis spread
	failures                float64

	// quickAt is when the latest of its calls that ended in the usual time began.
	quickAt time.Time
	// ledAt is when its calls last piled up while other keys' did not.
	ledAt time.Time
	curb  *curb
}

func (s *source) isKey() bool { return s.Type == "" && !strings.HasPrefix(s.Owner, GroupPrefix) }

// depth is 0 for a group, 1 for a key, and 2 for one of a key's models and types.
func (s *source) depth() int {
	switch {
	case s.Type != "":
		return 2
	case s.isKey():
		return 1
	}
	return 0
}

func (s *source) add(t *activity.Tally, at time.Time) {
	s.route, s.born, s.seen = t.Route, cmp.Or(s.born, at), at
	// Calls that another source's curb turned away are not this one's doing.
	demand := t.Admitted
	if s.curb != nil {
		demand += t.Curbed
	}
	s.pulse.add(at, calls, demand)
	s.pulse.add(at, tokens, t.Input*demand/max(t.Admitted+t.Curbed, 1))
	s.pulse.add(at, malformed, t.Malformed)
	if len(t.Ended) == 0 {
		return
	}
	slowAfter := s.own().slowAfter()
	for _, e := range t.Ended {
		s.pulse.add(at, ended, 1)
		s.failures -= s.failures / 100
		if e.Failed {
			s.failures += 0.01
			s.pulse.add(at, failed, 1)
			continue
		}
		if began := at.Add(-time.Duration(e.Seconds * float64(time.Second))); e.Seconds <= slowAfter && began.After(s.quickAt) {
			s.quickAt = began
		}
		s.tokens.add(e.Input + e.Output)
		s.prompts.add(e.Input)
		if s.curb == nil {
			s.millis.add(1000 * e.Seconds)
		}
	}
}

// learn takes in the seconds that are over a second old, by when a spike in them has been found.
func (s *source) learn(now time.Time) {
	last := now.Unix() - 2
	for second := max(s.learnedSecond, last-2) + 1; second <= last && s.curb == nil; second++ {
		if s.pulse.inSecond(second, calls) > 0 {
			s.activeSeconds++
			for m := range s.averages {
				s.averages[m].add(s.pulse.inSecond(second, measure(m)), s.activeSeconds)
			}
		}
	}
	s.learnedSecond = last
}

func (s *source) known() bool { return s.activeSeconds >= knownAfter }

func (s *source) own() usual {
	return usual{
		calls: s.averages[calls].value(), tokens: s.averages[tokens].value(), malformed: s.averages[malformed].value(),
		seconds: s.millis.mean() / 1000, tail: s.millis.quantile(tailShare) / 1000,
	}
}

// accept makes a baseline the source's own.
func (s *source) accept(u usual) {
	s.averages[calls], s.averages[tokens] = average{u.calls, u.calls}, average{u.tokens, u.tokens}
	s.activeSeconds = max(s.activeSeconds, knownAfter)
}

func (u usual) slowAfter() float64 { return slowFactor*u.tail + slowMargin }

// stalled reports whether calls are taking far longer than usual, and not just one straggler among many.
func (s *source) stalled(u usual) bool {
	return u.tail > 0 && s.oldest > u.slowAfter() && float64(s.running) > slowFactor*u.running()
}

func (s *source) failing(now time.Time) bool {
	failures := s.pulse.last(3, now, failed).sum
	return failures >= 3 && failures >= 0.2*s.pulse.last(3, now, ended).sum
}
