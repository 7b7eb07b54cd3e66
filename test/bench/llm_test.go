package bench_test

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

//go:embed usual.lua
var usualDesign string

const (
	llmPolicy = `
routes: [{name: chat, prefix: /v1/, guards: [llm], limit: {rate: 100000/s}}]
plans: [{name: large, requests: {second: 100000}, tokens: {minute: 1e12, day: 1e13}, budget: {month: 9000000}, concurrency: 5000, anomaly: {action: alert}}]
models: [{name: "gpt-*", price: {input: 2, output: 8}}]`
	events = 500
)

var words = strings.Fields(`the of and to in is that for it as with was on be by at this have from or one had not but what all were when we
	there can an your which their said if do will each about how up out them then she many some so these would other into has more "quoted" line.`)

func chatRequest(size int, stream bool) string {
	random, messages := rand.New(rand.NewPCG(1, 2)), []rig.Object(nil)
	for turn := range 8 {
		var text strings.Builder
		for text.Len() < size/8 {
			text.WriteString(words[random.IntN(len(words))] + " ")
			if random.IntN(15) == 0 {
				text.WriteString("\n")
			}
		}
		messages = append(messages, rig.Object{"role": []string{"user", "assistant"}[turn%2], "content": text.String()})
	}
	body, _ := json.Marshal(rig.Object{"model": "gpt-4.1", "max_tokens": 1000, "stream": stream, "messages": messages})
	return string(body)
}

// lockstep sends each event only when the client has the one before, as a model's pace has it; in a rush
// they would reach Nginx many at a time.
type lockstep struct{ taken chan struct{} }

func (l lockstep) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const head = `{"id":"chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6PeG","object":"chat.completion.chunk","created":1804701600,"model":"gpt-4.1-2025-04-14","service_tier":"default","system_fingerprint":"fp_fc9f1d7035",`
	const usage = `"usage":{"prompt_tokens":1000,"completion_tokens":500,"total_tokens":1500,"prompt_tokens_details":{"cached_tokens":0}}}`
	_, _ = io.Copy(io.Discard, r.Body)
	if r.Header.Get("Accept") != "text/event-stream" {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `%s"choices":[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],%s`, head, strings.Repeat("word ", events), usage)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for i := range events {
		fmt.Fprintf(w, `data: %s"choices":[{"index":0,"delta":{"content":%q},"logprobs":null,"finish_reason":null}],"usage":null}`+"\n\n", head, " "+words[i*7%len(words)])
		_ = http.NewResponseController(w).Flush()
		<-l.taken
	}
	fmt.Fprintf(w, "data: %s\"choices\":[],%s\n\ndata: [DONE]\n\n", head, usage)
}

func (l lockstep) call(b *testing.B, node *rig.Node, secret, body string, stream bool) {
	request := node.Request("", http.MethodPost, "/v1/chat/completions", body)
	request.Header.Set("Authorization", "Bearer "+secret)
	if stream {
		request.Header.Set("Accept", "text/event-stream")
	}
	response, err := node.Client.Do(request)
	require.NoError(b, err)
	defer response.Body.Close()
	require.Equal(b, 200, response.StatusCode)
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), `"delta"`) {
			l.taken <- struct{}{}
		}
	}
}

