// Package llmwire_test checks what passes between a caller, the llm guard and the upstream, and what is charged.
package llmwire_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const (
	plans = `
allow: [127.0.0.1]
plans:
  - {name: roomy, requests: {day: 100000}, tokens: {day: 100000000}}
  - {name: tight, tokens: {day: 300}}
  - {name: images, tokens: {day: 50000}}
  - {name: listed, allowed_models: [cheap]}
  - {name: daily, requests: {day: 1}}
`
	usualRoutes = `routes: [{name: llm, prefix: /, guards: [llm]}]`
	guarded     = `include BUNDLE/llm.conf; include BUNDLE/llm-proxy.conf; `
	proxied     = guarded + `proxy_pass http://upstream;`

	chatPath   = "/v1/chat/completions"
	hi         = `"messages":[{"role":"user","content":"Hi"}]`
	plainChat  = `{"model":"cheap",` + hi + `,"max_tokens":400}`
	streamChat = `{"model":"cheap",` + hi + `,"stream":true}`
	geminiPath = "/v1beta/models/cheap"
	geminiBody = `{"contents":[{"parts":[{"text":"Hi"}]}]}`
	events     = "text/event-stream"

	// hiTokens is the estimate for hi, and word is one token to o200k and about one to the estimate.
	hiTokens = 9
	word     = " table"
)

type gateway struct {
	*rig.Stack
	node *rig.Node
}

// start guards every path unless conf has a server of its own.
func start(t *testing.T, routes string, conf rig.Conf) gateway {
	t.Helper()
	stack := rig.Start(t, plans+routes)
	conf.Server = cmp.Or(conf.Server, "location / { "+proxied+" }")
	return gateway{stack, stack.Nginx(conf)}
}

// each runs one subtest for each case, with a key of its own on a plan.
func each[T any](t *testing.T, g gateway, plan string, cases map[string]T, run func(*testing.T, caller, T)) {
	for name, item := range cases {
		t.Run(name, func(t *testing.T) { run(t, g.caller(t, plan), item) })
	}
}

// A caller has a key, and an account of the same id at the stand-in.
type caller struct {
	gateway
	t          *testing.T
	id, secret string
}

func (g gateway) caller(t *testing.T, plan string) caller {
	t.Helper()
	issued, err := remote.JSON[control.Issued](t.Context(), g.API, http.MethodPost, "/keys", rig.Object{"name": "caller", "plan": plan})
	require.NoError(t, err)
	return caller{g, t, issued.ID, issued.Secret}
}

func (c caller) script(script standin.Script) (name, value string) {
	script.Account = c.id
	return script.Header()
}

// replying returns a script for a reply that is sent in just these chunks.
func (c caller) replying(contentType string, chunks ...string) standin.Script {
	c.Upstream.Register(c.id, standin.Reply{ContentType: contentType, Chunks: chunks})
	return standin.Script{Reply: c.id}
}

func (c caller) request(method, path, body string, script standin.Script) *http.Request {
	request := c.node.Request("", method, path, body).WithContext(c.t.Context())
	request.Header.Set("Authorization", "Bearer "+c.secret)
	request.Header.Set(c.script(script))
	return request
}

func (c caller) post(path, body string, script standin.Script) rig.Reply {
	c.t.Helper()
	return c.send(c.request(http.MethodPost, path, body, script))
}

func (c caller) send(request *http.Request) rig.Reply {
	c.t.Helper()
	return c.sendWith(c.node.Client, request)
}

func (c caller) sendWith(client *http.Client, request *http.Request) rig.Reply {
	c.t.Helper()
	response, err := client.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return rig.Reply{Status: response.StatusCode, Header: response.Header, Body: string(body)}
}

// overHTTP2 sends a request with no Content-Length.
func (c caller) overHTTP2(request *http.Request) rig.Reply {
	c.t.Helper()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	request.URL.Host, request.ContentLength = strings.TrimPrefix(c.node.HTTP2URL, "http://"), -1
	return c.sendWith(&http.Client{Transport: transport}, request)
}

// readCut returns what came of a stream before the guard closed its connection.
func (c caller) readCut(path, body string, script standin.Script) string {
	c.t.Helper()
	text, err := io.ReadAll(c.open(path, body, script))
	require.ErrorIs(c.t, err, io.ErrUnexpectedEOF)
	return string(text)
}

// open returns a reply's body, to be read as it comes.
func (c caller) open(path, body string, script standin.Script) io.ReadCloser {
	c.t.Helper()
	response, err := c.node.Client.Do(c.request(http.MethodPost, path, body, script))
	require.NoError(c.t, err)
	c.t.Cleanup(func() { response.Body.Close() })
	require.Equal(c.t, http.StatusOK, response.StatusCode)
	return response.Body
}

func (c caller) received() standin.Request { return c.Upstream.LastRequest(c.id) }

// A charge is what the ledger holds for a key.
type charge struct {
	Input, Output, Cached, CacheWrite int64
	EstimatedInput, EstimatedOutput   int64
	Failed                            int64
}

// charged waits until exactly so many calls are settled.
func (c caller) charged(calls int64) charge {
	c.t.Helper()
	var totals usage.Totals
	rig.Eventually(c.t, fmt.Sprint(calls, " calls are settled"), func() bool {
		totals = get[api.KeyUsage](c, "/usage").Totals
		return totals.Requests >= calls
	})
	require.Equal(c.t, calls, totals.Requests)
	return charge{
		totals.InputTokens, totals.OutputTokens, totals.CachedInputTokens, totals.CacheWriteTokens,
		totals.EstimatedInputTokens, totals.EstimatedOutputTokens, totals.Failed,
	}
}

// requireNothingSpent looks at the windows, which a reservation changes at once.
func (c caller) requireNothingSpent() {
	c.t.Helper()
	standing := get[api.KeyStanding](c, "")
	require.Zero(c.t, standing.Running)
	for _, window := range standing.Windows {
		require.Zero(c.t, window.Requests+window.Tokens)
	}
	require.Zero(c.t, c.Upstream.Account(c.id).Calls)
}

func get[T any](c caller, suffix string) T {
	c.t.Helper()
	reply, err := remote.JSON[T](c.t.Context(), c.API, http.MethodGet, "/keys/"+c.id+suffix, nil)
	require.NoError(c.t, err)
	return reply
}

// estimateOf reads X-Tideweir-Estimate.
func estimateOf(t *testing.T, reply rig.Reply) (input, reserved int64) {
	t.Helper()
	require.Equal(t, http.StatusOK, reply.Status, reply.Body)
	_, err := fmt.Sscanf(reply.Header.Get("X-Tideweir-Estimate"), "input=%d, reserved=%d", &input, &reserved)
	require.NoError(t, err)
	return input, reserved
}

func quoted(text string) string {
	content, _ := json.Marshal(text)
	return string(content)
}

func chatSaying(content string) string {
	return `{"model":"cheap","max_tokens":10,"messages":[{"role":"user","content":` + content + `}]}`
}

func data(document string) string { return "data: " + document + "\n\n" }

func delta(text, usage string) string {
	return data(`{"id":"c1","choices":[{"index":0,"delta":{"content":` + quoted(text) + `}}],"usage":` + usage + `}`)
}

func counts(input, output int) string {
	return fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, input, output, input+output)
}

const done = "data: [DONE]\n\n"
