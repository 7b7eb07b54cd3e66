package ladder_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/test/rig"
)

// guessing makes six failed logins worth some points, which puts a client on the rung of the test's choice.
func guessing(points string) string {
	return `
routes:
  - {name: login, prefix: /login, sensitive: true, limit: {rate: 100/s}, risk: {weights: {failed_logins: ` + points + `, sensitive: 0, challenges: 0}}}
  - {name: app, prefix: /m/, challenge: false}
  - {name: beta, prefix: /beta/, mode: shadow}
  - {name: slow, prefix: /slow, limit: {rate: 1/h, burst: 8}}
  - {name: exact, prefix: /exact, limit: {rate: 1/h, burst: 8, fixed: true}}
  - {name: hooks, prefix: /hooks, risk: {enabled: false}}`
}

// climb fails six logins at once, before the daemon can act on the first five.
func climb(t *testing.T, s *rig.Stack, node *rig.Node, v *visitor, rung string) {
	t.Helper()
	s.StopDaemon()
	v.guess(t, node, 6)
	require.NoError(t, s.StartDaemon())
	awaitRung(t, s, v.address, rung)
}

func TestAGuesserIsChallengedOnEveryNodeUntilItSolvesOrStops(t *testing.T) {
	t.Parallel()
	s, node := start(t, guessing("60"))
	other, v := s.Nginx(rig.Conf{Server: site}), browser(mallory)
	climb(t, s, node, v, "challenge")

	page := v.get(other, "/")
	assert.Equal(t, 403, page.Status)
	assert.Contains(t, page.Body, "data-ticket")
	assert.Equal(t, 429, script(mallory, curl).get(node, "/").Status, "it cannot solve a page")
	assert.Equal(t, 429, v.get(node, "/m/feed").Status)
	form := v.send(node, http.MethodPost, "/login")
	assert.Equal(t, 429, form.Status)
	assert.Contains(t, form.Body, "Your form was not sent")
	assert.Equal(t, 200, v.get(node, "/beta/").Status)
	assert.Equal(t, 200, v.get(node, "/hooks").Status)
	assert.Equal(t, 200, browser("203.0.113.10").get(node, "/").Status)

	rig.Eventually(t, "the reference is explained", func() bool {
		e := why(s, page.Header.Get("X-Tideweir-Reference"))
		return len(e.Decisions) > 0 && strings.Contains(e.Status, "rung challenge: risk 60: failed_logins 60 (6 of 6)")
	})
	riskiest := rig.Call[api.List[risk.Report]](s, http.MethodGet, "/clients", nil).Items[0]
	assert.Equal(t, []risk.Part{{Signal: "failed_logins", Points: 60, Detail: "6 of 6"}}, riskiest.Parts)

	s.StopDaemon()
	other.Stop()
	other.Start()
	s.Sync()
	assert.Equal(t, 403, v.get(other, "/").Status, "a node that has restarted")
	v.solve(t, s, other)
	assert.Equal(t, 200, v.get(node, "/").Status)
	s.Advance(4 * time.Minute)
	assert.Equal(t, 200, script(mallory, curl).get(node, "/").Status, "every rung expires")
}

func TestBucketsShrinkAsRiskRisesAndRecoverInSteps(t *testing.T) {
	t.Parallel()
	s, node := start(t, guessing("45"))
	v := script(mallory, curl)
	climb(t, s, node, v, "throttle")
	assert.Equal(t, statuses{200: 6, 429: 1}, v.statuses(node, "/slow", 7))
	assert.Equal(t, statuses{200: 8, 429: 1}, v.statuses(node, "/exact", 9))

	for _, rung := range []string{"observe", "allow"} {
		s.Advance(2 * time.Minute)
		v.get(node, "/login")
		awaitRung(t, s, mallory, rung)
	}
}

func TestTheCaptchaRungTakesNoProofOfWork(t *testing.T) {
	t.Parallel()
	s, node := start(t, guessing("75"))
	v := browser(mallory)
	climb(t, s, node, v, "captcha")
	v.solve(t, s, node)
	assert.Equal(t, 200, v.get(node, "/").Status, "the work will do while a node has no captchas")

	s.AddCaptchas()
	require.True(t, rig.IsCaptcha(v.get(node, "/")))
	v.solve(t, s, node)
	assert.Equal(t, 200, v.get(node, "/").Status)
	assert.Equal(t, statuses{200: 4, 429: 1}, v.statuses(node, "/slow", 5), "at half the limit")
}

