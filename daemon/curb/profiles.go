// Package curb keeps a live profile of each LLM caller, and curbs the one that breaks from its own. It is
// the detector of package quota at the scale of seconds. It does no I/O and reads no clock.
package curb

import (
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
)

const (
	// GroupPrefix starts the owner that is a group.
	GroupPrefix = "group:"

	maxSources = 30_000
	// maxShapes is how many pairs of a model and a type one key has profiles for. Callers choose model names.
	maxShapes = 16
	// A source is judged while it has been seen within activeFor, and forgotten after forgetAfter, or after
	// crowdedForgetAfter when there are too many.
	activeFor, forgetAfter, crowdedForgetAfter = 5 * time.Second, 7 * 24 * time.Hour, 10 * time.Minute
)

// Profiles holds every source. It is not safe for concurrent use.
type Profiles struct {
	sources  map[Source]*source
	active   map[*source]bool
	backends map[string]*backend
}

// New returns profiles that know nobody.
func New() *Profiles {
	return &Profiles{sources: map[Source]*source{}, active: map[*source]bool{}, backends: map[string]*backend{}}
}

// sourcesOf returns the sources that a tally counts for, making those that there is room for.
func (p *Profiles) sourcesOf(t *activity.Tally) (found []*source) {
	var parent *source
	ids := []Source{{Owner: GroupPrefix + t.Group}, {Owner: t.Key}, {t.Key, t.Model, t.Type}}
	if t.Group == "" {
		ids = ids[1:]
	}
	for _, id := range ids {
		s := p.sources[id]
		if s == nil {
			if len(p.sources) >= maxSources || (id.Type != "" && (parent.shapes >= maxShapes || t.Admitted == 0)) {
				break
			}
			s = &source{Source: id}
			p.sources[id] = s
			if id.Type != "" {
				parent.shapes++
			}
		}
		s.parent, s.plan, parent = parent, t.Plan, s
		found = append(found, s)
	}
	return found
}

// Add takes in a batch's tallies, unless they are too old to say anything about the present.
func (p *Profiles) Add(b *activity.Batch, now time.Time) {
	if now.Sub(b.Time).Abs() > activeFor/2 {
		return
	}
	for i := range b.Calls {
		for _, s := range p.sourcesOf(&b.Calls[i]) {
			s.add(&b.Calls[i], b.Time)
			p.active[s] = true
		}
	}
}

// Forget drops the sources that have long been idle.
func (p *Profiles) Forget(now time.Time) {
	idle := forgetAfter
	if len(p.sources) > maxSources*9/10 {
		idle = crowdedForgetAfter
	}
	for _, s := range p.sources {
		if now.Sub(s.seen) > idle && s.curb == nil {
			p.drop(s)
		}
	}
}

func (p *Profiles) drop(s *source) {
	delete(p.sources, s.Source)
	delete(p.active, s)
	if s.Type != "" {
		s.parent.shapes--
	}
}

// Accept lifts an owner's curbs, and takes its present use for its baseline.
func (p *Profiles) Accept(owner string, now time.Time) (lifted []Change) {
	for _, s := range p.sources {
		if s.Owner != owner || s.curb == nil {
			continue
		}
		lifted = append(lifted, Change{Curb: s.curb.Curb, Route: s.route, Lifted: true})
		u := s.curb.usual
		u.calls, u.tokens = max(u.calls, s.pulse.last(3, now, calls).sum/3), max(u.tokens, s.pulse.last(3, now, tokens).sum/3)
		for ; s != nil; s = s.parent {
			s.accept(usual{calls: max(u.calls, s.own().calls), tokens: max(u.tokens, s.own().tokens)})
			if s.Owner == owner {
				s.pulse, s.millis = pulse{}, spread{}
			}
		}
	}
	for _, change := range lifted {
		p.sources[change.Source].curb = nil
	}
	return lifted
}
