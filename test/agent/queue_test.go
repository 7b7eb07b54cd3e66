package agent_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func working(account string) standin.Script {
	return standin.Script{Account: account, Delay: 20 * time.Millisecond}
}

// longestDelay outlasts the part of a wait that the score sets.
func (s *site) longestDelay() {
	time.Sleep(time.Second) // the queue runs on Nginx's own clock
}

func TestOnlySoManyRunAtATimeOverAllWorkersWhilePeoplePass(t *testing.T) {
	s := startWith(t, parse("agent: {concurrency: 3}"), rig.Conf{Workers: 4})
	c := s.crowd()
	c.occupy(3)
	for n := range 60 {
		c.add(1, call{From: address(n), Body: deep, Script: working("agents")})
	}
	s.awaitWaiting(60)
	assert.Equal(t, "pass", s.send(call{From: address(100), Body: `{"q": 1}`, Headers: browser}).Decision)
	assert.Zero(t, s.Upstream.Account("agents").Calls)

	s.Upstream.Release("busy")
	assert.Equal(t, map[int]int{200: 63}, c.statuses())
	assert.Equal(t, 3, s.Upstream.Account("agents").Peak)
}

func TestCallersTakeTurnsAndThoseWithPriorityGoFirst(t *testing.T) {
	s := start(t, parse("agent: {concurrency: 1}")+"plans: [{name: p}]")
	workflow, c := s.issue("nightly", "ai-workflow"), s.crowd()
	c.occupy(1)
	c.add(20, call{From: address(1), Body: deep, Script: working("hog")})
	s.awaitWaiting(20)
	c.add(3, call{From: address(2), Body: deep, Script: working("light")})
	c.add(2, call{From: address(3), Body: deep, Script: working("first"), Headers: headers{"X-AITF-Opt-In": "true"}})
	c.add(2, call{From: address(4), Body: deep, Script: working("first"), Secret: workflow.Secret})
	s.awaitWaiting(27)
	s.longestDelay()
	s.Upstream.Release("busy")

	require.Equal(t, map[int]int{200: 28}, c.statuses())
	order := slices.DeleteFunc(c.senders, func(sender string) bool { return sender == "busy" })
	assert.Equal(t, slices.Repeat([]string{"first"}, 4), order[:4])
	assert.NotContains(t, order[12:], "light", order)
}

func TestOneToolCallOfOneCallerRunsAlone(t *testing.T) {
	s := start(t, parse("agent: {concurrency: 20}"))
	c := s.crowd()
	tool := func(from int, id, account string) call {
		return call{From: address(from), Body: `{"tool_call_id": "` + id + `"}`, Script: standin.Script{Account: account, Gate: "tools"}}
	}
	long := strings.Repeat("x", 300)
	c.add(5, tool(1, long+"a", "same"))
	c.add(1, tool(1, long+"b", "other"))
	c.add(1, tool(2, long+"a", "other"))
	rig.Eventually(t, "one of each runs", func() bool { return s.Upstream.Waiting("tools") == 3 })
	s.longestDelay()
	s.awaitWaiting(4)
	s.Upstream.Release("tools")
	assert.Equal(t, map[int]int{200: 7}, c.statuses())
	assert.Equal(t, 1, s.Upstream.Account("same").Peak)
}

func TestADeepQueueDegradesHighScoresAndAFullOneRefusesItsHog(t *testing.T) {
	s := startWith(t, parse("agent: {concurrency: 1, degrade_past: 5, max_waiting: 10}"), rig.Conf{Workers: 1})
	assert.Equal(t, "queue", s.send(call{From: address(5), Body: runaway}).Decision)
	assert.Empty(t, s.Upstream.LastRequest("").Header.Get("X-Tideweir-Degrade"))
	c := s.crowd()
	c.occupy(1)
	c.add(10, call{From: address(1), Body: deep, Headers: browser})
	s.awaitWaiting(10)

	full := s.send(call{From: address(1), Body: deep})
	assert.Equal(t, http.StatusTooManyRequests, full.Status)
	assert.Equal(t, "5", full.Header.Get("Retry-After"))
	assert.Equal(t, "no-store", full.Header.Get("Cache-Control"))
	c.add(1, call{From: address(2), Body: runaway, Script: standin.Script{Account: "high"}})
	c.add(1, call{From: address(3), Body: deep, Script: standin.Script{Account: "low"}})
	s.awaitScored(4)
	s.Upstream.Release("busy")

	assert.Equal(t, map[int]int{200: 11, 429: 2}, c.statuses())
	assert.Equal(t, "1", s.Upstream.LastRequest("high").Header.Get("X-Tideweir-Degrade"))
	assert.Equal(t, 1, s.Upstream.Account("low").Calls)
	assert.Empty(t, s.Upstream.LastRequest("low").Header.Get("X-Tideweir-Degrade"))
	assert.Contains(t, string(s.Do(http.MethodGet, "/decisions?q="+full.Header.Get("X-Tideweir-Reference"), nil)), "had no room or no turn")
}

