// Package quota_test checks LLM accounting through real Nginx and Redis.
package quota_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const (
	// chatRoute has an address limit that no test meets.
	chatRoute = "routes: [{name: chat, prefix: /v1/, guards: [llm], limit: {rate: 100000/s, burst: 100000, fixed: true}}]\n"
	// prices make an input token cost a millionth, and an output token two.
	prices = "models: [{name: gpt-*, price: {input: 1, output: 2}}]\n"
	// plainPlan has no limits, so that a key's overrides are all that it meets.
	plainPlan = "plans: [{name: p}]\n"

	llmKeys = "tw:{llm}:"
)

// gateway is an installation with one node.
type gateway struct {
	*rig.Stack
	node *rig.Node
	t    *testing.T
}

func start(t *testing.T, policy string) *gateway { return startWith(t, policy, rig.Conf{}) }

func startWith(t *testing.T, policy string, conf rig.Conf) *gateway {
	t.Helper()
	stack := rig.Start(t, policy)
	return &gateway{stack, stack.Nginx(conf), t}
}

// issue makes a key from the fields of POST /keys, written without braces. Its plan is p unless they say.
func (g *gateway) issue(fields string) control.Issued {
	g.t.Helper()
	body := rig.Object{"name": "someone", "plan": "p"}
	require.NoError(g.t, json.Unmarshal([]byte("{"+fields+"}"), &body))
	return rig.Call[control.Issued](g.Stack, http.MethodPost, "/keys", body)
}

// limited makes a key with overrides, written without braces.
func (g *gateway) limited(terms string) control.Issued {
	g.t.Helper()
	return g.issue(`"overrides": {` + terms + "}")
}

// chat is one call, and how the upstream answers it.
type chat struct {
	standin.Script
	Model, Prompt, Path, Client string
	// Cap is max_tokens: 10 by default, and none if negative.
	Cap    int
	Stream bool
	Node   *rig.Node
}

func using(input, output int) chat { return chat{Script: standin.Script{Input: input, Output: output}} }

func (g *gateway) request(secret string, c chat) (*rig.Node, *http.Request) {
	body := rig.Object{"model": cmp.Or(c.Model, "gpt-4.1"), "stream": c.Stream, "messages": []rig.Object{{"role": "user", "content": cmp.Or(c.Prompt, "Hi")}}}
	if c.Cap >= 0 {
		body["max_tokens"] = cmp.Or(c.Cap, 10)
	}
	text, _ := json.Marshal(body)
	node := cmp.Or(c.Node, g.node)
	request := node.Request(c.Client, http.MethodPost, cmp.Or(c.Path, "/v1/chat/completions"), string(text))
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(c.Header())
	return node, request
}

func (g *gateway) send(secret string, c chat) rig.Reply {
	node, request := g.request(secret, c)
	return node.Send(request)
}

// spend makes a call that must pass, and waits for its settlement. No other call may be running.
func (g *gateway) spend(secret string, c chat) rig.Reply {
	g.t.Helper()
	reply := g.send(secret, c)
	require.Equal(g.t, http.StatusOK, reply.Status, reply.Body)
	g.settle()
	return reply
}

// spendSoon is spend for a key whose last refusal the edge may still remember.
func (g *gateway) spendSoon(secret string, c chat) {
	g.t.Helper()
	rig.Eventually(g.t, "the call passes", func() bool { return g.send(secret, c).Status == http.StatusOK })
	g.settle()
}

// refuse makes a call that must be refused with a status and some words.
func (g *gateway) refuse(secret string, c chat, status int, words string) rig.Reply {
	g.t.Helper()
	reply := g.send(secret, c)
	require.Equal(g.t, status, reply.Status, reply.Body)
	require.Contains(g.t, reply.Body, words)
	return reply
}

// open starts a stream, and returns once text has come. Closing the body hangs up.
func (g *gateway) open(secret string, c chat) *http.Response {
	g.t.Helper()
	c.Stream, c.StallAfter, c.Events = true, 1, 2
	node, request := g.request(secret, c)
	response, err := node.Client.Do(request)
	require.NoError(g.t, err)
	g.t.Cleanup(func() { response.Body.Close() })
	require.Equal(g.t, http.StatusOK, response.StatusCode)
	for lines := bufio.NewScanner(response.Body); !strings.Contains(lines.Text(), standin.DefaultText); {
		require.True(g.t, lines.Scan())
	}
	return response
}

