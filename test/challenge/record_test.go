package challenge_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	policies "github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/replay"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

func TestChallengesAreCountedAndASolvedOneIsAFalsePositive(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	s.Do(http.MethodPut, "/trial", rig.YAML(policy))
	s.Sync()
	person, script := newcomer().withPass(t, node, "/"), visitor{address: "203.0.113.66"}
	assert.Equal(t, 200, person.get(node, "/").Status)
	assert.Equal(t, statuses{403: 400}, script.statuses(node, "/", 400))
	s.AwaitRequests(403)

	assert.InDelta(t, 401, s.Metric("tideweir_requests_total", `action="challenge"`, `shadow="false"`), 0)
	assert.InDelta(t, 1, s.Metric("tideweir_requests_total", `action="solved"`), 0)
	why := rig.Call[control.Explanation](s, http.MethodGet, "/decisions?q="+script.address, nil)
	require.Len(t, why.Decisions, 1)
	assert.Equal(t, "challenge", why.Decisions[0].Action)
	assert.Contains(t, why.Decisions[0].Reason, "challenged as a client with no history")
	assert.Equal(t, stats.RefusalCount{Refusal: stats.Refusal{Client: script.address, Route: "shop", Action: "challenge"}, Requests: 400},
		rig.Call[api.List[stats.RefusalCount]](s, http.MethodGet, "/refusals", nil).Items[0])

	s.Advance(2 * time.Minute)
	arms := rig.Call[api.TrialResult](s, http.MethodGet, "/trial", nil).Arms
	assert.EqualValues(t, 1, arms[0].FalsePositives+arms[1].FalsePositives)
	assert.EqualValues(t, 401, arms[0].Refused+arms[1].Refused)
	report, _, err := s.Daemon.Control().Report(t.Context(), s.Now())
	require.NoError(t, err)
	assert.Contains(t, string(report), "<dd>1<small>of 2 clients limited")
	assert.Contains(t, string(report), `<td class="n">401<td class="n">1<`)
}

func TestShadowModeOnlyRecordsAChallenge(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	assert.Equal(t, 200, newcomer().get(node, "/beta/").Status)
	assert.Equal(t, 200, newcomer().get(node, rig.Answering("/beta/", "nonsense")).Status)
	s.AwaitRequests(2)
	assert.InDelta(t, 2, s.Metric("tideweir_requests_total", `action="challenge"`, `shadow="true"`), 0)
}

func TestReplayChallengesPagesShedsTheRestAndBansNobodyForIt(t *testing.T) {
	t.Parallel()
	p, err := policies.Parse([]byte(`{periods: [], auto_ban: {sustain: 3s}, routes: [
		{name: app, prefix: /m/, challenge: false, limit: {total: 10/s}}, {name: shop, limit: {total: 10/s}}]}`))
	require.NoError(t, err)
	fleet, err := replay.NewFleet(replay.Setup{Policy: p}, rig.Epoch)
	require.NoError(t, err)
	defer fleet.Close()

	kinds := [][2]string{{"GET", "/item"}, {"POST", "/item"}, {"GET", "/logo.PNG"}, {"GET", "/m/feed"}}
	actions := map[[2]string]map[string]bool{}
	for i := range 8000 {
		kind := kinds[i/100%len(kinds)]
		address := traffic.Address(i % 100)
		outcome, err := fleet.Serve(replay.Request{
			Time: rig.Epoch.Add(time.Duration(i) * 2500 * time.Microsecond), Address: address, Method: kind[0], Path: kind[1], Status: 503,
		})
		require.NoError(t, err)
		if actions[kind] == nil {
			actions[kind] = map[string]bool{}
		}
		actions[kind][outcome.Action()] = true
	}
	assert.Equal(t, map[string]bool{"allow": true, "challenge": true}, actions[kinds[0]])
	for _, kind := range kinds[1:] {
		assert.Equal(t, map[string]bool{"allow": true, "throttle": true}, actions[kind], kind)
	}
}
