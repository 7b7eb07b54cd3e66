package faults_test

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const (
	callers     = 4
	pause       = 40 * time.Millisecond
	longestLoad = 3 * time.Minute
)

// A sender is one kind of client in the load.
type sender string

const (
	customer   sender = "a good key"
	exCustomer sender = "a revoked key"
	reader     sender = "a visitor"
	flooder    sender = "a banned client"
)

// load is steady traffic on every node: plain and streamed calls, pages, a banned client and a revoked key.
type load struct {
	*shop
	key  control.Issued
	stop func()

	lock    sync.Mutex
	seen    map[sender]statuses
	slowest time.Duration
}

// startLoad returns once every kind of client has been served for a while.
func (s *shop) startLoad() *load {
	s.t.Helper()
	l := &load{shop: s, key: s.issue(""), seen: map[sender]statuses{customer: {}, exCustomer: {}, reader: {}, flooder: {}}}
	revoked := s.issue("")
	for _, node := range s.nodes { // so that each has an allowance for it
		require.Equal(s.t, http.StatusOK, send(node, chat(node, revoked, standin.Script{Output: 1})))
	}
	s.Do(http.MethodDelete, "/keys/"+revoked.ID, nil)
	s.awaitKeyChanges()

	ctx, cancel := context.WithTimeout(s.t.Context(), longestLoad)
	var running sync.WaitGroup
	l.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(l.stop)
	repeat := func(who sender, next func(*rig.Node) *http.Request) {
		running.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				node, began := s.nodes[i%len(s.nodes)], time.Now()
				l.note(who, send(node, next(node)), time.Since(began))
				time.Sleep(pause)
			}
		})
	}
	for caller := range callers {
		random := rand.New(rand.NewPCG(1, uint64(caller)))
		repeat(customer, func(node *rig.Node) *http.Request {
			return chat(node, l.key, standin.Script{Input: 1 + random.IntN(900), Output: 30 + random.IntN(90), Events: caller % 2 * 4, Interval: 15 * time.Millisecond})
		})
	}
	repeat(exCustomer, func(node *rig.Node) *http.Request { return chat(node, revoked, standin.Script{Output: 1}) })
	repeat(reader, func(node *rig.Node) *http.Request { return node.Request(visitor, http.MethodGet, "/", "") })
	repeat(flooder, func(node *rig.Node) *http.Request { return node.Request(mallory, http.MethodGet, "/", "") })
	l.goesOn()
	return l
}

func (l *load) note(who sender, status int, took time.Duration) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.seen[who][status]++
	if who == customer {
		l.slowest = max(l.slowest, took)
	}
}

func (l *load) count(who sender, status int) int {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.seen[who][status]
}

func (l *load) await(who sender, status, more int) {
	l.t.Helper()
	want := l.count(who, status) + more
	rig.Eventually(l.t, string(who)+" gets "+http.StatusText(status), func() bool { return l.count(who, status) >= want })
}

// goesOn waits until more calls and pages have been served, and the banned client has been refused again.
func (l *load) goesOn() {
	l.t.Helper()
	l.await(customer, http.StatusOK, 40)
	l.await(reader, http.StatusOK, 2)
	l.await(flooder, http.StatusForbidden, 2)
}

// end stops the load once Redis is in use again, and checks every reply that it got. Any client may also have got
// the statuses given.
func (l *load) end(also ...int) {
	l.t.Helper()
	l.await(exCustomer, http.StatusUnauthorized, 8)
	l.goesOn()
	l.stop()
	for who, want := range map[sender][]int{customer: {200, 503}, exCustomer: {401, 503}, reader: {200}, flooder: {403}} {
		assert.Subset(l.t, append(want, also...), slices.Collect(maps.Keys(l.seen[who])), "%s got %v", who, l.seen[who])
	}
	l.t.Logf("%v; the slowest call took %s", l.seen, l.slowest.Round(time.Millisecond))
}

// endExactly is end for a fault that must cost the ledger nothing.
func (l *load) endExactly() {
	l.t.Helper()
	l.end()
	l.reconcile(l.key)
}
