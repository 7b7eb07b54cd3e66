// Package faults_test breaks each part of an installation under steady load, and then checks the ledger against the
// upstream's own count.
package faults_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	shopPolicy = `periods: []
posture: {enabled: false}
auto_ban: {enabled: false}
models: [{name: gpt-*, price: {input: 1, output: 2}}]
plans: [{name: roomy, concurrency: 500, tokens: {hour: 1000000000}}, {name: team, tokens: {day: 10000}}]
groups: [{name: team, plan: team}]
routes:
  - {name: chat, prefix: /v1/, guards: [llm], limit: {rate: 10000/s, burst: 10000, fixed: true}}
  - {name: tight, prefix: /tight, limit: {rate: 1/h, burst: 3, fixed: true}}
  - {name: tools, prefix: /tools, guards: [agent]}
  - {name: all, limit: {rate: 10000/s, burst: 10000, fixed: true}}
`
	visitor, mallory = "198.51.100.1", "203.0.113.9"

	llmKeys, metaKey = "tw:{llm}:", "tw:{ctl}:meta"

	// On a busy machine, any test can meet a short outage.
	redisAway = `Redis does not answer|Redis holds no Tideweir data|(recv|send)\(\) failed \((104|32)`

	showNotes = `location = /_notes { access_by_lua_block { ngx.print(ngx.shared.tideweir_state:get(ngx.var.args) or "") } }`
)

type statuses = map[int]int

// shop is an installation with a ban on mallory.
type shop struct {
	*rig.Stack
	nodes []*rig.Node
	t     *testing.T
}

// open starts a node for each conf.
func open(t *testing.T, confs ...rig.Conf) *shop {
	t.Helper()
	s := &shop{Stack: rig.Start(t, shopPolicy), t: t}
	s.DaemonLog.Expect(`pausing|a job failed|reading a feed failed`)
	s.Do(http.MethodPost, "/bans", rig.Object{"target": mallory})
	for _, conf := range confs {
		conf.Server += showNotes + rig.UsualServer
		node := s.Nginx(conf)
		node.Log.Expect(redisAway)
		s.nodes = append(s.nodes, node)
	}
	if count := fmt.Sprint(len(confs)); len(confs) > 1 {
		s.awaitNote("nodes", func(note string) bool { return note == count })
	}
	return s
}

func oneNode(t *testing.T) *shop  { return open(t, rig.Conf{}) }
func twoNodes(t *testing.T) *shop { return open(t, rig.Conf{}, rig.Conf{}) }

// awaitNote waits for what each node has noted in its shared memory.
func (s *shop) awaitNote(name string, holds func(note string) bool) {
	s.t.Helper()
	for _, node := range s.nodes {
		rig.Eventually(s.t, "the node has noted "+name, func() bool { return holds(node.Get("", "/_notes?"+name).Body) })
	}
}

// awaitKeyChanges waits until the nodes have heard of every change to a key.
func (s *shop) awaitKeyChanges() {
	s.t.Helper()
	last := s.Redis.XRevRangeN(s.t.Context(), llmKeys+"key-changes", "+", "-", 1).Val()[0].ID
	s.awaitNote("changes", func(note string) bool { return strings.HasSuffix(note, " "+last) })
}

func (s *shop) awaitLine(node *rig.Node, pattern string) {
	s.t.Helper()
	node.Log.Expect(pattern)
	rig.Eventually(s.t, "the log says "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(node.Log.String()) })
}

// issue makes a key from the fields of POST /keys, written without braces. Its plan is roomy unless they say.
func (s *shop) issue(fields string) control.Issued {
	s.t.Helper()
	body := rig.Object{"name": "someone", "plan": "roomy"}
	require.NoError(s.t, json.Unmarshal([]byte("{"+fields+"}"), &body))
	return rig.Call[control.Issued](s.Stack, http.MethodPost, "/keys", body)
}

