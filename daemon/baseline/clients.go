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
)

// clientTable follows the clients of one route through one slot. When they are too many it keeps
// a share of them, chosen by hash. A quantile needs a fair sample, which the heaviest are not.
type clientTable struct {
	positions map[uint64]int32
	clients   []client
	halvings  uint8 // one client in 2^halvings is followed
}

type client struct {
	hash   uint64
	newest int32 // the latest window seen
	counts [recentWindows]uint32
	// The most requests in one window, and in two running. No stretch of time can hold more than
	// the second plus the first for each whole window inside it, which is a token bucket's rule.
	peak, burst uint32
}

func (t *clientTable) add(id uint64, window int32, count uint32) {
	hash := scramble(id)
	if !t.follows(hash) {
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

func (t *clientTable) follows(hash uint64) bool { return hash&(1<<t.halvings-1) == 0 }

func (t *clientTable) count() int { return len(t.clients) << t.halvings }

func (t *clientTable) halve() {
	t.halvings++
	t.clients = slices.DeleteFunc(t.clients, func(c client) bool { return !t.follows(c.hash) })
	clear(t.positions)
	for position := range t.clients {
		t.positions[t.clients[position].hash] = int32(position)
	}
}

// ordinaryPeak returns the highest rate and burst among the clients that do not stand apart.
// The percentile never falls on the busiest client, so a flooder cannot vouch for itself.
func (t *clientTable) ordinaryPeak() (rate, burst float64) {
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
	for i := range t.clients {
		if c := &t.clients[i]; uint64(c.peak) <= fence {
			rate, burst = max(rate, float64(c.peak)/ClientWindow.Seconds()), max(burst, float64(c.burst))
		}
	}
	return rate, burst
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
