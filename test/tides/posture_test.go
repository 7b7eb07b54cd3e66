package tides_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
	"github.com/tideweir/tideweir/test/traffic"
)

// The site expects 10 requests a second in all.
const smallShop = `
periods: []
routes:
  - {name: login, prefix: /login, sensitive: true, limit: {rate: 4/s, total: 10/s}}
  - {name: shop, limit: {rate: 20/s, burst: 100, total: 10/s, ceiling: 50/s}}`

const regular = "192.0.2.77"

func postures(s *rig.Stack) api.Postures {
	return rig.Call[api.Postures](s, http.MethodGet, "/posture", nil)
}

func level(s *rig.Stack) posture.Level { return postures(s).Routes[1].Level }

var visitors atomic.Int64

// surge has new clients send up to 400 requests a second, which the upstream answers as scripted, until the
// function that it returns is called.
func surge(t *testing.T, node *rig.Node, script standin.Script) (stop func()) {
	var stopped atomic.Bool
	var senders sync.WaitGroup
	deadline := time.Now().Add(time.Minute)
	for range 16 {
		senders.Go(func() {
			for ; !stopped.Load() && time.Now().Before(deadline); time.Sleep(40 * time.Millisecond) {
				request := node.Request(traffic.Address(int(visitors.Add(1))).String(), http.MethodGet, "/", "")
				request.Header.Set(script.Header())
				node.Send(request)
			}
		})
	}
	stop = func() {
		stopped.Store(true)
		senders.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// becomeRegular has a client use the site in calm times, long enough ago.
func becomeRegular(s *rig.Stack, node *rig.Node) {
	node.Get(regular, "/")
	s.AwaitRequests(1)
	for range 3 {
		s.Advance(31 * time.Second)
	}
}

// newcomers sends one request from each of some clients that the site has never seen.
func newcomers(node *rig.Node, clients int) statuses {
	got := statuses{}
	for range clients {
		got[node.Get(traffic.Address(int(visitors.Add(1))).String(), "/").Status]++
	}
	return got
}

func TestASurgeThatHurtsTheBackendShedsNewcomersAndKeepsRegulars(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]standin.Script{"errors": {Status: 503}, "slow replies": {Delay: 120 * time.Millisecond}, "risky clients": {Status: 404}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := smallShop
			if script.Delay > 0 {
				config += "\nposture: {latency: 100ms}"
			}
			s := rig.Start(t, config)
			node := s.Nginx(rig.Conf{})
			becomeRegular(s, node)

			began, stop := time.Now(), surge(t, node, script)
			rig.Eventually(t, "the route is in defence", func() bool { return level(s) == posture.Defence })
			t.Logf("in defence after %s: %s", time.Since(began), postures(s).Routes[1].Why)
			s.RunJobs() // the API shows a posture a moment before it is published
			s.Sync()
			assert.Equal(t, statuses{200: 20}, node.Statuses(regular, "/", 20))
			assert.Greater(t, newcomers(node, 60)[429], 30)
			assert.InDelta(t, 10, thresholdAt(t, s, "shop", s.Now()).ClientRate, 0.001, "half of 20/s")
			assert.Equal(t, "defence", rig.Call[api.List[api.AlertState]](s, http.MethodGet, "/alerts", nil).Items[0].Kind)

			stop()
			var seen []posture.Level
			for range 8 {
				s.Advance(16 * time.Second)
				if now := level(s); len(seen) == 0 || seen[len(seen)-1] != now {
					seen = append(seen, now)
				}
			}
			assert.Equal(t, []posture.Level{posture.Defence, posture.Alert, posture.Normal}, seen)
			assert.Equal(t, statuses{200: 15}, newcomers(node, 15))
			assert.False(t, rig.Call[api.List[api.AlertState]](s, http.MethodGet, "/alerts", nil).Items[0].Open)
		})
	}
}

func TestARushOnAHealthyBackendRaisesLimitsUpToTheCeiling(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, smallShop+"\nposture: {latency: 1m}")
	node := s.Nginx(rig.Conf{})
	surge(t, node, standin.Script{})
	rig.Eventually(t, "limits have risen", func() bool { return thresholdAt(t, s, "shop", s.Now()).ClientRate == 50 })
	s.Sync()

	assert.Equal(t, posture.Alert, level(s))
	assert.Contains(t, thresholdAt(t, s, "shop", s.Now()).Why, "a rush")
	assert.InDelta(t, 4, thresholdAt(t, s, "login", s.Now()).ClientRate, 0.001)
	assert.Equal(t, statuses{200: 240}, node.Statuses(regular, "/", 240), "the usual burst is 100")
	assert.Equal(t, statuses{200: 60}, newcomers(node, 60))
}

