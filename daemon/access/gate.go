package access

import (
	"fmt"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
)

// allowance is so many wrong passwords at once, and then one more each interval.
type allowance struct {
	burst    int
	interval time.Duration
}

var (
	// One address gets less than a name does, and a name less than all, so that none alone uses up the next.
	perAddress   = allowance{10, time.Minute}
	perName      = allowance{30, 20 * time.Second}
	allStrangers = allowance{100, 500 * time.Millisecond}
	perRegular   = allowance{10, time.Minute}
)

// maxWaiting logins of each lane wait for their turn to hash; more are refused.
const maxWaiting = 16

// Attempt is one try at a password.
type Attempt struct {
	Name string
	From client.ID
	// Regular says that the browser has logged in as this user before. Regulars have an allowance and a
	// lane of their own, so that nothing that strangers do can lock them out.
	Regular bool
}

func (a Attempt) allowances() map[string]allowance {
	if a.Regular {
		return map[string]allowance{"regular " + a.Name: perRegular}
	}
	return map[string]allowance{"address " + a.From.String(): perAddress, "name " + a.Name: perName, "all": allStrangers}
}

// TooManyAttempts refuses an attempt without looking at its password.
type TooManyAttempts struct{ Wait time.Duration }

// Seconds returns the wait, rounded up.
func (e *TooManyAttempts) Seconds() int { return int(math.Ceil(e.Wait.Seconds())) }

func (e *TooManyAttempts) Error() string {
	return fmt.Sprintf("too many attempts; try again in %d s, or log in with the admin token", e.Seconds())
}

// Gate limits the guessing of passwords, and the memory and processor time that their hashes take:
// each of its two lanes hashes one at a time.
type Gate struct {
	lock sync.Mutex
	// restored is when each allowance will be whole again. allStrangers bounds their number.
	restored            map[string]time.Time
	strangers, regulars lane
}

type lane struct {
	turn    sync.Mutex
	waiting int
}

// NewGate returns a gate that has seen no attempt.
func NewGate() *Gate { return &Gate{restored: map[string]time.Time{}} }

// Try runs matches if the attempt is allowed. Only a wrong password counts against an allowance.
func (g *Gate) Try(a Attempt, now time.Time, matches func() bool) (right bool, err error) {
	lane := &g.strangers
	if a.Regular {
		lane = &g.regulars
	}
	if err := g.enter(a, lane, now); err != nil {
		return false, err
	}
	defer func() { g.leave(a, lane, right) }()
	lane.turn.Lock()
	defer lane.turn.Unlock()
	return matches(), nil
}

// enter charges the attempt beforehand, or many sent at once would all be tried.
func (g *Gate) enter(a Attempt, lane *lane, now time.Time) error {
	g.lock.Lock()
	defer g.lock.Unlock()
	var wait time.Duration
	if lane.waiting >= maxWaiting {
		wait = time.Second
	}
	for name, allowed := range a.allowances() {
		if restored, used := g.restored[name]; used {
			wait = max(wait, restored.Sub(now)-time.Duration(allowed.burst-1)*allowed.interval)
		}
	}
	if wait > 0 {
		return &TooManyAttempts{wait}
	}
	maps.DeleteFunc(g.restored, func(_ string, restored time.Time) bool { return !restored.After(now) })
	for name, allowed := range a.allowances() {
		from, used := g.restored[name]
		if !used {
			from = now
		}
		g.restored[name] = from.Add(allowed.interval)
	}
	lane.waiting++
	return nil
}

func (g *Gate) leave(a Attempt, lane *lane, refund bool) {
	g.lock.Lock()
	defer g.lock.Unlock()
	lane.waiting--
	for name, allowed := range a.allowances() {
		if restored, used := g.restored[name]; used && refund {
			g.restored[name] = restored.Add(-allowed.interval)
		}
	}
}
