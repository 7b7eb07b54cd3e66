package curb

import (
	"math"
	"time"
)

// pressureLasts bridges the gaps between one sign of pressure and the next.
const pressureLasts = 3 * time.Second

// crowd is some keys: their usual and their present calls a second, and their calls in flight.
type crowd struct{ keys, usual, present, running float64 }

func crowdOf(key *source, u usual, now time.Time) crowd {
	return crowd{1, u.calls, key.pulse.last(3, now, calls).sum / 3, float64(key.running)}
}

func (c crowd) plus(times float64, o crowd) crowd {
	return crowd{c.keys + times*o.keys, c.usual + times*o.usual, c.present + times*o.present, c.running + times*o.running}
}

// backend is how one route's keys fare together. Keys under a curb are left out.
type backend struct {
	// strained is set from outside: the route is in defence.
	strained bool
	// curbed says that some key is the known cause of whatever the others suffer.
	curbed bool
	// The sums are over the keys with a baseline; suffering holds those of them that stall or fail.
	sum       usual
	crowd     crowd
	members   map[*source]crowd
	suffering map[*source]time.Time
	// quick is when keys' calls last ran in their usual time, and calling when keys with some history last called.
	quick, calling latest
}

// latest holds the two keys with the latest of some moment, so that either can ask about the others.
type latest [2]struct {
	key *source
	at  time.Time
}

func (l *latest) add(key *source, at time.Time) {
	if at.After(l[1].at) {
		l[1].key, l[1].at = key, at
	}
	if l[1].at.After(l[0].at) {
		l[0], l[1] = l[1], l[0]
	}
}

func (l *latest) besides(key *source) time.Time {
	if l[0].key == key {
		return l[1].at
	}
	return l[0].at
}

func (b *backend) reset(strained bool, now time.Time) {
	*b = backend{strained: strained, suffering: b.suffering, members: map[*source]crowd{}}
	for s, at := range b.suffering {
		if now.Sub(at).Abs() > pressureLasts || s.curb != nil {
			delete(b.suffering, s)
		}
	}
}

func (b *backend) add(key *source, now time.Time) {
	if key.activeSeconds >= sketchedAfter {
		b.calling.add(key, key.seen)
	}
	if !key.known() || key.curb != nil {
		return
	}
	u := key.own()
	b.members[key] = crowdOf(key, u, now)
	b.crowd = b.crowd.plus(1, b.members[key])
	b.sum = usual{calls: b.sum.calls + u.calls, tokens: b.sum.tokens + u.tokens, seconds: b.sum.seconds + u.seconds, tail: b.sum.tail + u.tail}
	if key.stalled(u) || key.failing(now) {
		b.suffering[key] = now
	}
	b.quick.add(key, key.quickAt)
}

func (b *backend) others(key *source) crowd { return b.crowd.plus(-1, b.members[key]) }

// pressed reports whether at least half of the other keys suffer.
func (b *backend) pressed(key *source) bool {
	suffering := len(b.suffering)
	if _, itself := b.suffering[key]; itself {
		suffering--
	}
	return b.strained || (suffering > 0 && float64(2*suffering) >= b.others(key).keys)
}

// shared reports whether other keys use the route alongside one, and so stand to lose by what it does.
func (b *backend) shared(key *source, now time.Time) bool {
	at := b.calling.besides(key)
	return now.Sub(at) < pressureLasts && at.After(key.born.Add(beatLength))
}

// typical is what a new key is taken to be like.
func (b *backend) typical() usual {
	keys := max(b.crowd.keys, 1)
	return usual{calls: b.sum.calls / keys, tokens: b.sum.tokens / keys, seconds: b.sum.seconds / keys, tail: b.sum.tail / keys, borrowed: true}
}

// singlesOut reports whether a key's calls pile up by its own doing. When the backend is slow for all, no
// later call of another key ends in time, and each key holds a share of the calls like its share of the rate.
func (b *backend) singlesOut(key *source, u usual, now time.Time) bool {
	stuckSince := now.Add(-time.Duration(key.oldest * float64(time.Second)))
	if b.quick.besides(key).After(stuckSince.Add(beatLength)) {
		return true
	}
	own, others := crowdOf(key, u, now), b.others(key)
	if b.curbed || others.keys == 0 {
		return !b.curbed && key.running >= 2*stormCalls
	}
	all := others.plus(1, own)
	share := min(max(own.usual/all.usual, own.present/max(all.present, 1)), 1)
	return own.running-share*all.running >= 3*math.Sqrt(all.running*share*(1-share)+0.5)
}
