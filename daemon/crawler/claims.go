package crawler

import (
	"net/netip"
	"sync"
	"time"
)

const (
	// retryAfter is short, because a look-up that timed out looks like one that failed.
	retryAfter    = 10 * time.Minute
	maxWaiting    = 1000
	maxRemembered = 100_000
)

// Claims queues the addresses that wait to be verified. Anyone can claim to be a crawler, so each address is
// asked about once in a while, and claims that do not fit are dropped; a real crawler makes its claim again.
type Claims struct {
	Waiting chan netip.Addr

	lock  sync.Mutex
	asked map[netip.Addr]time.Time
}

// NewClaims returns an empty queue.
func NewClaims() *Claims {
	return &Claims{Waiting: make(chan netip.Addr, maxWaiting), asked: map[netip.Addr]time.Time{}}
}

// Add never blocks.
func (c *Claims) Add(address netip.Addr, now time.Time) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if now.Sub(c.asked[address]) < retryAfter {
		return
	}
	select {
	case c.Waiting <- address:
		if len(c.asked) >= maxRemembered {
			clear(c.asked)
		}
		c.asked[address] = now
	default:
	}
}