func TestNobodyWaitsPastTheLongestWait(t *testing.T) {
	s := start(t, parse("agent: {concurrency: 1, max_wait: 1200ms}"))
	c := s.crowd()
	c.occupy(1)
	late := s.send(call{Body: deep})
	assert.Equal(t, http.StatusTooManyRequests, late.Status)
	assert.GreaterOrEqual(t, late.WaitedMS, 1200)
	s.Upstream.Release("busy")
	assert.Equal(t, map[int]int{200: 1}, c.statuses())
}

func TestABurstOverTheFloodBucketQueuesAndEarnsNoBan(t *testing.T) {
	s := start(t, parse("limit: {rate: 40/s, burst: 2, fixed: true}, agent: {threshold: 1}")+"auto_ban: {sustain: 1s}")
	c := s.crowd()
	c.add(100, call{Body: "{}", Headers: browser})
	assert.Equal(t, map[int]int{200: 100}, c.statuses())
	last := c.answers[99]
	assert.Equal(t, "flood_limit", last.Reason)
	assert.Greater(t, last.WaitedMS, 1000)
	s.AwaitRequests(100)
	s.RunJobs()
	assert.Zero(t, rig.Call[api.List[verdict.Verdict]](s.Stack, http.MethodGet, "/bans", nil).Total)
}