func BenchmarkLLM(b *testing.B) {
	upstream := lockstep{make(chan struct{}, 1)}
	server := httptest.NewServer(upstream)
	defer server.Close()
	s := rig.Start(b, llmPolicy)
	key := rig.Call[control.Issued](s, http.MethodPost, "/keys", rig.Object{"name": "bench", "plan": "large"})
	model := fmt.Sprintf("upstream model { server %s; keepalive 8; }", server.Listener.Addr())
	location := func(handlers string) string {
		return "location /v1/ { include BUNDLE/llm-proxy.conf; proxy_pass http://model; " + handlers + " }"
	}
	confs := []rig.Conf{
		{Include: withoutTideweir, HTTP: model, Server: location(""), NoSync: true, Workers: 1},
		{
			Include: withoutTideweir + `lua_package_path "FOLDER/?.lua;BUNDLE/lua/?.lua;;"; init_by_lua_block { require("usual") }`,
			HTTP:    model, NoSync: true, Workers: 1, Files: map[string]string{"usual.lua": usualDesign},
			Server: location(`access_by_lua_block { require("usual").access() } body_filter_by_lua_block { require("usual").body_filter() }
				log_by_lua_block { require("usual").log() }`),
		},
		{HTTP: model, Server: location("include BUNDLE/llm.conf;"), Workers: 1},
	}

	rows := []string{"Call|Bare µs|Usual adds|We add|Ratio|Usual adds, instructions|We add|Ratio|Redis µs: usual|Ours"}
	for _, c := range []struct {
		name, body string
		calls      int
	}{
		{"4 KB, 500 events", chatRequest(4<<10, true), 40},
		{"400 KB, 500 events", chatRequest(400<<10, true), 40},
		{"4 KB, plain", chatRequest(4<<10, false), 500},
		{"400 KB, plain", chatRequest(400<<10, false), 60},
		{"400 KB of short tool calls, plain", toolChat(400 << 10), 30},
	} {
		stream := strings.Contains(c.body, `"stream":true`)
		call := func(node *rig.Node) { upstream.call(b, node, key.Secret, c.body, stream) }
		work := func(node *rig.Node) {
			for range c.calls {
				call(node)
			}
		}
		var counts, inRedis [3]float64
		var nodes [3]*rig.Node
		for i, conf := range confs {
			counts[i] = instructions(b, s, conf, c.calls, work)
			nodes[i] = s.Nginx(conf)
			inRedis[i] = microseconds(b, s.RedisProcess.PID(), c.calls, func() { work(nodes[i]) })
		}
		// Most of a call is system calls, whose cost drifts, so the set-ups take turns call by call.
		var bares, usuals, added []float64
		for range rounds {
			var spent [3]float64
			spend := func(sign float64) {
				for i, node := range nodes {
					spent[i] += sign * float64(cpuTime(b, node.Workers()[0]).Microseconds()) / float64(c.calls)
				}
			}
			spend(-1)
			for range c.calls {
				for _, i := range rand.Perm(len(nodes)) {
					call(nodes[i])
				}
			}
			spend(1)
			bares, usuals, added = append(bares, spent[0]), append(usuals, spent[1]-spent[0]), append(added, spent[2]-spent[0])
		}
		for _, node := range nodes {
			node.Stop()
		}
		bare, usual, ours := median(bares), median(usuals), median(added)
		rows = append(rows, fmt.Sprintf("%s|%.0f|%.0f|%.0f|%.2f|%.0f|%.0f|%.2f|%.0f|%.0f", c.name, bare, usual, ours, ours/usual,
			counts[1]-counts[0], counts[2]-counts[0], (counts[2]-counts[0])/(counts[1]-counts[0]), inRedis[1], inRedis[2]))
	}
	require.Zero(b, rig.Call[api.KeyUsage](s, http.MethodGet, "/keys/"+key.ID+"/usage", nil).EstimatedOutputTokens, "every call was metered")
	printTable("One LLM call: what Nginx adds to a bare proxy, and what Redis spends", rows...)
}

func BenchmarkOpenStreams(b *testing.B) {
	const streams = 2000
	s := rig.Start(b, llmPolicy)
	key := rig.Call[control.Issued](s, http.MethodPost, "/keys", rig.Object{"name": "bench", "plan": "large"})
	node := s.Nginx(rig.Conf{Workers: 1, Server: rig.UsualServer + `
		location = /memory { content_by_lua_block { collectgarbage() collectgarbage() ngx.print(collectgarbage("count")) } }`})
	kilobytes := func() float64 {
		used, err := strconv.ParseFloat(node.Get("", "/memory").Body, 64)
		require.NoError(b, err)
		return used
	}
	before, body := kilobytes(), chatRequest(64<<10, true)
	defer s.Upstream.Release("open")
	for range streams {
		request := node.Request("", http.MethodPost, "/v1/chat/completions", body)
		request.Header.Set("Authorization", "Bearer "+key.Secret)
		request.Header.Set(standin.Script{Events: 60, Gate: "open", StallAfter: 50}.Header())
		response, err := node.Client.Do(request)
		require.NoError(b, err)
		defer response.Body.Close()
		require.Equal(b, 200, response.StatusCode)
	}
	rig.Eventually(b, "every stream is open", func() bool { return s.Upstream.Waiting("open") == streams })
	printTable("2,000 open streams, each with a 64 KB prompt", fmt.Sprintf("Lua memory for each|%.1f KB", (kilobytes()-before)/streams))
}
