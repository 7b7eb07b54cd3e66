package bench_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// In each set-up Nginx reads the body and answers by itself. The last decodes the body too, and is the
// baseline for large ones.
const (
	readsBody   = "location / { include BUNDLE/guard.conf; content_by_lua_block { ngx.req.read_body() ngx.print('ok') } }"
	decodesBody = `location / { include BUNDLE/guard.conf; content_by_lua_block {
	  ngx.req.read_body()
	  local body = ngx.req.get_body_data()
	  if not body then
	    local file = io.open(ngx.req.get_body_file(), "rb")
	    local size = file:seek("end")
	    file:seek("set")
	    body = file:read(size)
	    file:close()
	  end
	  require("cjson").decode(body)
	  ngx.print('ok')
	} }`
	largeBodies = "client_max_body_size 16m;"
)

// records returns an order of about some size, made of many small objects.
func records(size int) string {
	var items []rig.Object
	for n := 0; n < size/100; n++ {
		items = append(items, rig.Object{"sku": fmt.Sprint("A-", n), "title": words[n%len(words)] + " " + words[n*7%len(words)], "quantity": n % 5, "price": 9.5, "tags": []string{"new", "gift"}, "wrap": n%2 == 0})
	}
	body, _ := json.Marshal(rig.Object{"customer": "Ann", "items": items})
	return string(body)
}

// naming gives each record two fields that the guard must read.
func naming(records string) string {
	return strings.NewReplacer(`"sku"`, `"id"`, `"title"`, `"source"`).Replace(records)
}

// toolChat returns a conversation of about some size, in which the guard must follow the nesting.
func toolChat(size int) string {
	var messages []rig.Object
	for n := range size / 500 {
		id := fmt.Sprint("call_", n)
		messages = append(messages,
			rig.Object{"role": "assistant", "tool_calls": []rig.Object{{"id": id, "function": rig.Object{"name": "find_order", "arguments": `{"customer": "Ann"}`}}}},
			rig.Object{"role": "tool", "tool_call_id": id, "content": records(200)})
	}
	body, _ := json.Marshal(rig.Object{"model": "gpt-4.1", "max_tokens": 1000, "messages": messages})
	return string(body)
}

// postAll sends a body from one browser after another, over one connection.
func postAll(b testing.TB, node *rig.Node, first, count int, body string) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(node.URL, "http://"))
	require.NoError(b, err)
	defer conn.Close()
	in, out := bufio.NewReader(conn), bufio.NewWriterSize(conn, 1<<16)
	for n := first; n < first+count; n++ {
		// Bodies differ, or LuaJIT would find each one already in memory.
		sent := fmt.Sprintf(`{"nonce":"%x",%s`, n, body[1:])
		fmt.Fprintf(out, "POST /api/parse HTTP/1.1\r\nHost: shop.example\r\n%s: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"+
			"User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0\r\nAccept: */*\r\nAccept-Language: en\r\n"+
			"Origin: https://shop.example\r\nSec-Fetch-Site: same-origin\r\nCookie: session=%032x\r\n\r\n%s", rig.ClientHeader, usualClient(n), len(sent), n%clients, sent)
		require.NoError(b, out.Flush())
		response, err := http.ReadResponse(in, nil)
		require.NoError(b, err)
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		require.Equal(b, http.StatusOK, response.StatusCode)
	}
}

func BenchmarkAgentCost(b *testing.B) {
	plain, guarding := rig.Start(b, "routes: [{name: parse, prefix: /api/}]"), rig.Start(b, "routes: [{name: parse, prefix: /api/, guards: [agent]}]")
	stacks := []*rig.Stack{plain, guarding, plain}
	var confs []rig.Conf
	var nodes []*rig.Node
	for i, server := range []string{readsBody, readsBody, decodesBody} {
		confs = append(confs, rig.Conf{HTTP: largeBodies, Server: server, Workers: 1})
		nodes = append(nodes, stacks[i].Nginx(confs[i]))
	}
	rows, sent := []string{"Body|Added µs|Bare decode, µs|Ratio|Added instructions|Ratio"}, 0
	for _, c := range []struct {
		name, body string
		count      int
	}{
		{"2 KB of records", records(2 << 10), 4000},
		{"  each with an id and a source", naming(records(2 << 10)), 4000},
		{"1 MB of text", chatRequest(1<<20, false), 20},
		{"1 MB of chat with tool calls", toolChat(1 << 20), 10},
		{"1 MB of records", records(1 << 20), 10},
		{"  each with an id and a source", naming(records(1 << 20)), 10},
	} {
		send := func(node *rig.Node) {
			postAll(b, node, sent, c.count, c.body)
			sent += c.count
		}
		var counts [3]float64
		var times [3][]float64
		for i := range nodes {
			counts[i] = instructions(b, stacks[i], confs[i], c.count, send)
			send(nodes[i])
		}
		for range rounds {
			for i, node := range nodes {
				times[i] = append(times[i], microseconds(b, node.Workers()[0], c.count, func() { send(node) }))
			}
		}
		added, decode := median(times[1])-median(times[0]), median(times[2])-median(times[0])
		rows = append(rows, fmt.Sprintf("%s|%.1f|%.1f|%.2f|%.0f|%.2f", c.name, added, decode, added/decode, counts[1]-counts[0], (counts[1]-counts[0])/(counts[2]-counts[0])))
	}
	printTable("What the agent guard adds to a request that the flood guard sees, timers included", rows...)
}

// LuaJIT gives up for good on a handler that it has often failed to compile, and all routes share the handlers.
func TestAgentRequestsLeaveTheHandlersCompiledForOtherRoutes(t *testing.T) {
	t.Parallel()
	const requests = 10_000
	node := rig.Start(t, "routes: [{name: parse, prefix: /api/, guards: [agent]}]").
		Nginx(rig.Conf{Server: guarded + interpreted + strings.Replace(readsBody, "/ {", "/api/ {", 1), Workers: 1})
	postAll(t, node, 0, requests, records(500))
	hammer(t, node, 0, 2*requests, usualClient, 200)
	node.Get("", "/count")
	hammer(t, node, 0, requests, usualClient, 200)
	bytecodes, err := strconv.Atoi(node.Get("", "/count").Body)
	require.NoError(t, err)
	require.Less(t, bytecodes/requests, 60)
}
