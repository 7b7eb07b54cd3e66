package daemons_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

func TestAStandbyServesTheWholeAPIWithItsOwnTokens(t *testing.T) {
	t.Parallel()
	s := open(t)
	standby, leaders := s.Peer(), s.API
	assert.Nil(t, standby.Control())
	assert.EqualValues(t, 1, s.Metric("tideweir_leader"))
	s.API = standby.Contact
	assert.Zero(t, s.Metric("tideweir_leader"))
	assert.NotZero(t, s.Metric("go_goroutines"))
	s.fill()
	s.assertFilled()
	assert.Contains(t, string(s.Do(http.MethodGet, "/audit?q=stuffing", nil)), `"by":"local"`)
	leads := map[string]bool{}
	for _, d := range rig.Call[api.List[api.Daemon]](s.Stack, http.MethodGet, "/daemons", nil).Items {
		leads[d.URL] = d.Leads
	}
	assert.Equal(t, map[string]bool{leaders.URL: true, standby.Contact.URL: false}, leads)

	standby.Stop()
	s.API.URL = leaders.URL
	assert.Equal(t, http.StatusUnauthorized, s.Refused(http.MethodGet, "/policy", nil).Status)
}

func TestAStandbyThatReachesItselfAtTheLeadersAddressSaysWhatToSet(t *testing.T) {
	t.Parallel()
	listen := rig.Address(rig.FreePort(t))
	s := rig.Start(t, "{}", func(_ *rig.Stack, settings *instance.Settings) { settings.AdvertiseURL = "http://" + listen })
	s.API = s.Peer(func(settings *instance.Settings) { settings.Listen = listen }).Contact
	assert.Contains(t, s.Refused(http.MethodGet, "/policy", nil).Error(), "advertise_url")
}

func TestADeposedLeaderCanWriteToNoPartOfTheData(t *testing.T) {
	t.Parallel()
	s, ctx := rig.Start(t, "{}"), t.Context()
	old, standby := s.Daemon.Control().Store, s.Peer()
	rig.Eventually(t, "the standby leads", func() bool {
		if leader, _ := old.Leader(ctx); leader != nil && leader.URL == s.API.URL {
			s.Redis.Del(ctx, "tw:{ctl}:daemon") // as if it had run out
		}
		return standby.Control() != nil
	})
	for part, err := range map[string]error{
		"bans":      old.PutVerdicts(ctx, verdict.New(verdict.Ban, netip.MustParsePrefix("192.0.2.0/24"), s.Now(), 0)),
		"quotas":    old.RefreshQuotas(ctx, standby.Control().Rules().Policy, s.Now()),
		"regulars":  old.PutRegulars(ctx, []byte("stale")),
		"decisions": old.PutDecisions(ctx, decision.Once(banned, "ban", "stale", s.Now())),
		"lease":     old.Renew(ctx),
	} {
		require.ErrorIs(t, err, store.ErrTermOver, part)
	}
	assert.Zero(t, s.Redis.Exists(ctx, "tw:{ctl}:verdicts", "tw:{why}:subjects").Val())
	rig.Eventually(t, "the old leader stands by", func() bool {
		_, err := s.API.Do(ctx, http.MethodGet, "/policy", nil)
		return err == nil && s.Daemon.Control() == nil
	})
}

func leads(daemon remote.Daemon) bool {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	list, _ := remote.JSON[api.List[api.Daemon]](ctx, daemon, http.MethodGet, "/daemons", nil)
	for _, d := range list.Items {
		if d.Leads {
			return d.URL == daemon.URL
		}
	}
	return false
}

func (s *shop) clients() map[string]risk.Report {
	found := map[string]risk.Report{}
	for _, report := range rig.Call[api.List[risk.Report]](s.Stack, http.MethodGet, "/clients?order=rate", nil).Items {
		found[report.Client] = report
	}
	return found
}