func TestAClientThatHangsUpLeavesTheQueue(t *testing.T) {
	secure, files := rig.Address(rig.FreePort(t)), certificate(t)
	s := startWith(t, parse("agent: {concurrency: 1}"), rig.Conf{Files: files, Server: rig.UsualServer +
		"listen " + secure + " ssl; ssl_certificate FOLDER/cert.pem; ssl_certificate_key FOLDER/key.pem;"})
	c := s.crowd()
	c.occupy(1)
	h2c := &http.Transport{Protocols: &http.Protocols{}}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	defer h2c.CloseIdleConnections()
	var hangUps []func()
	for base, transport := range map[string]*http.Transport{
		s.node.URL: {}, s.node.HTTP2URL: h2c, "https://" + secure: {TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
	} {
		// Nginx reads a body with the header, in one more step, or bit by bit into a file.
		for _, size := range []int{0, 3000, 300_000} {
			request := s.request(call{Body: strings.Repeat(" ", size) + deep, Script: standin.Script{Account: "gone"}})
			request.URL.Scheme, request.URL.Host, _ = strings.Cut(base, "://")
			hangUps = append(hangUps, s.abandoned(&http.Client{Transport: transport}, request))
		}
	}
	s.awaitWaiting(9)
	for _, hangUp := range hangUps {
		hangUp()
	}
	s.awaitWaiting(0)
	s.Upstream.Release("busy")
	assert.Equal(t, http.StatusOK, s.send(call{Body: deep}).Status)
	assert.Equal(t, map[int]int{200: 1}, c.statuses())
	assert.Zero(t, s.Upstream.Account("gone").Calls)
	assert.EqualValues(t, 9, s.Metric("tideweir_agent_requests_total", `decision="left"`))
}

func TestAQueuedBodyIsNotHeldInLuaMemory(t *testing.T) {
	const memory = `location = /memory { content_by_lua_block { for _ = 1, 12 do collectgarbage() end ngx.print(math.floor(collectgarbage("count"))) } }`
	s := startWith(t, `{agent: {concurrency: 1}, plans: [{name: p}], routes: [
		{name: parse, prefix: /api/, guards: [agent]}, {name: chat, prefix: /v1/, guards: [llm, agent]}]}`, rig.Conf{Workers: 1, Server: rig.UsualServer + memory})
	key, c := s.issue("k", ""), s.crowd()
	body := func(n int) string {
		return fmt.Sprintf(`{"model": "m", "stream": true, "max_hops": 5, "messages": [{"role": "user", "content": "%d%s"}]}`, n, strings.Repeat("word ", 100_000))
	}
	paths := []string{"/api/parse", "/v1/chat/completions"}
	for n := range 22 {
		c.add(1, call{Path: paths[n%2], Secret: key.Secret, Body: body(n), Script: standin.Script{Gate: "busy"}})
	}
	rig.Eventually(t, "they wait", func() bool { return s.Upstream.Waiting("busy") == 2 && s.Metric("tideweir_queue_depth") == 20 })
	kilobytes, err := strconv.Atoi(s.node.Get("", "/memory").Body)
	require.NoError(t, err)
	assert.Less(t, kilobytes, 5000, "each route's ten bodies are 5,000 KB")
	s.Upstream.Release("busy")
	assert.Equal(t, map[int]int{200: 22}, c.statuses())
}

func TestAnLLMCallReservesNothingUntilItsTurn(t *testing.T) {
	s := start(t, debuggable+"routes: [{name: chat, prefix: /v1/, guards: [llm, agent], agent: {concurrency: 1}}]\nplans: [{name: p}]")
	key, c := s.issue("k", ""), s.crowd()
	chat := call{Path: "/v1/chat/completions", Secret: key.Secret, Script: standin.Script{Gate: "busy", Input: 10}}
	chat.Body = `{"model": "m", "mode": "auto_chain", "messages": [{"role": "user", "content": "Hi"}]}`
	c.add(4, chat)
	rig.Eventually(t, "one runs", func() bool { return s.Upstream.Waiting("busy") == 1 })
	s.awaitWaiting(3)
	assert.Equal(t, 1, rig.Call[api.KeyStanding](s.Stack, http.MethodGet, "/keys/"+key.ID, nil).Running)
	chat.Secret = "sk-made-up"
	assert.Equal(t, http.StatusUnauthorized, s.send(chat).Status, "a bad key does not queue")
	s.Upstream.Release("busy")
	assert.Equal(t, map[int]int{200: 4}, c.statuses())
	rig.Eventually(t, "all are charged", func() bool {
		return rig.Call[api.KeyUsage](s.Stack, http.MethodGet, "/keys/"+key.ID+"/usage", nil).InputTokens == 40
	})
}

func TestTheQueueOutlastsAReloadAndNeedsNeitherDaemonNorRedis(t *testing.T) {
	s := start(t, parse("agent: {concurrency: 2}"))
	c := s.crowd()
	c.occupy(2)
	c.add(10, call{Body: deep, Script: working("agents")})
	s.awaitWaiting(10)
	s.node.Reload()
	c.add(10, call{Body: deep, Script: working("agents")})
	s.awaitWaiting(20)
	s.node.Log.Expect("Redis does not answer|Connection reset by peer")
	s.StopDaemon()
	s.RedisProcess.Stop()
	s.longestDelay()
	assert.Zero(t, s.Upstream.Account("agents").Calls)
	s.Upstream.Release("busy")
	assert.Equal(t, map[int]int{200: 22}, c.statuses())
	assert.Equal(t, 2, s.Upstream.Account("agents").Peak)
}

func TestADeadWorkersSlotsComeFree(t *testing.T) {
	s := startWith(t, parse("agent: {concurrency: 1}"), rig.Conf{Workers: 1})
	s.node.Log.Expect("exited on signal 9")
	tool := call{Body: `{"tool_call_id": "c"}`, Script: standin.Script{Gate: "never"}}
	defer s.abandoned(&http.Client{}, s.request(tool))()
	rig.Eventually(t, "it runs", func() bool { return s.Upstream.Waiting("never") == 1 })
	worker, err := strconv.Atoi(s.node.Workers()[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(worker, syscall.SIGKILL))
	rig.Eventually(t, "it is gone", func() bool { return s.Upstream.Waiting("never") == 0 })
	s.node.Client.CloseIdleConnections()
	tool.Gate = ""
	assert.Equal(t, http.StatusOK, s.send(tool).Status)
}
