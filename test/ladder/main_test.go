// Package ladder_test checks risk scores, rungs, shared addresses and botnets through real Nginx.
package ladder_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	mallory, office = "203.0.113.9", "198.51.100.7"
	firefox         = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	curl            = "curl/8.5.0"
)

// site answers with the status and the Cache-Control that the query asks for, and shows what it was sent.
const site = rig.CaptchasLocation + `
location / {
  include BUNDLE/guard.conf;
  content_by_lua_block {
    ngx.status, ngx.header["Cache-Control"] = tonumber(ngx.var.arg_status) or 200, ngx.var.arg_cache
    ngx.header["Content-Type"] = "text/html"
    ngx.print("degrade=", ngx.var.http_x_tideweir_degrade or "", " variable=", ngx.var.tideweir_degrade)
  }
}`

type statuses = map[int]int

func start(t *testing.T, policy string) (*rig.Stack, *rig.Node) {
	t.Helper()
	s := rig.Start(t, "periods: []\n"+policy)
	return s, s.Nginx(rig.Conf{Server: site})
}

// visitor keeps cookies if it has a jar. It is not safe for concurrent use.
type visitor struct {
	address, agent string
	jar            map[string]string
	referer        string
}

func browser(address string) *visitor {
	return &visitor{address: address, agent: firefox, jar: map[string]string{}}
}

func script(address, agent string) *visitor { return &visitor{address: address, agent: agent} }

func (v *visitor) request(node *rig.Node, method, target string) *http.Request {
	request := node.Request(v.address, method, target, "")
	request.Header.Set("User-Agent", v.agent)
	if strings.HasPrefix(v.agent, "Mozilla/") {
		request.Header.Set("Accept", "text/html,*/*;q=0.8")
		request.Header.Set("Accept-Language", "en")
	}
	if v.referer != "" {
		request.Header.Set("Referer", v.referer)
	}
	for name, value := range v.jar {
		request.AddCookie(&http.Cookie{Name: name, Value: value})
	}
	return request
}

func (v *visitor) send(node *rig.Node, method, target string) rig.Reply {
	reply := node.Send(v.request(node, method, target))
	for _, cookie := range (&http.Response{Header: reply.Header}).Cookies() {
		if v.jar != nil {
			v.jar[cookie.Name] = cookie.Value
		}
	}
	return reply
}

func (v *visitor) get(node *rig.Node, target string) rig.Reply {
	return v.send(node, http.MethodGet, target)
}

func (v *visitor) statuses(node *rig.Node, target string, times int) statuses {
	got := statuses{}
	for range times {
		got[v.get(node, target).Status]++
	}
	return got
}

// open loads a page and an asset of it, and returns the page's status.
func (v *visitor) open(node *rig.Node, target string) int {
	status := v.get(node, target).Status
	if v.referer = "http://site.example" + target; status == http.StatusOK {
		v.get(node, "/site.css")
	}
	return status
}

func (v *visitor) guess(t *testing.T, node *rig.Node, times int) {
	t.Helper()
	for range times {
		require.Equal(t, http.StatusUnauthorized, v.send(node, http.MethodPost, "/login?status=401").Status)
	}
}

func (v *visitor) solve(t *testing.T, s *rig.Stack, node *rig.Node) {
	t.Helper()
	page := v.get(node, "/")
	answer := rig.SolveWork(t, page)
	if rig.IsCaptcha(page) {
		answer = s.SolveCaptcha(page)
	}
	require.Equal(t, http.StatusSeeOther, v.get(node, rig.Answering("/", answer)).Status)
}

func why(s *rig.Stack, query string) control.Explanation {
	return rig.Call[control.Explanation](s, http.MethodGet, "/decisions?q="+query, nil)
}

func bans(s *rig.Stack) []verdict.Verdict {
	return rig.Call[api.List[verdict.Verdict]](s, http.MethodGet, "/bans", nil).Items
}

// awaitRung waits until a client, or one of its devices, is on a rung, and the nodes know.
func awaitRung(t *testing.T, s *rig.Stack, client, rung string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint(client, " is on the rung ", rung), func() bool {
		standing := why(s, client).Standing
		return len(standing) > 0 && standing[0].Rung == rung
	})
	s.Settle()
}

func floodUntilBanned(t *testing.T, s *rig.Stack, node *rig.Node, v *visitor) verdict.Verdict {
	t.Helper()
	rig.Eventually(t, "the flooder is banned", func() bool {
		v.statuses(node, "/", 40)
		return len(bans(s)) > 0
	})
	s.Settle()
	return bans(s)[0]
}