func TestAStandbyTakesOverFromAKilledLeaderKnowingItsClientsAndCountingNothingTwice(t *testing.T) {
	t.Parallel()
	s := &shop{Stack: rig.Start(t, "{}"), t: t}
	s.SetTime(time.Now())
	s.node = s.Nginx(rig.Conf{})
	s.StopDaemon()
	leader, standby := s.Serve(), s.Serve()
	s.API = leader.API
	s.Apply(shopPolicy)
	s.node.Statuses(visitor, "/", 20)
	s.AwaitRequests(20)
	rig.Eventually(t, "a flooder is banned", func() bool { return s.node.Get(banned, "/tight").Status == http.StatusForbidden })
	rig.Eventually(t, "a second flooder is banned", func() bool { return s.node.Get(allowed, "/tight").Status == http.StatusForbidden })
	s.Do(http.MethodDelete, "/bans/"+rig.Call[api.List[verdict.Verdict]](s.Stack, http.MethodGet, "/bans?q="+allowed, nil).Items[0].ID, nil)
	rig.Eventually(t, "the leader has read every event", func() bool {
		return s.Redis.XInfoStream(t.Context(), "tw:events").Val().LastGeneratedID == s.Redis.HGet(t.Context(), "tw:{seen}:cursors", "tw:events").Val()
	})
	before := s.clients()

	leader.Kill()
	s.API = standby.API
	assert.Equal(t, http.StatusServiceUnavailable, s.Refused(http.MethodGet, "/policy", nil).Status)
	assert.Equal(t, http.StatusForbidden, s.node.Get(banned, "/").Status)
	rig.Eventually(t, "the standby leads", func() bool { return leads(standby.API) })
	after := s.clients()
	require.Contains(t, after, visitor)
	assert.Equal(t, before[visitor].First, after[visitor].First)
	life := max(time.Since(after[visitor].First).Seconds(), 10)
	assert.InDelta(t, 20, float64(after[visitor].Profile.Rates[3])*life, 6, "requests in its profile")
	assert.Equal(t, "ban", after[banned].Rung)
	assert.Zero(t, after[allowed].Score, "an admin has let it go")
	rig.Eventually(t, "the new leader reads events", func() bool { return s.Metric("tideweir_requests_total") > 0 })
	assert.Zero(t, s.Metric("tideweir_requests_total", `action="allow"`))
}

func TestAFrozenLeaderThatWakesStandsBy(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "{}")
	s.StopDaemon()
	leader, standby := s.Serve(), s.Serve()
	leader.Log.Expect(`reading a feed failed|a job failed|pausing`) // its calls have timed out
	require.NoError(t, leader.Signal(syscall.SIGSTOP))
	rig.Eventually(t, "the standby leads", func() bool { return leads(standby.API) })
	s.API = standby.API
	s.Apply(shopPolicy)
	require.NoError(t, leader.Signal(syscall.SIGCONT))
	rig.Eventually(t, "the old leader stands by", func() bool { return strings.Contains(leader.Log.String(), "standing by") })
	s.API = leader.API
	assert.Equal(t, shopPolicy, string(s.Do(http.MethodGet, "/policy", nil)))
	assert.True(t, leads(standby.API), fmt.Sprint(leader.Log, standby.Log))
}

func TestSettlementsWaitInRedisOnlyUntilADaemonHasReadThem(t *testing.T) {
	t.Parallel()
	const calls = 60
	s := open(t)
	s.fill()
	s.Do(http.MethodPatch, "/keys/"+s.liveKey(), rig.Object{"overrides": rig.Object{"tokens": rig.Object{"day": 1e6}}})
	waiting := func() int64 { return s.Redis.XLen(t.Context(), "tw:{llm}:settlements").Val() }
	s.StopDaemon()
	for range calls {
		require.Equal(t, http.StatusOK, s.chat(liveSecret, 1, 1))
	}
	rig.Eventually(t, "all are settled", func() bool { return waiting() >= calls })
	require.NoError(t, s.StartDaemon())
	rig.Eventually(t, "most are dropped", func() bool { return waiting() < calls/2 })
	assert.EqualValues(t, calls+3, s.spent().Requests)
}
