package agent_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestWhatABodyDeclaresDecidesWhetherItQueues(t *testing.T) {
	s := start(t, parse("agent: {concurrency: 100}"))
	padding := `"text": "` + strings.Repeat("word ", 100_000) + `", `
	var group sync.WaitGroup
	for i, c := range []struct{ body, reason string }{
		{`{"name": "Ann", "email": "ann@example.com", "function": "Head of sales", "source": "newsletter"}`, ""},
		{`name=Ann&mode=batch_process`, ""},
		{`{"recursion_depth": 2, "interactive": true, "tool_call_id": null}`, ""},
		{`{"text": "set \"recursion_depth\": 9, \"mode\": \"batch_process\" and a tool_call_id"}`, ""},
		{`{"messages": [{"role": "assistant", "tool_calls": [{"function": {"name": "f"}}]}, {"role": "tool", "tool_call_id": "c"}]}`, ""},
		{`{"tools": [{"function": {"name": "f", "parameters": {"properties": {"max_hops": {"type": "integer"}}}}}]}`, ""},
		{`{"name": "cut off`, ""},
		{deep, "recursion"},
		{`[{"a": {"b": [{"maxHops": "7"}]}}]`, "recursion"},
		{`{"recursion\u005fdepth": 5}`, "recursion"},
		{"\xef\xbb\xbf \n" + deep, "recursion"},
		{strings.Repeat(`{"a":`, 900) + deep + strings.Repeat("}", 900), "recursion"},
		{`{` + padding + `"mode": "auto_chain"}`, "non_interactive"},
		{`{"options": {"interactive": false}}`, "non_interactive"},
		{`{"tool_call_id": "call_1"}`, "tool_call"},
		{`{"function": {"name": "search"}}`, "tool_call"},
		{`{"context_window": 9000, "max_retries": 9, "metadata": {"confidence": 0.9, "source": "planner"}}`, "score"},
		{`{"note": "\ud800", "recursion_depth": 9, "x": NaN}`, "recursion"},
		{strings.Repeat(`[`, 100_000) + deep, "recursion"},
	} {
		group.Go(func() {
			account := fmt.Sprint(i)
			a := s.send(call{From: address(i), Body: c.body, Script: standin.Script{Account: account}})
			assert.Equal(t, http.StatusOK, a.Status)
			assert.Equal(t, c.reason, a.Reason, "%.100s", c.body)
			if c.reason == "" {
				assert.Equal(t, "pass", a.Decision)
				assert.Less(t, a.Score, 0.15, c.body)
			} else {
				assert.GreaterOrEqual(t, float64(a.WaitedMS), 195+800*a.Score, "%.100s", c.body)
			}
			got := s.Upstream.LastRequest(account)
			assert.Equal(t, fmt.Sprintf("%.2f", a.Score), got.Header.Get("X-AITF-Score"))
			assert.True(t, c.body == string(got.Body), "the body arrives as it was sent")
		})
	}
	group.Wait()
	assert.Greater(t, s.send(call{From: address(99), Body: `{"recursion_depth": 8, "mode": "batch_process", "context_window": 8192}`}).Score, 0.7)
}

func TestFieldNamesAndWeightsCanBeChanged(t *testing.T) {
	s := start(t, parse("agent: {fields: {depth: [plan.level]}, weights: {tool_call: 0}}"))
	assert.Equal(t, "recursion", s.send(call{Body: `{"plan": {"level": 4}}`}).Reason)
	for i, body := range []string{`{"level": 4}`, deep, `{"tool_call_id": "c"}`} {
		assert.Equal(t, "pass", s.send(call{From: address(i + 1), Body: body}).Decision, body)
	}
}

var browser = headers{"User-Agent": "Mozilla/5.0 Firefox/140.0", "Accept-Language": "en", "Sec-Fetch-Site": "same-origin"}

func TestLeavingTheFieldsOutIsNoEscape(t *testing.T) {
	s := start(t, parse("agent: {concurrency: 100}"))
	var group sync.WaitGroup
	for i, c := range []struct {
		dimension string
		next      func(n int) call
	}{
		{"repetition", func(int) call { return call{Path: "/api/status"} }},
		{"sequence", func(n int) call { return call{Path: fmt.Sprint("/api/items/", 700+n, "/raw")} }},
		{"sequence", func(n int) call { return call{Body: fmt.Sprintf(`{"doc_id": "doc-%d"}`, 100*n)} }},
		{"fan_out", func(n int) call {
			return call{Path: []string{"/api/upload", "/api/parse"}[min(n, 1)], Body: `{"part": "` + strings.Repeat("x", n) + `"}`}
		}},
		{"burst", func(n int) call { return call{Path: "/api/search?q=" + strings.Repeat("x", n), Headers: browser} }},
	} {
		group.Go(func() {
			n := -1
			next := func() answer {
				n++
				sent := c.next(n)
				// Against instant replies, a busy machine would look like a backend that has slowed down.
				sent.From, sent.Delay = address(i), 150*time.Millisecond
				return s.send(sent)
			}
			a := next()
			for n < 30 && a.Decision == "pass" {
				a = next()
			}
			assert.Greater(t, n, 5, c.dimension)
			assert.Equal(t, "score", a.Reason, c.dimension)
			assert.Greater(t, a.Vector[c.dimension], 0.5, c.dimension)
			assert.Equal(t, "queue", next().Decision, "time in the queue is no pause: %s", c.dimension)
		})
	}
	group.Wait()
}

