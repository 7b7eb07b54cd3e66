// Package flood_test checks limits and bans through real Nginx.
package flood_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	alice, bob, mallory = "198.51.100.1", "198.51.100.2", "203.0.113.9"

	// threeOnly gives each client three requests, and in the time of a test no more.
	threeOnly = `routes: [{name: all, limit: {rate: 1/h, burst: 3}}]`
)

type statuses = map[int]int

var strangers atomic.Int64

// stranger returns an address that no test has used.
func stranger() string {
	n := strangers.Add(1)
	return fmt.Sprintf("198.19.%d.%d", n/256%256, n%256)
}

// put adds to the list "bans" or "allows", and waits for the nodes.
func put(s *rig.Stack, list, target, duration string) verdict.Verdict {
	v := rig.Call[verdict.Verdict](s, http.MethodPost, "/"+list, api.NewVerdict{Target: target, Duration: duration, Reason: "a test"})
	s.Sync()
	return v
}

func lift(s *rig.Stack, v verdict.Verdict) {
	s.Do(http.MethodDelete, "/"+string(v.Kind)+"s/"+v.ID, nil)
	s.Sync()
}

func bans(s *rig.Stack) []verdict.Verdict {
	return rig.Call[api.List[verdict.Verdict]](s, http.MethodGet, "/bans", nil).Items
}

func why(s *rig.Stack, query string) control.Explanation {
	return rig.Call[control.Explanation](s, http.MethodGet, "/decisions?q="+query, nil)
}

func retryAfter(t *testing.T, reply rig.Reply) int {
	t.Helper()
	seconds, err := strconv.Atoi(reply.Header.Get("Retry-After"))
	require.NoError(t, err)
	return seconds
}

// inParallel runs send on several goroutines, each its own number of times, and counts the statuses.
func inParallel(senders, each int, send func(sender int) rig.Reply) statuses {
	counts := statuses{}
	var lock sync.Mutex
	var running sync.WaitGroup
	for sender := range senders {
		running.Go(func() {
			for range each {
				status := send(sender).Status
				lock.Lock()
				counts[status]++
				lock.Unlock()
			}
		})
	}
	running.Wait()
	return counts
}

// changesAt lets the clock run over an edge, and requires that probe changes its answer within half a second
// of it. Each probe is judged by when it ran, so a slow machine makes for fewer of them and not for wrong ones.
func changesAt(t *testing.T, s *rig.Stack, edge time.Time, before, after int, probe func() int) {
	t.Helper()
	const margin = 500 * time.Millisecond
	for lead, sawBefore := 1500*time.Millisecond, false; !sawBefore; lead *= 2 {
		// A node is only known to have followed a long jump.
		s.SetTime(edge.Add(-time.Minute))
		s.SetTime(edge.Add(-lead))
		for sawAfter := false; !sawAfter; time.Sleep(50 * time.Millisecond) {
			began := s.Now()
			got := probe()
			if s.Now().Before(edge.Add(-margin)) {
				sawBefore = true
				assert.Equal(t, before, got, "%s before %s", edge.Sub(began), edge)
			} else if sawAfter = began.After(edge.Add(margin)); sawAfter {
				assert.Equal(t, after, got, "%s after %s", began.Sub(edge), edge)
			}
		}
	}
}
