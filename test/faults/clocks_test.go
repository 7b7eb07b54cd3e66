package faults_test

import (
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// skewedNodes returns a node whose clock is 30 s fast, and one whose clock is 30 s slow.
func skewedNodes(t *testing.T) (s *shop, fast, slow *rig.Node) {
	t.Helper()
	library, _ := filepath.Glob("/usr/lib/*/faketime/libfaketime.so.1")
	require.NotEmpty(t, library, "apt-get install libfaketime")
	off := func(by string) rig.Conf {
		return rig.Conf{Workers: 1, Wrapper: []string{"env", "LD_PRELOAD=" + library[0], "FAKETIME=" + by, "FAKETIME_DONT_FAKE_MONOTONIC=1"}}
	}
	s = open(t, off("+30"), off("-30"))
	clock := func(node *rig.Node) time.Time {
		now, err := http.ParseTime(node.Get(visitor, "/").Header.Get("Date"))
		require.NoError(t, err)
		return now
	}
	fast, slow = s.nodes[0], s.nodes[1]
	require.Greater(t, -clock(slow).Sub(clock(fast)), 58*time.Second)
	return s, fast, slow
}

func TestNodesWhoseClocksDifferAgreeOnWhenABanAndADayEnd(t *testing.T) {
	t.Parallel()
	const client = "192.0.2.1"
	s, fast, slow := skewedNodes(t)
	key, midnight := s.issue(`"overrides": {"tokens": {"day": 250}}`), rig.Epoch.Add(6*time.Hour)
	s.Do(http.MethodPost, "/bans", rig.Object{"target": client, "duration": midnight.Sub(s.Now()).Round(time.Second).String()})
	answers := func() (got []int) {
		for _, node := range []*rig.Node{fast, slow} {
			got = append(got, node.Get(client, "/").Status, send(node, chat(node, key, hundred)))
		}
		return got
	}
	s.grant(key)
	s.StopDaemon()
	s.SetTime(midnight.Add(-25 * time.Second))
	assert.Equal(t, []int{403, 429, 403, 429}, answers())
	s.SetTime(midnight.Add(5 * time.Second))
	assert.Equal(t, []int{200, 200, 200, 200}, answers())
}

func TestNodesWhoseClocksDifferShareSlidingWindowsAndLeases(t *testing.T) {
	t.Parallel()
	s, fast, slow := skewedNodes(t)
	windowed, single := s.issue(`"overrides": {"requests": {"minute": 1}}`), s.issue(`"overrides": {"concurrency": 1}`)
	require.Equal(t, 200, send(slow, chat(slow, windowed, standin.Script{})))
	assert.Equal(t, 429, send(fast, chat(fast, windowed, standin.Script{})))

	finish := s.hold(slow, single, "open")
	assert.Equal(t, 429, send(fast, chat(fast, single, standin.Script{})))
	finish()
	s.reconcile(single)
}

func TestNodesWhoseClocksDifferGiveAClientOneLimit(t *testing.T) {
	t.Parallel()
	s, fast, slow := skewedNodes(t)
	// The bucket holds five seconds, so a pause of this test wastes none of its tokens.
	s.Apply(`{periods: [], auto_ban: {enabled: false}, routes: [{name: all, limit: {rate: 20/s, burst: 100, fixed: true}}]}`)
	s.AwaitFleet()
	var passed atomic.Int64
	var sending sync.WaitGroup
	began := time.Now()
	for sent := range 800 {
		time.Sleep(time.Until(began.Add(time.Duration(sent) * time.Second / 80)))
		sending.Go(func() {
			if []*rig.Node{fast, slow}[sent%2].Get("192.0.2.1", "/").Status == 200 {
				passed.Add(1)
			}
		})
	}
	limit := 100 + 20*time.Since(began).Seconds()
	sending.Wait()
	t.Logf("%d passed a limit of %.0f", passed.Load(), limit)
	assert.InEpsilon(t, limit, passed.Load(), 0.1)
}
