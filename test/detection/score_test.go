package detection_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/test/detection"
	"github.com/tideweir/tideweir/test/traffic"
)

var onset = traffic.Day.Start()

func labelled(label traffic.Label, requests []traffic.Request) []traffic.Request {
	for i := range requests {
		if requests[i].Label = label; label == traffic.Attacker {
			requests[i].Attack = "flood"
		}
	}
	return requests
}

func TestAnAttackIsHeldOnlyAfterItsLastLeak(t *testing.T) {
	scene := traffic.Scene{Onset: onset, Requests: labelled(traffic.Attacker, traffic.Flood("203.0.113.1", "/", onset, 10*time.Second, 10))}
	stopped := make([]bool, 100)
	assert.Equal(t, detection.Defence{Tally: detection.Tally{Requests: 100}, First: detection.Never, Held: detection.Never}, detection.Defend(scene, "flood", stopped))

	for i := 15; i < 100; i++ {
		stopped[i] = i != 50 && i != 51 && i != 80
	}
	assert.Equal(t,
		detection.Defence{Tally: detection.Tally{Requests: 100, Stopped: 82}, First: 1500 * time.Millisecond, Held: 6 * time.Second},
		detection.Defend(scene, "flood", stopped))
}

func TestUsersCountFromTheOnset(t *testing.T) {
	scene := traffic.Scene{Onset: onset, Requests: labelled(traffic.Poller, traffic.Flood("203.0.113.1", "/", onset.Add(-2*time.Second), 4*time.Second, 1))}
	assert.Equal(t, detection.Disturbance{traffic.Poller: {Requests: 2, Stopped: 1}}, detection.Disturb(scene, []bool{true, true, true, false}))
}

func TestTheBestFixedLimitsAreAsTightAsEachRoutesUsersAllow(t *testing.T) {
	p, err := policy.Parse([]byte("routes: [{name: api, prefix: /api/}]"))
	require.NoError(t, err)
	scene := traffic.Scene{Onset: onset, Requests: traffic.Merge(
		labelled(traffic.APIClient, traffic.Flood("203.0.113.1", "/api/feed", onset, 10*time.Minute, 20)),
		labelled(traffic.Poller, traffic.Flood("203.0.113.2", "/", onset, 10*time.Minute, 1)),
		labelled(traffic.Attacker, traffic.Flood("203.0.113.3", "/", onset, 10*time.Minute, 10)))}
	buckets := detection.SortIntoBuckets(p, scene)
	limits := detection.BestFixedLimits([]detection.Buckets{buckets})
	assert.Zero(t, limits["api"])

	stopped := buckets.Stopped(limits)
	// The poller's own rate would stop 90%, and the users' allowance buys a little more.
	assert.InDelta(t, 0.91, detection.Defend(scene, "flood", stopped).Share(), 0.009)
	assert.LessOrEqual(t, detection.Disturb(scene, stopped).All().Share(), detection.MostDisturbed)
}
