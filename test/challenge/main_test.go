// Package challenge_test checks the proof of work and the captcha through real Nginx, and in real Chromium.
package challenge_test

import (
	"net/http"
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

// answer fetches a challenge and solves it.
func (v visitor) answer(t *testing.T, node *rig.Node, target string) string {
	t.Helper()
	return rig.SolveWork(t, v.get(node, target))
}

// withPass returns the visitor once it has solved a challenge.
func (v visitor) withPass(t *testing.T, node *rig.Node, target string) visitor {
	t.Helper()
	reply := v.get(node, rig.Answering(target, v.answer(t, node, target)))
	require.Equal(t, http.StatusSeeOther, reply.Status)
	v.cookie, _, _ = strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	return v
}
