package curb

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Conditions is what judging needs to know from outside.
type Conditions struct {
	Policy *policy.Policy
	Route  func(name string) RouteState
}

// RouteState is how a route stands.
type RouteState struct{ Shadow, Promo, Defence bool }

// Change is a curb that has begun, changed, been renewed or been lifted.
type Change struct {
	Curb
	Route string
	// News is set when the curb has begun or has a new cause.
	News, Lifted bool
}

// Judge looks at every active source, the narrowest first.
func (p *Profiles) Judge(fleet activity.Fleet, in Conditions, now time.Time) (changes []Change) {
	p.countRunning(fleet, now)
	active := slices.SortedFunc(maps.Keys(p.active), func(a, b *source) int {
		return cmp.Or(cmp.Compare(b.depth(), a.depth()), cmp.Compare(b.running, a.running))
	})
	states := map[string]RouteState{}
	for _, s := range active {
		if _, seen := states[s.route]; !seen {
			states[s.route] = in.Route(s.route)
			p.backends[s.route] = cmp.Or(p.backends[s.route], &backend{suffering: map[*source]time.Time{}})
			p.backends[s.route].reset(states[s.route].Defence, now)
		}
		if s.isKey() {
			p.backends[s.route].add(s, now)
		}
		if s.curb != nil && s.curb.Cause != Malformed {
			p.backends[s.route].curbed = true
		}
	}
	maps.DeleteFunc(p.backends, func(route string, _ *backend) bool { _, seen := states[route]; return !seen })

	explained := map[*source]bool{}
	for _, s := range active {
		if change := p.judge(s, in.Policy, states[s.route], explained[s], now); change != nil {
			changes = append(changes, *change)
			if change.News {
				p.backends[s.route].curbed = true
				s.excuseParents()
			}
		}
		// Calls that pass because a curb is not enforced must not be held against the key or group again.
		explained[s.parent] = explained[s.parent] || explained[s] || (s.curb != nil && !s.curb.Enforced)
		s.learn(now)
	}
	return changes
}

// excuseParents keeps a key and its group from being blamed for, or learning from, what one source did.
func (s *source) excuseParents() {
	for parent := s.parent; parent != nil; parent = parent.parent {
		parent.pulse = pulse{}
	}
}

func (p *Profiles) countRunning(fleet activity.Fleet, now time.Time) {
	for s := range p.active {
		s.running, s.oldest = 0, 0
		if s.curb == nil && now.Sub(s.seen) > activeFor {
			delete(p.active, s)
		}
	}
	for _, b := range fleet {
		for i := range b.Calls {
			if t := &b.Calls[i]; t.Running > 0 {
				for _, s := range p.sourcesOf(t) {
					s.running, s.oldest = s.running+t.Running, max(s.oldest, t.Oldest)
				}
			}
		}
	}
}

func (p *Profiles) judge(s *source, rules *policy.Policy, state RouteState, explained bool, now time.Time) *Change {
	key, plan := s, rules.Plan(s.plan)
	if s.Type != "" {
		key = s.parent
	} else if group, is := strings.CutPrefix(s.Owner, GroupPrefix); is {
		plan = rules.GroupPlan(group)
	}
	var before Curb
	if s.curb != nil {
		before = s.curb.Curb
	}
	b := p.backends[s.route]
	t := trial{source: s, usual: s.baseline(key, b, now), backend: b, pressed: b.pressed(key), now: now}
	if plan != nil {
		t.rules = plan.AnomalyRules()
	}
	if plan == nil || t.rules.Action == policy.Ignore || (state.Promo && before.Cause != Malformed) {
		s.curb = nil
	}
	if plan != nil && t.rules.Action != policy.Ignore {
		if cause, reason := t.detect(state.Promo); cause != "" && (!explained || s.curb != nil) {
			t.tighten(cause, reason)
		} else if s.curb != nil {
			t.ease()
		}
	}
	if s.curb == nil {
		if before.Cause == "" {
			return nil
		}
		return &Change{Curb: before, Route: s.route, Lifted: true}
	}
	s.curb.setLimits(&t)
	s.curb.Enforced = t.rules.Action == policy.Reduce && !state.Shadow
	if s.curb.Curb == before && before.Ends.Sub(now) > curbLife/2 {
		return nil
	}
	s.curb.Ends = now.Add(curbLife)
	return &Change{Curb: s.curb.Curb, Route: s.route, News: s.curb.Cause != before.Cause}
}

// baseline is the source's own if it has one. A new model borrows its key's, and a new key its route's.
func (s *source) baseline(key *source, b *backend, now time.Time) usual {
	switch {
	case s.curb != nil:
		return s.curb.usual
	case s.known():
		return s.own()
	case key.known():
		return key.own()
	case !key.isKey() || !b.shared(key, now):
		return usual{borrowed: true}
	case key.activeSeconds >= sketchedAfter:
		return key.own()
	}
	return b.typical()
}
