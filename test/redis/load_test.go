package redis_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const (
	rigPatience, pollInterval = 30 * time.Second, 50 * time.Millisecond
	callers, callLength       = 4, 30 * time.Millisecond
	longestLoad               = 2 * time.Minute
	visitor, outlaw           = "198.51.100.1", "198.51.100.66"
)

// load is steady traffic: callers with one key, each of which also fetches a page as a visitor and as a banned client.
type load struct {
	site            *site
	key             control.Issued
	served, refused atomic.Int64
	stop            func()
}

func (s *site) startLoad() *load {
	l := &load{site: s, key: s.issue()}
	s.banOutlaw()
	s.Sync()
	ctx, cancel := context.WithTimeout(context.Background(), longestLoad)
	var running sync.WaitGroup
	l.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(l.stop)
	for range callers {
		running.Go(func() {
			for ctx.Err() == nil && l.round() { //nolint:revive // the work is in the condition
			}
		})
	}
	l.flows()
	return l
}

func (l *load) round() bool {
	s := l.site
	status := s.call(l.key, standin.Script{Delay: callLength})
	if status == http.StatusOK {
		l.served.Add(1)
	} else {
		l.refused.Add(1)
		time.Sleep(callLength)
	}
	return assert.Contains(s.t, []int{http.StatusOK, http.StatusServiceUnavailable}, status) &&
		assert.Equal(s.t, http.StatusOK, s.node.Get(visitor, "/").Status) &&
		assert.Equal(s.t, http.StatusForbidden, s.node.Get(outlaw, "/").Status)
}

// flows waits until calls are reaching the ledger.
func (l *load) flows() {
	s := l.site
	s.t.Helper()
	goal := s.ledger(l.key).Requests + 10*callers
	rig.Eventually(s.t, "calls reach the ledger", func() bool {
		time.Sleep(pollInterval)
		return s.ledger(l.key).Requests >= goal
	})
}

// finish ends the load, and checks the ledger against the upstream's own count.
func (l *load) finish(mayLack int) {
	s := l.site
	s.t.Helper()
	l.flows()
	l.stop()
	assert.EqualValues(s.t, l.served.Load(), s.Upstream.Account(l.key.ID).Calls)
	lacks := s.awaitLedger(l.key, mayLack)
	s.t.Logf("%d calls were served and %d got 503; the ledger lacks %d", l.served.Load(), l.refused.Load(), lacks)
}

// goesOn waits until the callers have had some more answers, of any kind.
func (l *load) goesOn() {
	answered := func() int64 { return l.served.Load() + l.refused.Load() }
	goal := answered() + 20*callers
	rig.Eventually(l.site.t, "calls are answered", func() bool { return answered() >= goal })
}
