package botnet

import (
	"math"
	"math/bits"
)

const (
	// A cohort's recent counts stand for so many seconds.
	span = 5
	// The least that can be a botnet: suspect requests a second, and clients.
	minRate, minClients = 5, 20
	// surge is how many times its usual suspect rate a botnet sends.
	surge = 5
	// A program with so many clients in a usual minute is one of the site's own, such as its app.
	fleet = 10
)

// tally weighs the requests that look like a botnet's against those that are known not to be.
type tally struct{ suspect, clean, all float32 }

func (t *tally) add(other tally) {
	*t = tally{max(t.suspect+other.suspect, 0), t.clean + other.clean, t.all + other.all}
}

func (t tally) times(factor float32) tally {
	return tally{t.suspect * factor, t.clean * factor, t.all * factor}
}

// crowd counts distinct clients roughly, up to about a hundred.
type crowd [2]uint64

func (c *crowd) add(hash uint32) { c[hash/64%2] |= 1 << (hash % 64) }

func (c crowd) with(other crowd) crowd { return crowd{c[0] | other[0], c[1] | other[1]} }

func (c crowd) size() int { return bits.OnesCount64(c[0]) + bits.OnesCount64(c[1]) }

// cohort is all the requests with one signature.
type cohort struct {
	// usual is per second.
	recent, minute, usual tally
	second                int64
	// suspects are the clients of this ten seconds and of the last, and clients all those of this minute.
	suspects           [2]crowd
	clients            crowd
	inSecond, inLast   float32
	suspectSince, seen int64
	// learned says that usual holds something.
	learned, native bool
	rule            *rule
}

func fade(seconds int64, span float64) float32 {
	if age := float64(seconds) / span; age < 20 {
		return float32(math.Exp(-age))
	}
	return 0
}

func (c *cohort) advance(millis int64) {
	second := millis / 1000
	gap := second - c.second
	if gap <= 0 {
		return
	}
	c.recent, c.inLast, c.inSecond = c.recent.times(fade(gap, span)), c.inSecond, 0
	if gap > 1 {
		c.inLast = 0
	}
	for range min(second/10-c.second/10, 2) {
		c.suspects = [2]crowd{{}, c.suspects[0]}
	}
	if c.second, c.seen = second, millis; !c.suspicious() {
		c.suspectSince = 0
	}
}

func (c *cohort) add(t tally, clientHash uint32) {
	c.recent.add(t)
	c.minute.add(t)
	if c.clients.add(clientHash); t.suspect > 0 {
		c.suspects[0].add(clientHash)
		c.inSecond += t.suspect
	}
}

// suspicious reports whether the cohort has surged, from many clients, with far fewer real ones than usual.
func (c *cohort) suspicious() bool {
	if c.recent.suspect < span*max(minRate, surge*c.usual.suspect) || c.suspects[0].with(c.suspects[1]).size() < minClients {
		return false
	}
	odds := float32(9)
	if c.usual.clean > 0 {
		odds = min(max(8*c.usual.suspect/c.usual.clean, 2), 50)
	}
	return c.recent.suspect >= odds*c.recent.clean
}

// undiminished reports whether the last second was like those before, as it is not once a narrower rule has taken hold.
func (c *cohort) undiminished() bool { return c.inLast >= 0.5*c.recent.suspect/span }

// settle makes the last minute a part of what is usual.
func (c *cohort) settle(seconds float32, tainted bool) {
	if !tainted && c.rule == nil && c.suspectSince == 0 {
		weight := float32(0.2)
		if !c.learned {
			weight = 1
		}
		c.usual = c.usual.times(1 - weight)
		c.usual.add(c.minute.times(weight / seconds))
		c.learned, c.native = true, c.native || c.clients.size() >= fleet
	}
	c.minute, c.clients = tally{}, crowd{}
}