// hold starts a stream that stays open until the gate is released, or hangUp is called.
func (g *gateway) hold(secret, gate string, c chat) (hangUp func() error) {
	g.t.Helper()
	c.Gate = gate
	return g.open(secret, c).Body.Close //nolint:bodyclose // open closes it at the test's end
}

// statuses sends calls from several callers at once, and counts the replies by status.
func (g *gateway) statuses(callers, calls int, next func(i int) (string, chat)) map[int]int {
	var lock sync.Mutex
	counts := map[int]int{}
	inParallel(callers, calls, func(i int) {
		status := g.send(next(i)).Status
		lock.Lock()
		defer lock.Unlock()
		counts[status]++
	})
	return counts
}

func inParallel(workers, jobs int, do func(i int)) {
	queue := make(chan int)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := range queue {
				do(i)
			}
		})
	}
	for i := range jobs {
		queue <- i
	}
	close(queue)
	group.Wait()
}

// settle waits until no call holds a lease or a slot.
func (g *gateway) settle() {
	g.t.Helper()
	rig.Eventually(g.t, "every call is settled", func() bool {
		left, err := g.Redis.Exists(context.Background(), llmKeys+"calls", llmKeys+"leases", llmKeys+"slots").Result()
		return err == nil && left == 0
	})
}

func (g *gateway) used(id string) usage.Totals {
	g.t.Helper()
	return rig.Call[api.KeyUsage](g.Stack, http.MethodGet, "/keys/"+id+"/usage", nil).Totals
}

func (g *gateway) calls(id string) []usage.Call {
	g.t.Helper()
	return rig.Call[api.List[usage.Call]](g.Stack, http.MethodGet, "/keys/"+id+"/calls", nil).Items
}

func (g *gateway) standing(id string) api.KeyStanding {
	g.t.Helper()
	return rig.Call[api.KeyStanding](g.Stack, http.MethodGet, "/keys/"+id, nil)
}

// window returns the key's own counters for one window.
func (g *gateway) window(id, name string) usage.Standing {
	g.t.Helper()
	for _, w := range g.standing(id).Windows {
		if w.Window == name && w.Owner == id && w.Model == "" {
			return w
		}
	}
	g.t.Fatalf("the key has no %s window", name)
	return usage.Standing{}
}

func (g *gateway) alerts(kind, subject string) (found []api.AlertState) {
	g.t.Helper()
	for _, a := range rig.Call[api.List[api.AlertState]](g.Stack, http.MethodGet, "/alerts", nil).Items {
		if a.Kind == kind && a.Subject == subject {
			found = append(found, a)
		}
	}
	return found
}

// catchUp waits until the daemon has read every settlement, then runs its jobs.
func (g *gateway) catchUp() {
	g.t.Helper()
	ctx := context.Background()
	last := g.Redis.XRevRangeN(ctx, llmKeys+"settlements", "+", "-", 1).Val()[0].ID
	rig.Eventually(g.t, "the daemon has read the settlements", func() bool {
		return g.Redis.HGet(ctx, "tw:{seen}:cursors", llmKeys+"settlements").Val() == last
	})
	g.RunJobs()
}

// estimate returns the input tokens that were reserved for a call.
func estimate(reply rig.Reply) (input int) {
	_, _ = fmt.Sscanf(reply.Header.Get("X-Tideweir-Estimate"), "input=%d", &input)
	return input
}

// commandCount returns how often Redis has run a command, and the microseconds that it took in all.
func (g *gateway) commandCount(command string) (calls, micros int) {
	_, stats, _ := strings.Cut(g.Redis.Info(context.Background(), "commandstats").Val(), "cmdstat_"+command+":")
	_, _ = fmt.Sscanf(stats, "calls=%d,usec=%d", &calls, &micros)
	return calls, micros
}