func TestASurgeThatAPromoAnnouncedIsNoAttack(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, smallShop+"\nposture: {latency: 1m}") // a stalled machine would look like a slow backend
	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": rig.Epoch, "end": rig.Epoch.Add(time.Hour), "multiplier": 50})
	surge(t, s.Nginx(rig.Conf{}), standin.Script{Status: 404})
	rig.Eventually(t, "the surge is seen", func() bool { return s.Metric("tideweir_requests_total") > 600 })
	assert.Greater(t, postures(s).Routes[1].Rate, 20.0)
	assert.Equal(t, posture.Normal, level(s))

	s.Do(http.MethodDelete, "/promos/sale", nil)
	rig.Eventually(t, "the same surge, unannounced, is one", func() bool { return level(s) == posture.Defence })
}

func TestOneFlooderPutsNobodyElseInDefence(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, smallShop+"\nposture: {latency: 1m}")
	node := s.Nginx(rig.Conf{})
	flood := play(node, traffic.Flood("203.0.113.9", "/", rig.Epoch, 3*time.Second, 300))
	s.AwaitRequests(len(flood))
	assert.Positive(t, count(flood)[429])
	assert.NotEqual(t, posture.Defence, level(s))
	assert.InDelta(t, 20, thresholdAt(t, s, "shop", s.Now()).ClientRate, 0.001, "nor is it a rush")
}

func TestPushedLoadMovesThePostureUntilItGoesStale(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, smallShop)
	push := func(signal rig.Object) bool {
		return rig.Call[api.SignalTaken](s, http.MethodPost, "/signals", signal).Stale
	}

	assert.True(t, push(rig.Object{"cpu": 0.99, "time": s.Now().Add(-time.Minute)}))
	assert.False(t, push(rig.Object{"cpu": 0.5, "memory": 0.5}))
	s.Advance(time.Second)
	assert.Equal(t, posture.Normal, postures(s).Site.Level)

	push(rig.Object{"source": "db", "db_connections": 0.9})
	s.Advance(time.Second)
	assert.Equal(t, posture.Alert, postures(s).Site.Level)

	push(rig.Object{"cpu": 0.99})
	s.Advance(time.Second)
	assert.Equal(t, posture.Defence, level(s))
	assert.Contains(t, postures(s).Routes[1].Why, "CPU at 99%")

	for range 4 {
		s.Advance(31 * time.Second)
	}
	assert.Equal(t, posture.Normal, postures(s).Site.Level)
	assert.Contains(t, s.Refused(http.MethodPost, "/signals", rig.Object{"cpu": 95}).Error(), "cpu")
	assert.Contains(t, s.Refused(http.MethodPost, "/signals", rig.Object{"cpu": 1, "route": "nope"}).Error(), "nope")
}

func TestAForcedPostureSurvivesARestartAndEndsWithoutTheDaemon(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, smallShop+"\nposture: {enabled: false}")
	node := s.Nginx(rig.Conf{})
	becomeRegular(s, node)
	assert.Contains(t, run(t, s, "posture", "force", "defence", "shop", "--duration", "10m", "--reason", "drill").stdout, "forced by admin (drill)")
	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	s.Sync()

	shed := traffic.Address(int(visitors.Add(1))).String()
	assert.Positive(t, node.Statuses(shed, "/", 45)[429], "within its own burst, but a newcomer")
	assert.Equal(t, statuses{200: 45}, node.Statuses(regular, "/", 45))
	assert.Equal(t, posture.Normal, postures(s).Routes[0].Level, "another route")
	rig.Eventually(t, "why tells of it", func() bool {
		decisions := rig.Call[control.Explanation](s, http.MethodGet, "/decisions?q="+shed, nil).Decisions
		return len(decisions) > 0 && assert.Contains(t, decisions[0].Reason, "no history")
	})

	run(t, s, "posture", "release", "shop")
	s.Sync()
	assert.Equal(t, statuses{200: 60}, newcomers(node, 60))

	run(t, s, "posture", "force", "defence", "--duration", "10m")
	s.Sync()
	s.StopDaemon()
	assert.Positive(t, newcomers(node, 60)[429])
	s.Advance(11 * time.Minute)
	assert.Equal(t, statuses{200: 60}, newcomers(node, 60))
}

func TestAnAutomaticDefenceLapsesWhenTheDaemonDies(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, smallShop)
	node := s.Nginx(rig.Conf{})
	s.Do(http.MethodPost, "/signals", rig.Object{"cpu": 1})
	s.Advance(time.Second)
	s.StopDaemon()
	assert.Positive(t, newcomers(node, 60)[429])
	s.Advance(61 * time.Second)
	assert.Equal(t, statuses{200: 60}, newcomers(node, 60))
}
