// Package console_test drives the built console in real Chromium, against the real daemon, Redis and Nginx.
package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestMain(m *testing.M) {
	rig.Main(m)
	stopChromium()
}

// In this zone the stack's clock starts at 2027-03-11 02:00. The browser's own zone is a third one.
const shop = `# Reviewed for the spring sale.
timezone: Asia/Shanghai
periods: []
routes:
  - {name: login, prefix: /login, limit: {rate: 1/h, burst: 2}}    # attacked twice
  - name: search
    prefix: /search   # costly
    limit:
      rate: 10/s      # measured
      delay: 200ms
  - {name: beta, prefix: /beta/, mode: shadow, limit: {rate: 1/h, burst: 1}}
  - {name: parse, prefix: /api/, guards: [agent]}
  - {name: chat, prefix: /v1/, guards: [llm]}

plans:
  - {name: free, budget: {month: 50.00}, anomaly: {floor: 2000}}
models:
  - {name: "gpt-*", price: {input: 1000, output: 1000}, default_output: 10}
`

const password = "correct horse battery"

type site struct {
	*rig.Stack
	t    testing.TB
	node *rig.Node
}

// installed has no node yet.
func installed(t *testing.T, policy string) *site {
	t.Helper()
	t.Parallel()
	return &site{Stack: rig.Start(t, policy), t: t}
}

// guarded is the shop, with a node.
func guarded(t *testing.T) *site {
	t.Helper()
	s := installed(t, shop)
	s.node = s.Nginx(rig.Conf{})
	return s
}

// as logs in on a page with a new token, which is named after its role. Passwords are slow by design.
func (s *site) as(role, page string) *tab {
	s.t.Helper()
	token := rig.Call[api.IssuedToken](s.Stack, http.MethodPost, "/tokens", rig.Object{"name": role + "-1", "role": role})
	b := s.browse(page)
	b.logInWith(token.Secret)
	return b
}

func (b *tab) logInWith(token string) {
	b.t.Helper()
	b.click("Use a token")
	b.fill("token", token)
	b.click("Log in")
	b.find("header")
}

func (b *tab) logIn(name, password string) {
	b.t.Helper()
	b.fill("name", name, "password", password)
	b.click("Log in")
}

func (s *site) issue(name string) control.Issued {
	return rig.Call[control.Issued](s.Stack, http.MethodPost, "/keys", rig.Object{"name": name, "plan": "free"})
}

// chat makes an LLM call, whose tokens cost a thousandth each, and returns its status.
func (s *site) chat(secret, model string, tokens int) int {
	request := s.node.Request("192.0.2.1", http.MethodPost, "/v1/chat/completions", `{"model": "`+model+`", "messages": [{"role": "user", "content": "Hi"}]}`)
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standin.Script{Input: tokens}.Header())
	return s.node.Send(request).Status
}

func (s *site) awaitChat(secret string, status int) {
	s.t.Helper()
	rig.Eventually(s.t, "a call gets "+http.StatusText(status), func() bool { return s.chat(secret, "gpt-4.1", 1) == status })
}

func (s *site) requireStatus(client string, status int) {
	s.t.Helper()
	s.Sync()
	require.Equal(s.t, status, s.node.Get(client, "/").Status)
}

func listOf[T any](s *site, path string) []T {
	return rig.Call[api.List[T]](s.Stack, http.MethodGet, path, nil).Items
}