// chat returns a call that the upstream counts under its key's id. It is a stream if the script has events, and
// its output is capped at what the script will produce, if anything.
func chat(node *rig.Node, key control.Issued, script standin.Script) *http.Request {
	body := rig.Object{"model": "gpt-4.1", "stream": script.Events > 0, "messages": []rig.Object{{"role": "user", "content": "Hi"}}}
	if script.Output > 0 {
		body["max_tokens"] = script.Output
	}
	text, _ := json.Marshal(body)
	request := node.Request(visitor, http.MethodPost, "/v1/chat/completions", string(text))
	request.Header.Set("Authorization", "Bearer "+key.Secret)
	script.Account = key.ID
	request.Header.Set(script.Header())
	return request
}

// send uses a new connection, which any worker may take. A reply that is cut off has status 0.
func send(node *rig.Node, request *http.Request) int {
	request.Close = true
	response, err := node.Client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0
	}
	return response.StatusCode
}

// hold opens a stream that stays open until the gate is released. finish releases it, and returns the rest.
func (s *shop) hold(node *rig.Node, key control.Issued, gate string) (finish func() string) {
	s.t.Helper()
	request := chat(node, key, standin.Script{Input: 700, Output: 70, Events: 2, StallAfter: 1, Gate: gate})
	request.Close = true
	response, err := node.Client.Do(request)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { response.Body.Close() })
	require.Equal(s.t, http.StatusOK, response.StatusCode)
	return func() string {
		s.Upstream.Release(gate)
		rest, _ := io.ReadAll(response.Body)
		return string(rest)
	}
}

func hasSpool(node *rig.Node) bool {
	_, err := os.Stat(filepath.Join(node.StateDir(), "settlements"))
	return err == nil
}

// awaitSettled waits until nothing is spooled, no call holds a lease or a slot, and the daemon answers.
func (s *shop) awaitSettled() {
	s.t.Helper()
	rig.Eventually(s.t, "every call is settled", func() bool {
		if slices.ContainsFunc(s.nodes, hasSpool) {
			return false
		}
		left, err := s.Redis.Exists(s.t.Context(), llmKeys+"calls", llmKeys+"leases", llmKeys+"slots").Result()
		_, unready := s.API.Do(s.t.Context(), http.MethodGet, "/policy", nil)
		return err == nil && left == 0 && unready == nil
	})
}

func (s *shop) ledger(key control.Issued) usage.Totals {
	s.t.Helper()
	return rig.Call[api.KeyUsage](s.Stack, http.MethodGet, "/keys/"+key.ID+"/usage", nil).Totals
}

// assertNothingReserved checks that a key's windows hold what its ledger does, and at most some requests more.
func (s *shop) assertNothingReserved(key control.Issued, extraRequests int64) {
	s.t.Helper()
	used := s.ledger(key)
	for _, w := range rig.Call[api.KeyStanding](s.Stack, http.MethodGet, "/keys/"+key.ID, nil).Windows {
		if w.Owner == key.ID {
			assert.Equal(s.t, []any{used.InputTokens + used.OutputTokens, used.Cost}, []any{w.Tokens, w.Spent}, w.Window)
			assert.True(s.t, w.Requests >= used.Requests && w.Requests <= used.Requests+extraRequests, "%d requests in the %s, %d in the ledger", w.Requests, w.Window, used.Requests)
		}
	}
}

// reconcile checks that each key has been charged what the upstream counted for it, to the token.
func (s *shop) reconcile(keys ...control.Issued) {
	s.t.Helper()
	for _, key := range keys {
		served := s.Upstream.Account(key.ID)
		s.awaitSettled()
		rig.Eventually(s.t, "the last call is in the ledger", func() bool { return s.ledger(key).Requests >= int64(served.Calls) })
		used := s.ledger(key)
		assert.Equal(s.t,
			[]int{served.Calls, served.Input, served.Output, 1000 * (served.Input + 2*served.Output), 0},
			[]int{int(used.Requests), int(used.InputTokens), int(used.OutputTokens), int(used.Cost), int(used.EstimatedInputTokens + used.EstimatedOutputTokens)},
			"calls, input, output, cost and estimated tokens")
		s.assertNothingReserved(key, 0)
	}
}
