package tides_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

func TestShadowModeListsWhatItWouldHaveRefused(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `
routes:
  - {name: new, prefix: /new, mode: shadow, limit: {rate: 1/h, burst: 2}}
  - {name: old, prefix: /old, limit: {rate: 1/h, burst: 2}}`)
	node := s.Nginx(rig.Conf{})
	assert.Equal(t, statuses{200: 9}, node.Statuses("192.0.2.1", "/new", 9))
	assert.Equal(t, statuses{200: 4}, node.Statuses("2001:db8::1", "/new", 4))
	assert.Equal(t, statuses{200: 2, 429: 3}, node.Statuses("192.0.2.1", "/old", 5))
	s.AwaitRequests(18)

	assert.Equal(t, []stats.RefusalCount{
		{Refusal: stats.Refusal{Client: "192.0.2.1", Route: "new", Action: "throttle", Shadow: true}, Requests: 7},
		{Refusal: stats.Refusal{Client: "2001:db8::/64", Route: "new", Action: "throttle", Shadow: true}, Requests: 2},
	}, rig.Call[api.List[stats.RefusalCount]](s, http.MethodGet, "/refusals?shadow=true", nil).Items)
	assert.Regexp(t, `^CLIENT.*\n192.0.2.1 +old +throttle +3\n$`, run(t, s, "refusals").stdout)
}

const (
	loose  = "posture: {enabled: false}\nroutes: [{name: shop, limit: {rate: 1/h, burst: 50}}]"
	strict = "posture: {enabled: false}\nroutes: [{name: other, prefix: /other, limit: {rate: 1/h}}, {name: tighter, limit: {rate: 1/h, burst: 1}}]"
)

func TestATrialGivesAStableShareTheCandidateAndComparesTheArms(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, loose)
	first, second := s.Nginx(rig.Conf{}), s.Nginx(rig.Conf{})
	run(t, s, "trial", "start", file(t, strict), "--share", "25%")
	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	s.Sync()

	const clients = 200
	candidates := 0
	for n := range clients {
		client := traffic.Address(n).String()
		got := first.Statuses(client, "/", 2)
		assert.Equal(t, got, second.Statuses(client, "/other", 2), "one arm on every node")
		candidates += got[429]
		s.Do(http.MethodPost, "/signals", rig.Object{"conversions": 1 + 2*got[429], "client": client})
	}
	assert.InDelta(t, clients/4, candidates, 30)
	s.AwaitRequests(4 * clients)
	s.Advance(2 * time.Minute)

	limited, others := int64(candidates), int64(clients-candidates)
	assert.Equal(t, []api.ArmResult{
		{Arm: "current", Share: 0.75, Requests: 4 * others, Conversions: others},
		{Arm: "candidate", Share: 0.25, Requests: 4 * limited, Refused: 2 * limited, Limited: limited, FalsePositives: limited, Conversions: 3 * limited},
	}, rig.Call[api.TrialResult](s, http.MethodGet, "/trial", nil).Arms)
	assert.Equal(t, http.StatusConflict, s.Refused(http.MethodPut, "/trial", rig.YAML(loose)).Status)

	assert.Contains(t, run(t, s, "trial", "promote").stdout, "version 2")
	s.Sync()
	for n := range 20 {
		assert.Equal(t, statuses{200: 1, 429: 1}, first.Statuses(traffic.Address(clients+n).String(), "/", 2))
	}
	assert.Equal(t, http.StatusNotFound, s.Refused(http.MethodGet, "/trial", nil).Status)
}

func TestATrialCannotLiftAKeyCheckOrUndoALaterChange(t *testing.T) {
	t.Parallel()
	const guarded = "routes: [{name: chat, prefix: /ai/, guards: [llm]}, {name: shop, limit: {rate: 1/h, burst: 50}}]"
	s := rig.Start(t, guarded)
	node := s.Nginx(rig.Conf{})
	assert.Contains(t, s.Refused(http.MethodPut, "/trial", rig.YAML("routs: []")).Error(), "unknown field")
	s.Do(http.MethodPut, "/trial?share=0.999", rig.YAML(strict))
	s.Sync()
	for n := range 10 {
		assert.Equal(t, 401, node.Get(traffic.Address(n).String(), "/ai/models").Status)
	}

	s.Apply(guarded + "\nallow: [192.0.2.1]")
	assert.Equal(t, http.StatusConflict, s.Refused(http.MethodPost, "/trial/promote", nil).Status)
	run(t, s, "trial", "drop")
	s.Sync()
	assert.Equal(t, statuses{200: 5}, node.Statuses("192.0.2.9", "/", 5))
}

func TestTheWeeklyReportIsKeptOnCronAndDrawnOnDemand(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `routes: [{name: shop, limit: {rate: 2/h, burst: 4}}]`)
	node := s.Nginx(rig.Conf{})
	node.Statuses("192.0.2.1", "/", 6)
	s.AwaitRequests(6)
	s.Do(http.MethodPost, "/signals", rig.Object{"conversions": 1234})
	s.SetTime(night)
	node.Statuses("192.0.2.2", "/", 45)
	s.AwaitRequests(51)
	s.Advance(2 * time.Minute)
	assert.Empty(t, rig.Call[api.List[string]](s, http.MethodGet, "/reports", nil).Items)

	path := filepath.Join(t.TempDir(), "week.html")
	run(t, s, "report", "--out", path)
	onDemand, err := os.ReadFile(path)
	require.NoError(t, err)
	s.SetTime(today.Add(5*day + time.Hour))
	assert.Equal(t, "WEEK\n2027-03-08\n", run(t, s, "report", "list").stdout)

	for _, page := range []string{string(onDemand), run(t, s, "report", "--week", "2027-03-08").stdout} {
		assert.Contains(t, page, "<dt>Admitted</dt><dd>6<")
		assert.Contains(t, page, "<dt>Refused</dt><dd>45<")
		assert.Contains(t, page, "<dd>1<small>of 2 clients limited", "the one that gave up after two refusals")
		assert.Contains(t, page, "<dd>1,234<")
		assert.Regexp(t, `normal<th class="n">trough.*\n.*shop<td class="n">2/h<td class="n">1/h`, page)
		assert.Contains(t, page, `<td>192.0.2.2<td>shop<td>throttle<td class="n">43`)
		assert.Regexp(t, `class="above" d="M`, page)
		assert.NotRegexp(t, `(src|href)=|<script|NaN|ZgotmplZ`, page)
	}
}
