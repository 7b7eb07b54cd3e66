package flood_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/test/rig"
)

const quickToBan = `
auto_ban: {sustain: 1s, duration: 10m, max_duration: 30m}
proxies: [192.0.2.1]
routes:
  - {name: trial, prefix: /trial, mode: shadow, limit: {rate: 1/h}}
  - {name: steady, prefix: /steady, limit: {rate: 20/s, burst: 1, fixed: true}}
  - {name: all, limit: {rate: 1/h}}`

func floodUntilBanned(t *testing.T, s *rig.Stack, node *rig.Node) {
	t.Helper()
	rig.Eventually(t, "the flooder is banned", func() bool { return node.Statuses(mallory, "/", 5)[403] > 0 })
	s.Sync()
}

func TestAFlooderIsBannedForTwiceAsLongEachTime(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, quickToBan)
	node, other := s.Nginx(rig.Conf{}), s.Nginx(rig.Conf{})

	for _, length := range []time.Duration{10 * time.Minute, 20 * time.Minute, 30 * time.Minute} {
		floodUntilBanned(t, s, node)
		ban := bans(s)[0]
		assert.True(t, ban.Automatic)
		assert.Equal(t, length, ban.Expires.Sub(ban.Created))
		assert.Equal(t, 403, other.Get(mallory, "/steady").Status, "another node and route")
		assert.Contains(t, why(s, mallory).Status, "kept above 3 times its limit")
		s.Advance(length + time.Second)
		assert.Equal(t, 200, other.Get(mallory, "/steady").Status)
	}
}

func TestLiftingABanClearsTheRecord(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, quickToBan)
	node := s.Nginx(rig.Conf{})
	floodUntilBanned(t, s, node)

	lift(s, bans(s)[0])
	assert.Equal(t, statuses{429: 3}, node.Statuses(mallory, "/", 3))
	node.Get(alice, "/steady")
	rig.Eventually(t, "those requests are counted", func() bool { return s.Metric("tideweir_requests_total", `route="steady"`) > 0 })
	assert.Empty(t, bans(s))

	floodUntilBanned(t, s, node)
	ban := bans(s)[0]
	assert.Equal(t, 10*time.Minute, ban.Expires.Sub(ban.Created))
}

func TestAShortBurstEarnsNoBan(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "auto_ban: {sustain: 30s}\n"+threeOnly)
	assert.Equal(t, statuses{200: 3, 429: 997}, s.Nginx(rig.Conf{}).Statuses(alice, "/", 1000))
	s.AwaitRequests(1000)
	assert.Empty(t, bans(s))
}

func TestASlightOvershootAndAProxysFloodEarnNoBan(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, quickToBan)
	node := s.Nginx(rig.Conf{})
	rounds := 0
	// Twice the limit at most, until there have been more refusals than a faster client is banned for.
	for refused := 0; refused < 70 && rounds < 200; rounds++ {
		refused += node.Statuses(alice, "/steady", 2)[429]
		require.Equal(t, statuses{200: 5}, node.Statuses("192.0.2.1", "/", 5))
		time.Sleep(50 * time.Millisecond)
	}
	s.AwaitRequests(7 * rounds)
	assert.Positive(t, s.Metric("tideweir_requests_total", `action="throttle"`))
	assert.Empty(t, bans(s))
}

func floodInShadow(t *testing.T, s *rig.Stack, node *rig.Node) {
	t.Helper()
	rig.Eventually(t, "a ban is recorded", func() bool {
		require.Equal(t, statuses{200: 5}, node.Statuses(mallory, "/trial", 5))
		return slices.ContainsFunc(why(s, mallory).Decisions, func(d decision.Decision) bool { return d.Action == "ban" && d.Shadow })
	})
}

func TestShadowModeOnlyRecordsABan(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, quickToBan)
	node := s.Nginx(rig.Conf{})
	floodInShadow(t, s, node)
	s.Sync()
	assert.Empty(t, bans(s))
	assert.Equal(t, 200, node.Get(mallory, "/").Status)
}

func TestFloodingAShadowRouteBuysNoImmunity(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, quickToBan)
	node := s.Nginx(rig.Conf{})
	floodInShadow(t, s, node)
	floodUntilBanned(t, s, node)
	assert.Equal(t, 200, node.Get(mallory, "/trial").Status, "the ban is only recorded there")
}