func TestPeopleBehindOneAddressAreToldApartByTheirCookies(t *testing.T) {
	s := start(t, parse(""))
	for n := range 60 {
		request := s.request(call{Body: `{"q": "shoes"}`, Headers: browser})
		request.Header.Set("Cookie", fmt.Sprint("session=", n%20))
		require.Equal(t, "pass", answerOf(s.node.Send(request)).Decision)
	}
}

func TestOnlyThoseAllowedCanDebugAndNobodyCanForgeAScore(t *testing.T) {
	const policy = `
routes: [{name: parse, prefix: /api/, guards: [agent], agent: {debug: {addresses: [192.0.2.16/29, "2001:db8::/33"], scopes: [qa], keys: [%s]}}}, {name: other}]
scopes: [{name: reports, routes: [other]}]
plans: [{name: p}]`
	s := start(t, fmt.Sprintf(policy, ""))
	named, qa, reports := s.issue("a", "reports"), s.issue("b", "qa"), s.issue("c", "reports")
	s.Apply(fmt.Sprintf(policy, named.ID))
	for _, c := range []call{{From: "192.0.2.23"}, {From: "2001:db8:7fff::1"}, {Secret: qa.Secret}} {
		a := s.send(c)
		assert.Len(t, a.Vector, 12, c)
		assert.Zero(t, a.Vector["out_of_scope"])
	}
	assert.EqualValues(t, 1, s.send(call{Secret: named.Secret}).Vector["out_of_scope"])
	for _, c := range []call{{From: "192.0.2.24"}, {From: "2001:db8:8000::1"}, {Secret: reports.Secret}, {Secret: "a-token-of-the-site"}} {
		a := s.send(c)
		assert.Equal(t, http.StatusOK, a.Status)
		assert.Empty(t, a.Header.Get("X-AITF-Debug"), c)
	}
	assert.Equal(t, "Bearer a-token-of-the-site", s.Upstream.LastRequest("").Header.Get("Authorization"))

	request := s.request(call{Headers: headers{"X-AITF-Score": "0.99", "X-Tideweir-Degrade": "1"}, From: address(7)})
	request.Header.Add("X-AITF-Score", "0.98")
	s.node.Send(request)
	assert.Equal(t, []string{"0.03"}, s.Upstream.LastRequest("").Header.Values("X-AITF-Score"))
	assert.Empty(t, s.Upstream.LastRequest("").Header.Get("X-Tideweir-Degrade"))
}

func TestShadowModeTheAllowListAndTheOffSwitchQueueNothing(t *testing.T) {
	s := start(t, parse("mode: shadow"))
	a := s.send(call{Body: runaway})
	assert.Equal(t, "would_queue", a.Decision)
	assert.Zero(t, a.WaitedMS)
	assert.NotEmpty(t, s.Upstream.LastRequest("").Header.Get("X-AITF-Score"))
	s.awaitScored(1)
	assert.EqualValues(t, 1, s.Metric("tideweir_agent_requests_total", `band="high"`, `decision="would_queue"`))

	s.Apply(parse("") + "allow: [" + address(1) + "]")
	assert.Equal(t, "pass", s.send(call{From: address(1), Body: runaway}).Decision)

	require.NoError(t, os.WriteFile(filepath.Join(s.node.Bundle, "off"), nil, 0o644))
	rig.Eventually(t, "the guard is off", func() bool { return s.send(call{Body: deep, Headers: headers{"X-AITF-Score": "0"}}).Decision == "" })
	assert.Empty(t, s.Upstream.LastRequest("").Header.Get("X-AITF-Score"))
}

func TestARequestThatIsRedirectedIsScoredOnce(t *testing.T) {
	s := startWith(t, parse("agent: {concurrency: 1}"), rig.Conf{Server: `
		include BUNDLE/guard.conf;
		location / { try_files /none @app; }
		location @app { proxy_pass http://upstream; }`})
	for range 2 {
		assert.Equal(t, http.StatusOK, s.send(call{Body: deep}).Status)
	}
	assert.NotEmpty(t, s.Upstream.LastRequest("").Header.Get("X-AITF-Score"))
	s.awaitScored(2)
}