func TestAClientThatKeepsAtTwiceItsLimitIsDegradedAndServedFromCache(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "periods: []\nroutes: [{name: all, limit: {rate: 5/s, burst: 1000}}]")
	node := s.Nginx(rig.Conf{
		HTTP: `proxy_cache_path FOLDER/cache keys_zone=degraded:1m;
map $tideweir_degrade $fresh { 1 0; default 1; }`,
		Server: site + `
location /cached { include BUNDLE/guard.conf; proxy_pass http://upstream; proxy_cache degraded; proxy_cache_valid 200 10m;
  proxy_cache_bypass $fresh; add_header X-Cache $upstream_cache_status; }`,
	})
	forged := script(office, curl).request(node, http.MethodGet, "/")
	forged.Header.Set("X-Tideweir-Degrade", "1")
	assert.Equal(t, "degrade= variable=", node.Send(forged).Body)

	v := script(mallory, curl)
	rig.Eventually(t, "its requests are marked", func() bool {
		time.Sleep(20 * time.Millisecond)
		return v.get(node, "/").Body == "degrade=1 variable=1"
	})
	s.Settle()
	for range 2 {
		assert.Equal(t, "BYPASS", script(office, curl).get(node, "/cached").Header.Get("X-Cache"))
	}
	assert.Equal(t, "HIT", v.get(node, "/cached").Header.Get("X-Cache"))
}

func TestInDefenceThoseUnderObservationAreShedFirst(t *testing.T) {
	t.Parallel()
	s, node := start(t, "risk: {cutoffs: {challenge: 101, captcha: 101, ban: 101}}\n"+guessing("35"))
	v := script(mallory, curl)
	climb(t, s, node, v, "observe")
	assert.Equal(t, 200, v.get(node, "/").Status)

	s.Do(http.MethodPut, "/posture", rig.Object{"level": "defence", "duration": "1h"})
	s.Sync()
	assert.Equal(t, 429, v.get(node, "/").Status)
	assert.Equal(t, 200, script(office, curl).get(node, "/").Status)
}

func TestARequestMayWaitBrieflyForItsToken(t *testing.T) {
	t.Parallel()
	s, node := start(t, "routes: [{name: all, limit: {rate: 1/s, burst: 1, delay: 2500ms, fixed: true}}]")
	replies, began := make(chan int), time.Now()
	for range 5 {
		go func() { replies <- node.Get(mallory, "/").Status }()
	}
	got := statuses{}
	for range 5 {
		got[<-replies]++
	}
	assert.Equal(t, statuses{200: 3, 429: 2}, got)
	assert.Greater(t, time.Since(began), 1900*time.Millisecond)
	s.AwaitRequests(5)
	assert.InDelta(t, 2, s.Metric("tideweir_requests_total", `action="delay"`), 0)
}

func TestWhatAShadowRouteSeesIsOnlyRecorded(t *testing.T) {
	t.Parallel()
	s, node := start(t, "routes: [{name: login, prefix: /login, sensitive: true, mode: shadow}]")
	v := browser(mallory)
	v.guess(t, node, 8)
	rig.Eventually(t, "a rung is recorded", func() bool {
		require.Equal(t, 401, v.send(node, http.MethodPost, "/login?status=401").Status)
		return s.Metric("tideweir_requests_total", `shadow="true"`) > 0
	})
	s.Settle()
	assert.Equal(t, statuses{200: 5}, v.statuses(node, "/", 5))
}

func TestARouteSaysWhatAFailedLoginIs(t *testing.T) {
	t.Parallel()
	s, node := start(t, "routes: [{name: login, prefix: /login, methods: [POST], sensitive: true, risk: {failed_login: [200]}}]")
	for range 5 {
		script(office, curl).send(node, http.MethodPost, "/login?status=302")
		script(mallory, curl).send(node, http.MethodPost, "/login")
	}
	awaitRung(t, s, mallory, "challenge")
	assert.Equal(t, "allow", why(s, office).Standing[0].Rung)
}

func TestAClientsHabitOutlivesARestartForThirtyDays(t *testing.T) {
	t.Parallel()
	s, node := start(t, "routes: [{name: login, prefix: /login, sensitive: true}]")
	logIn := func(client string, times int) {
		for range times {
			script(client, curl).send(node, http.MethodPost, "/login")
		}
	}
	logIn(mallory, 1)
	logIn(office, 1)
	s.AwaitRequests(2)
	s.Advance(2 * time.Minute)
	restart := func(after time.Duration) {
		s.StopDaemon()
		s.Advance(after)
		require.NoError(t, s.StartDaemon())
	}

	restart(29 * 24 * time.Hour)
	logIn(mallory, 20)
	awaitRung(t, s, mallory, "captcha")
	assert.Regexp(t, `habit 55 \(\d+ sensitive requests in a minute, against its usual 1\)`, why(s, mallory).Status)

	restart(2 * 24 * time.Hour)
	logIn(office, 20)
	s.AwaitRequests(20)
	assert.Equal(t, "allow", why(s, office).Standing[0].Rung)
}
