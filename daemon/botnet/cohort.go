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
	// So many firm suspects leave no doubt.
	plain = 60
	// surge is how many times its usual suspect rate a botnet sends.
	surge = 5
	// A program with so many clients in a usual minute is one of the site's own, such as its app.
	fleet = 25
)

// tally weighs the requests that look like a botnet's against those that are known not to be.
// The firm ones are those whose client has had its chance to fetch assets.
type tally struct{ suspect, firm, clean, all float32 }

func (t *tally) add(other tally) {
	*t = tally{max(t.suspect+other.suspect, 0), t.firm + other.firm, t.clean + other.clean, t.all + other.all}
}

func (t tally) times(factor float32) tally {
	return tally{t.suspect * factor, t.firm * factor, t.clean * factor, t.all * factor}
}

// crowd counts distinct clients roughly, up to about a hundred.
type crowd [2]uint64

func (c *crowd) add(hash uint32) { c[hash/64%2] |= 1 << (hash % 64) }

func (c crowd) with(other crowd) crowd { return crowd{c[0] | other[0], c[1] | other[1]} }

func (c crowd) size() int { return bits.OnesCount64(c[0]) + bits.OnesCount64(c[1]) }

// cohort is all the requests with one signature.
type cohort struct {
	// usual is per second, as is waiting, the minute before this one: an attack may have begun in its last moments.
	recent, minute, waiting, usual tally
	second                         int64
	// suspects are the clients of this ten seconds and of the last, and clients all those of this minute.
	suspects           [2]crowd
	clients            crowd
	inSecond, inLast   float32
	suspectSince, seen int64
	// calm counts the minutes that have been settled in a row, and crowded those with a fleet of clients.
	calm, crowded uint8
	// founder says that it was there as the daemon started, and has not been watched for long since.
	learned, native, founder bool
	rule                     *rule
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
	// Fewer clients will do if together they send as much as twenty that are fast.
	clients := c.suspects[0].with(c.suspects[1]).size()
	if c.recent.suspect < span*max(minRate, surge*c.usual.suspect) || (clients < minClients && (clients < minClients/3 || c.recent.firm < plain)) {
		return false
	}
	odds := float32(9)
	if c.usual.clean > 0 {
		odds = min(max(8*c.usual.suspect/c.usual.clean, 2), 50)
	}
	return c.recent.suspect >= odds*c.recent.clean
}

// convinced reports whether it has been suspicious for long enough.
func (c *cohort) convinced(k kind, millis int64) bool {
	wait := patience[k]
	if c.recent.firm >= max(plain, c.recent.suspect/3) {
		wait -= patience[block]
	}
	return millis-c.suspectSince >= wait && c.suspicious()
}

// undiminished reports whether the last second was like those before, as it is not once a narrower rule has taken hold.
func (c *cohort) undiminished() bool { return max(c.inLast, c.inSecond) >= 0.5*c.recent.suspect/span }

// settle makes the minute before last a part of what is usual.
func (c *cohort) settle(seconds float32, tainted bool) {
	if c.clients.size() < fleet {
		c.crowded = 0
	}
	if tainted || c.rule != nil || c.suspectSince != 0 {
		c.calm, c.crowded = 0, 0
	} else if c.calm, c.crowded = min(c.calm+1, 2), min(c.crowded+1, 3); c.calm == 2 {
		weight := float32(0.2)
		if !c.learned {
			weight = 1
		}
		c.usual = c.usual.times(1 - weight)
		c.usual.add(c.waiting.times(weight))
		c.native, c.founder = c.native || c.crowded == 3, c.founder && !c.learned
		c.learned = true
	}
	c.waiting, c.minute, c.clients = c.minute.times(1/seconds), tally{}, crowd{}
}
