// Package agent_test checks the agent guard and the scale signals through real Nginx and Redis.
package agent_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
	"github.com/tideweir/tideweir/test/traffic"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	// debuggable answers X-AITF-Debug for every simulated IPv4 client.
	debuggable = "agent: {debug: {addresses: [0.0.0.0/0]}}\n"
	deep       = `{"recursion_depth": 3}`
	runaway    = `{"recursion_depth": 10, "mode": "batch_process", "context_window": 8192}`
)

// parse returns a policy with one agent route, which has some more fields.
func parse(fields string) string {
	return debuggable + "routes: [{name: parse, prefix: /api/, guards: [agent], " + fields + "}]\n"
}

type site struct {
	*rig.Stack
	node *rig.Node
	t    *testing.T
}

func start(t *testing.T, policy string) *site { return startWith(t, policy, rig.Conf{}) }

func startWith(t *testing.T, policy string, conf rig.Conf) *site {
	t.Helper()
	t.Parallel()
	stack := rig.Start(t, policy)
	return &site{stack, stack.Nginx(conf), t}
}

func address(n int) string { return traffic.Address(n).String() }

type headers = map[string]string

// call is a POST of JSON from a script, unless it has no body.
type call struct {
	standin.Script
	From, Path, Body, Secret string
	Headers                  headers
}

func (s *site) request(c call) *http.Request {
	method := http.MethodPost
	if c.Body == "" {
		method = http.MethodGet
	}
	request := s.node.Request(cmp.Or(c.From, address(0)), method, cmp.Or(c.Path, "/api/parse"), c.Body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-AITF-Debug", "true")
	request.Header.Set(c.Header())
	if c.Secret != "" {
		request.Header.Set("Authorization", "Bearer "+c.Secret)
	}
	for name, value := range c.Headers {
		request.Header.Set(name, value)
	}
	return request
}

// answer is a reply with what its X-AITF-Debug says.
type answer struct {
	rig.Reply        `json:"-"`
	Score            float64
	Decision, Reason string
	WaitedMS         int `json:"waited_ms"`
	Vector           map[string]float64
}

func answerOf(reply rig.Reply) answer {
	a := answer{Reply: reply}
	_ = json.Unmarshal([]byte(reply.Header.Get("X-AITF-Debug")), &a)
	return a
}

func (s *site) send(c call) answer { return answerOf(s.node.Send(s.request(c))) }

// crowd sends calls in the background, and keeps their answers in the order in which they came.
type crowd struct {
	*site
	group   sync.WaitGroup
	lock    sync.Mutex
	answers []answer
	senders []string
}

func (s *site) crowd() *crowd { return &crowd{site: s} }

func (c *crowd) add(count int, sent call) {
	for range count {
		c.group.Go(func() {
			a := c.send(sent)
			c.lock.Lock()
			defer c.lock.Unlock()
			c.answers, c.senders = append(c.answers, a), append(c.senders, sent.Account)
		})
	}
}

// statuses waits for every answer.
func (c *crowd) statuses() map[int]int {
	c.group.Wait()
	counts := map[int]int{}
	for _, a := range c.answers {
		counts[a.Status]++
	}
	return counts
}

// abandoned starts a request, and returns the function that hangs up on it.
func (s *site) abandoned(client *http.Client, request *http.Request) (hangUp func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	go func() {
		if response, err := client.Do(request.WithContext(ctx)); err == nil {
			response.Body.Close()
		}
	}()
	return cancel
}

// occupy takes slots until the gate "busy" is released.
func (c *crowd) occupy(slots int) {
	c.add(slots, call{From: address(999), Body: deep, Script: standin.Script{Account: "busy", Gate: "busy"}})
	rig.Eventually(c.t, "the slots are taken", func() bool { return c.Upstream.Waiting("busy") == slots })
}

func (s *site) route() control.AgentRoute {
	return rig.Call[api.List[control.AgentRoute]](s.Stack, http.MethodGet, "/agents/routes", nil).Items[0]
}

func (s *site) awaitWaiting(count int) {
	s.t.Helper()
	rig.Eventually(s.t, "the queue has its depth", func() bool { return s.route().Waiting == count })
}

func (s *site) issue(name, scope string) control.Issued {
	s.t.Helper()
	return rig.Call[control.Issued](s.Stack, http.MethodPost, "/keys", rig.Object{"name": name, "plan": "p", "scope": scope})
}

func (s *site) awaitScored(count int) {
	s.t.Helper()
	rig.Eventually(s.t, "the daemon has the requests", func() bool { return s.Metric("tideweir_agent_requests_total") >= float64(count) })
	require.EqualValues(s.t, count, s.Metric("tideweir_agent_requests_total"))
}
