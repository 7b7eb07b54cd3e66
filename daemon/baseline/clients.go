package baseline

import (
	"slices"
	"time"
)

// ClientWindow is the stretch over which one client's rate is measured: about a page view.
const ClientWindow = 10 * time.Second

const (
	maxTrackedClients = 2048
	recentWindows     = 8
	minClients        = 5
	// A client is ordinary up to ordinaryMultiple times the peak at this percentile.
	ordinaryPercentile = 98
	ordinaryMultiple   = 2
	// Among fewer clients the percentile says less about the tail, so the multiple doubles.
	fewClients = 100
	// A client that stands apart still counts if it is steady, as an office or an API client is: active for
	// five minutes of the slot, within the route's own rate, and seldom refused.
	steadyWindows     = 30
	steadyRefusalOdds = 10
	heavySeats        = 1024
)

// clientTable follows the clients of one route through one slot. When they are too many it keeps
// a share of them, chosen by hash. A quantile needs a fair sample, which the heaviest are not.
type clientTable struct {
	positions map[uint64]int32
	clients   []client
	halvings  uint8 // one client in 2^halvings is followed
	// heavy follows the busiest of the others, so that sampling cannot lose the one steady client.
	heavy *[heavySeats]seat
}

// seat is held by the client that sends most of the requests that hash to it, by Boyer and Moore's vote.
type seat struct {
	client
	votes uint32
}

type client struct {
	hash   uint64
	newest int32 // the latest window seen
	counts [recentWindows]uint32
	// The most requests in one window, and in two running. No stretch of time can hold more than
	// the second plus the first for each whole window inside it, which is a token bucket's rule.
	peak, burst              uint32
	served, refused, windows uint32
}

func (t *clientTable) add(id uint64, window int32, count uint32) {
	hash := scramble(id)
	if !t.follows(hash) {
		t.vote(hash, window, count)
		return
	}
	position, known := t.positions[hash]
	if !known {
		for len(t.clients) == maxTrackedClients {
			t.halve()
		}
		if !t.follows(hash) {
			return
		}
		if t.positions == nil {
			t.positions = map[uint64]int32{}
		}
		position = int32(len(t.clients))
		t.positions[hash] = position
		t.clients = append(t.clients, client{hash: hash, newest: window})
	}
	t.clients[position].add(window, count)
}

func (t *clientTable) seatOf(hash uint64) *seat { return &t.heavy[hash>>32%heavySeats] }

func (t *clientTable) vote(hash uint64, window int32, count uint32) {
	s := t.seatOf(hash)
	if s.hash != hash {
		if s.votes > count {
			s.votes -= count
			return
		}
		*s = seat{client: client{hash: hash, newest: window}}
	}
	s.votes += count
	s.add(window, count)
}

func (t *clientTable) refuse(id uint64, count uint32) {
	hash := scramble(id)
	if position, known := t.positions[hash]; known {
		t.clients[position].refused += count
	} else if t.heavy != nil && t.seatOf(hash).hash == hash {
		t.seatOf(hash).refused += count
	}
}

func (t *clientTable) follows(hash uint64) bool { return hash&(1<<t.halvings-1) == 0 }

func (t *clientTable) count() int { return len(t.clients) << t.halvings }

func (t *clientTable) halve() {
	if t.halvings++; t.heavy == nil {
		t.heavy = new([heavySeats]seat)
	}
	for _, c := range t.clients {
		if s := t.seatOf(c.hash); !t.follows(c.hash) && c.served > s.votes {
			*s = seat{c, c.served}
		}
	}
	t.clients = slices.DeleteFunc(t.clients, func(c client) bool { return !t.follows(c.hash) })
	clear(t.positions)
	for position := range t.clients {
		t.positions[t.clients[position].hash] = int32(position)
	}
}

// ordinaryPeak returns the highest rate and burst among the clients that do not stand apart, or are steady.
// The percentile never falls on the busiest client, so a flooder cannot vouch for itself.
func (t *clientTable) ordinaryPeak(ownRate float64) (rate, burst float64) {
	if len(t.clients) < minClients {
		return 0, 0
	}
	peaks := make([]uint32, len(t.clients))
	for i := range t.clients {
		peaks[i] = t.clients[i].peak
	}
	slices.Sort(peaks)
	fence := ordinaryMultiple * uint64(peaks[len(peaks)*ordinaryPercentile/100-1])
	if len(peaks) < fewClients {
		fence *= 2
	}
	take := func(c *client, sampled bool) {
		peak := float64(c.peak) / ClientWindow.Seconds()
		if sampled && uint64(c.peak) <= fence {
			rate, burst = max(rate, peak), max(burst, float64(c.burst))
		} else if c.steady(ownRate) {
			rate = max(rate, min(peak, ownRate))
		}
	}
	for i := range t.clients {
		take(&t.clients[i], true)
	}
	for i := 0; t.heavy != nil && i < heavySeats; i++ {
		take(&t.heavy[i].client, false)
	}
	return rate, burst
}

func (c *client) steady(ownRate float64) bool {
	return c.windows >= steadyWindows && c.refused <= c.served/steadyRefusalOdds &&
		float64(c.served) <= ownRate*float64(c.windows)*ClientWindow.Seconds()
}

func (c *client) add(window int32, count uint32) {
	if window <= c.newest-recentWindows {
		return
	}
	for stale := max(c.newest+1, window-recentWindows+1); stale <= window; stale++ {
		c.counts[stale%recentWindows] = 0
	}
	c.newest = max(c.newest, window)
	total := c.counts[window%recentWindows] + count
	if c.served += count; total == count {
		c.windows++
	}
	c.counts[window%recentWindows] = total
	c.peak = max(c.peak, total)
	c.burst = max(c.burst, total+max(c.countIn(window-1), c.countIn(window+1)))
}

func (c *client) countIn(window int32) uint32 {
	if window < 0 || window > c.newest || window <= c.newest-recentWindows {
		return 0
	}
	return c.counts[window%recentWindows]
}

// scramble is SplitMix64's finaliser. It lets callers name clients by raw address or by number.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
