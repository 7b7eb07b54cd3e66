package profile

import (
	"math"
	"time"
)

// pressureLasts bridges the gaps between one sign of pressure and the next.
const pressureLasts = 3 * time.Second

// backend is how one route's keys fare together. Keys under a curb are left out.
type backend struct {
	// strained is set from outside: the route is in defence.
	strained bool
	// curbed says that some key is the known cause of whatever the others suffer.
	curbed bool
	// The sums are over the keys with a baseline; suffering holds those of them that stall or fail.
	sum       usual
	keys      int
	running   int
	suffering map[*source]time.Time
	// quick holds the two keys whose calls have most lately run in their usual time.
	quick [2]*source
}

func (b *backend) reset(strained bool, now time.Time) {
	*b = backend{strained: strained, suffering: b.suffering}
	for s, at := range b.suffering {
		if now.Sub(at).Abs() > pressureLasts || s.curb != nil {
			delete(b.suffering, s)
		}
	}
}

func (b *backend) add(key *source, now time.Time) {
	if !key.known() || key.curb != nil {
		return
	}
	u := key.own()
	b.keys, b.running = b.keys+1, b.running+key.running
	b.sum = usual{calls: b.sum.calls + u.calls, tokens: b.sum.tokens + u.tokens, seconds: b.sum.seconds + u.seconds, tail: b.sum.tail + u.tail}
	if key.stalled(u) || key.failing(now) {
		b.suffering[key] = now
	}
	if b.quick[0] == nil || key.quickAt.After(b.quick[0].quickAt) {
		b.quick = [2]*source{key, b.quick[0]}
	} else if b.quick[1] == nil || key.quickAt.After(b.quick[1].quickAt) {
		b.quick[1] = key
	}
}

// others returns how many keys there are besides one, their usual calls a second, and their calls in flight.
func (b *backend) others(key *source) (keys int, calls float64, running int) {
	if key.known() && key.curb == nil {
		return b.keys - 1, max(b.sum.calls-key.own().calls, 0), b.running - key.running
	}
	return b.keys, b.sum.calls, b.running
}

// pressed reports whether at least half of the other keys suffer.
func (b *backend) pressed(key *source) bool {
	suffering := len(b.suffering)
	if _, itself := b.suffering[key]; itself {
		suffering--
	}
	keys, _, _ := b.others(key)
	return b.strained || (suffering > 0 && 2*suffering >= keys)
}

// typical is what a new key is taken to be like.
func (b *backend) typical() usual {
	keys := float64(max(b.keys, 1))
	return usual{calls: b.sum.calls / keys, tokens: b.sum.tokens / keys, seconds: b.sum.seconds / keys, tail: b.sum.tail / keys, borrowed: true}
}

// singlesOut reports whether a key's calls pile up by its own doing. When the backend is slow for all, no
// later call of another key ends in time, and each key holds a share of the calls like its share of the rate.
func (b *backend) singlesOut(key *source, u usual, now time.Time) bool {
	stuckSince := now.Add(-time.Duration(key.oldest * float64(time.Second)))
	for _, other := range b.quick {
		if other != nil && other != key && other.quickAt.After(stuckSince.Add(beatLength)) {
			return true
		}
	}
	keys, calls, running := b.others(key)
	if b.curbed || keys == 0 {
		return !b.curbed && key.running >= 2*stormCalls
	}
	share, all := u.calls/(u.calls+calls), float64(key.running+running)
	return float64(key.running)-share*all >= 3*math.Sqrt(all*share*(1-share)+0.5)
}
