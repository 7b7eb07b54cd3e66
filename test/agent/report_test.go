package agent_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/scale"
	"github.com/tideweir/tideweir/test/rig"
)

func (s *site) command(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(rig.Binary(s.t), args...)
	cmd.Env = append(os.Environ(), "TIDEWEIR_URL="+s.API.URL, "TIDEWEIR_TOKEN="+s.API.Token)
	output, err := cmd.CombinedOutput()
	require.NoError(s.t, err, "%s", output)
	return string(output)
}

func (s *site) alerts() []api.AlertState {
	return rig.Call[api.List[api.AlertState]](s.Stack, http.MethodGet, "/alerts", nil).Items
}

func TestAToolCallQueuedOverFifteenTimesRaisesAnAlertWithTheCallersReport(t *testing.T) {
	s := start(t, parse("")+"plans: [{name: p}]")
	key, c := s.issue("search-crawler-prod", ""), s.crowd()
	const body = `{"tool_call_id": "call_7", "recursion_depth": %d, "text": "a private matter"}`
	c.add(12, call{Secret: key.Secret, Body: fmt.Sprintf(body, 4)})
	c.add(3, call{Secret: key.Secret, Body: fmt.Sprintf(body, 5)})
	c.add(1, call{From: "2001:db8::1", Body: fmt.Sprintf(body, 1)})
	c.add(1, call{From: address(5), Body: "{}", Headers: browser})
	require.Equal(t, map[int]int{200: 17}, c.statuses())
	s.awaitScored(17)
	assert.Empty(t, s.alerts())

	s.send(call{Secret: key.Secret, Body: fmt.Sprintf(body, 4)})
	rig.Eventually(t, "there is an alert", func() bool { return len(s.alerts()) == 1 })
	raised := s.alerts()[0]
	assert.Equal(t, `key "search-crawler-prod" had tool_call_id "call_7" queued over 15 times in 10 minutes`, raised.Message)
	assert.Contains(t, raised.Report, "recursion_depth averages 4.2; cap it at 2")
	assert.Contains(t, raised.Report, "tool_call       1.00 |@")
	for _, entry := range s.Redis.XRange(t.Context(), "tw:activity", "-", "+").Val() {
		assert.NotContains(t, fmt.Sprint(entry), "private matter")
		assert.NotContains(t, fmt.Sprint(entry), key.Secret)
	}

	page := rig.Call[api.List[agent.CallerSummary]](s.Stack, http.MethodGet, "/agents/callers?route=parse&limit=2", nil)
	require.Equal(t, 3, page.Total)
	assert.Equal(t, []string{"search-crawler-prod", "2001:db8::/64"}, []string{page.Items[0].Name, page.Items[1].Caller})
	assert.EqualValues(t, 16, page.Items[0].Queued)
	var queued float64
	for _, point := range rig.Call[api.List[agent.RoutePoint]](s.Stack, http.MethodGet, "/agents/routes/parse/history", nil).Items {
		queued += point.Queued
	}
	assert.Positive(t, queued)
	assert.Equal(t, http.StatusNotFound, s.Refused(http.MethodGet, "/agents/report?caller=192.0.2.200", nil).Status)

	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	assert.Equal(t, raised.Report, string(s.Do(http.MethodGet, "/agents/report.txt?caller="+key.ID, nil)), "it outlasts a restart")
	assert.Equal(t, raised.Report, s.command("agents", "report", "search-crawler-prod"))
	assert.Contains(t, s.command("agents", "report", "2001:db8::9"), "1 requests")
	assert.Contains(t, s.command("agents"), key.ID)
	assert.Contains(t, s.command("agents", "queues"), "0 of 2")
	assert.Contains(t, s.command("why", key.ID), "queued by the agent guard")
}

func TestNewNamesOfKeysMustFollowThePattern(t *testing.T) {
	t.Parallel()
	s := &site{Stack: rig.Start(t, "plans: [{name: p}]"), t: t}
	old := s.issue("ann", "")
	s.Apply("{plans: [{name: p}], key_name_pattern: team-project-env}")
	s.issue("search-crawler-prod", "")
	assert.Contains(t, s.Refused(http.MethodPost, "/keys", rig.Object{"name": "bob", "plan": "p"}).Error(), "team-project-env")
	assert.Contains(t, s.Refused(http.MethodPatch, "/keys/"+old.ID, rig.Object{"name": "anne"}).Error(), "team-project-env")
	s.Do(http.MethodPatch, "/keys/"+old.ID, rig.Object{"scope": "ai-workflow"})
}

func TestDemandReachesGaugesKEDAAndWebhooks(t *testing.T) {
	s := start(t, parse("agent: {concurrency: 3}, scale: {per_replica: 4, out_after: 1s, in_after: 1s}"))
	rig.Binary(t) // now, or the queued requests would time out while it is built
	notices := make(chan gjson.Result, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		notices <- gjson.GetBytes(body, "notices.0.alert")
	}))
	defer hook.Close()
	s.Do(http.MethodPost, "/alert-channels", rig.Object{"name": "scaler", "type": "webhook", "url": hook.URL, "kinds": []string{"scale_out", "scale_in"}})
	awaitNotice := func(kind string, capacity int64) {
		rig.Eventually(t, kind, func() bool {
			if len(notices) == 0 {
				return false
			}
			notice := <-notices
			assert.Equal(t, kind, notice.Get("kind").Str)
			return notice.Get("details.announced_capacity").Int() == capacity
		})
	}

	c := s.crowd()
	c.occupy(3)
	c.add(14, call{Body: deep})
	s.awaitWaiting(14)
	awaitNotice("scale_out", 5)
	assert.Equal(t, scale.Demand{Route: "parse", QueueDepth: 14, InFlight: 3, Desired: 5, Announced: 5}, rig.Call[scale.Demand](s.Stack, http.MethodGet, "/scale/parse", nil))
	// KEDA finds its value by a GJSON path, and wants a number.
	assert.Equal(t, "5", gjson.GetBytes(s.Do(http.MethodGet, "/scale/parse", nil), "desired_capacity").Raw)
	for gauge, value := range map[string]int{"queue_depth": 14, "calls_in_flight": 3, "desired_capacity": 5} {
		assert.EqualValues(t, value, s.Metric("tideweir_"+gauge, `route="parse"`), gauge)
	}
	assert.Regexp(t, `parse +14 +3 +5 +5`, s.command("scale"))

	s.Upstream.Release("busy")
	assert.Equal(t, map[int]int{200: 17}, c.statuses())
	awaitNotice("scale_in", 1)
	assert.Equal(t, http.StatusNotFound, s.Refused(http.MethodGet, "/scale/default", nil).Status)
}
