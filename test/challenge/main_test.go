// Package challenge_test checks the proof-of-work challenge through real Nginx, and in real Chromium.
package challenge_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const policy = `
periods: []
routes:
  - {name: app, prefix: /m/, challenge: false}
  - {name: beta, prefix: /beta/, mode: shadow}
  - {name: login, prefix: /login, limit: {rate: 1/h, burst: 2}}
  - {name: shop, limit: {rate: 1000/s, burst: 10000}}`

// A crowd would leave a token in the newcomers' bucket now and then; /crowd empties a route's for good.
const server = `
location = /crowd { content_by_lua_block {
  local route = require("tideweir.routes").match(require("tideweir.edge.state").snapshot.router, nil, "GET", ngx.var.args)
  ngx.shared.tideweir_counters:set(route.marks[0], 1e12)
} }
location /page/ {
  include BUNDLE/guard.conf;
  default_type text/html;
  content_by_lua_block { ngx.print("<link rel=icon href=data:,><main>Welcome</main>") }
}` + rig.UsualServer

type statuses = map[int]int

// defended starts a site that is in defence and has no room for newcomers.
func defended(t *testing.T, conf rig.Conf) (*rig.Stack, *rig.Node) {
	t.Helper()
	s := rig.Start(t, policy)
	defend(s)
	return s, crowdedNode(t, s, conf)
}

func defend(s *rig.Stack) {
	s.Do(http.MethodPut, "/posture", rig.Object{"level": "defence", "duration": "24h"})
	s.Sync()
}

func crowdedNode(t *testing.T, s *rig.Stack, conf rig.Conf) *rig.Node {
	t.Helper()
	conf.Server += server
	node := s.Nginx(conf)
	for _, path := range []string{"/", "/m/", "/beta/", "/login"} {
		require.Equal(t, http.StatusOK, node.Get("", "/crowd?"+path).Status)
	}
	return node
}

// visitor plays a browser.
type visitor struct{ address, agent, cookie string }

func newcomer() visitor { return visitor{address: "203.0.113.9", agent: "Mozilla/5.0"} }

func (v visitor) request(node *rig.Node, method, target string) *http.Request {
	request := node.Request(v.address, method, target, "")
	request.Header.Set("Accept", "text/html,*/*;q=0.8")
	request.Header.Set("User-Agent", v.agent)
	request.Header.Set("Cookie", v.cookie)
	return request
}

func (v visitor) get(node *rig.Node, target string) rig.Reply {
	return node.Send(v.request(node, http.MethodGet, target))
}

func (v visitor) statuses(node *rig.Node, target string, times int) statuses {
	got := statuses{}
	for range times {
		got[v.get(node, target).Status]++
	}
	return got
}

func ticketIn(t *testing.T, page rig.Reply) string {
	t.Helper()
	found := regexp.MustCompile(`data-ticket="([0-9a-f]{64})"`).FindStringSubmatch(page.Body)
	require.NotNil(t, found, "%d %s", page.Status, page.Body)
	return found[1]
}

// prove finds numbers whose hashes start with some zero bytes.
func prove(ticket string, count, zeroBytes int) (proof string) {
	const digits = "0123456789abcdef"
	message := []byte(ticket[24:] + "00000000")
	for n := 0; len(proof) < 8*count; n++ {
		for i := range 8 {
			message[47-i] = digits[n>>(4*i)&15]
		}
		if sum := sha256.Sum256(message); string(sum[:zeroBytes]) == "\x00\x00"[:zeroBytes] {
			proof += string(message[40:])
		}
	}
	return proof
}

// answer fetches a challenge and solves it.
func (v visitor) answer(t *testing.T, node *rig.Node, target string) string {
	t.Helper()
	ticket := ticketIn(t, v.get(node, target))
	return ticket + prove(ticket, 8, 2)
}

func answering(target, answer string) string {
	if strings.Contains(target, "?") {
		return fmt.Sprintf("%s&_tideweir=%s", target, answer)
	}
	return fmt.Sprintf("%s?_tideweir=%s", target, answer)
}

// withPass returns the visitor once it has solved a challenge.
func (v visitor) withPass(t *testing.T, node *rig.Node, target string) visitor {
	t.Helper()
	reply := v.get(node, answering(target, v.answer(t, node, target)))
	require.Equal(t, http.StatusSeeOther, reply.Status)
	v.cookie, _, _ = strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	return v
}
