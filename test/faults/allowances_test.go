package faults_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// hundred uses 100 tokens, which cost 0.000192, and reserves about as many.
var hundred = standin.Script{Input: 8, Output: 92}

// grant makes a call with each key on each node, which so gets an allowance for it.
func (s *shop) grant(keys ...control.Issued) {
	s.t.Helper()
	for _, key := range keys {
		for _, node := range s.nodes {
			require.Equal(s.t, 200, send(node, chat(node, key, hundred)))
		}
	}
	s.awaitSettled()
}

// exhaust calls from several callers on each node, each until it is refused, and returns how many calls passed.
func (s *shop) exhaust(keys ...control.Issued) (passed int) {
	s.t.Helper()
	var callers sync.WaitGroup
	for _, key := range keys {
		passed -= s.Upstream.Account(key.ID).Calls
		for i := range 3 * len(s.nodes) {
			callers.Go(func() {
				node, status := s.nodes[i%len(s.nodes)], 200
				for calls := 0; status == 200 && calls < 200; calls++ {
					status = send(node, chat(node, key, hundred))
				}
				assert.Equal(s.t, 503, status)
			})
		}
	}
	callers.Wait()
	for _, key := range keys {
		passed += s.Upstream.Account(key.ID).Calls
	}
	return passed
}

func TestInAnOutageTheNodesShareWhatAKeyHadLeft(t *testing.T) {
	t.Parallel()
	s := twoNodes(t)
	// Each has room for 100 calls.
	limited := map[string][]control.Issued{
		"tokens":   {s.issue(`"overrides": {"tokens": {"day": 10000}}`)},
		"money":    {s.issue(`"overrides": {"budget": {"month": 0.0192}}`)},
		"requests": {s.issue(`"overrides": {"requests": {"hour": 100}}`)},
		"a model":  {s.issue(`"overrides": {"model_limits": [{"model": "gpt-*", "tokens": {"hour": 10000}}]}`)},
		"a group":  {s.issue(`"group": "team"`), s.issue(`"group": "team"`)},
	}
	single := s.issue(`"overrides": {"concurrency": 2}`)
	s.grant(single)
	for _, keys := range limited {
		s.grant(keys...)
	}
	s.RedisProcess.Stop()

	for name, keys := range limited {
		passed := 2*len(keys) + s.exhaust(keys...)
		t.Logf("%s: %d calls passed a limit of 100", name, passed)
		// What the first node heard was out of date by the calls since.
		assert.InDelta(t, 98, passed, 4, name)
	}
	finish := s.hold(s.nodes[0], single, "open")
	assert.Equal(t, 503, send(s.nodes[0], chat(s.nodes[0], single, hundred)), "this node's one slot is taken")
	assert.Equal(t, 200, send(s.nodes[1], chat(s.nodes[1], single, hundred)))
	finish()
	rig.Eventually(t, "the slot is free", func() bool { return send(s.nodes[0], chat(s.nodes[0], single, hundred)) == 200 })

	s.StartRedis()
	s.reconcile(single)
	for _, keys := range limited {
		s.reconcile(keys...)
	}
}

func TestANodeThatHasNotHeardOfLaterSpendOvershootsByItsShareAtMost(t *testing.T) {
	t.Parallel()
	s := twoNodes(t)
	key, busy := s.issue(`"overrides": {"tokens": {"day": 10000}}`), s.nodes[1]
	s.grant(key)
	require.Equal(t, 200, send(busy, chat(busy, key, standin.Script{Input: 9790, Output: 10})))
	s.awaitSettled()
	require.Equal(t, 429, send(busy, chat(busy, key, hundred)))

	s.RedisProcess.Stop()
	s.nodes = s.nodes[:1]
	over := s.exhaust(key)
	t.Logf("%d calls passed beyond a limit of 100", over)
	assert.InDelta(t, 48, over, 2)
	s.StartRedis()
	s.reconcile(key)

	node := s.nodes[0]
	rig.Eventually(t, "the debt counts", func() bool { return send(node, chat(node, key, hundred)) == 429 })
	s.RedisProcess.Stop()
	rig.Eventually(t, "the next outage gives it nothing", func() bool {
		status := send(node, chat(node, key, hundred))
		require.NotEqual(t, 200, status)
		return status == 503
	})
}

func TestAnAllowanceEndsWithItsKeyItsTermsOrItsFreshness(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	node := s.nodes[0]
	keys := map[string]control.Issued{}
	for _, name := range []string{"idle", "revoked", "changed", "unused", "in use"} {
		keys[name] = s.issue("")
	}
	s.grant(keys["idle"])
	s.Advance(6 * time.Minute)
	s.grant(keys["revoked"], keys["changed"], keys["in use"])
	s.Do(http.MethodDelete, "/keys/"+keys["revoked"].ID, nil)
	s.Do(http.MethodPatch, "/keys/"+keys["changed"].ID, rig.Object{"plan": "team"})
	s.awaitKeyChanges()

	s.RedisProcess.Stop()
	keys["made up"] = control.Issued{Secret: "sk-made-up"}
	for name, key := range keys {
		assert.Equal(t, map[bool]int{true: 200, false: 503}[name == "in use"], send(node, chat(node, key, hundred)), name)
	}
}

func TestANewPolicyVoidsAllowances(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	node, key := s.nodes[0], s.issue("")
	s.grant(key)
	s.Apply(strings.Replace(shopPolicy, "hour: 1000000000", "hour: 1", 1))
	s.RedisProcess.Stop()
	assert.Equal(t, 503, send(node, chat(node, key, hundred)))
}

func TestAStreamThatOutrunsItsAllowanceIsEndedWithoutBlamingTheQuota(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	node, key := s.nodes[0], s.issue(`"overrides": {"tokens": {"day": 300}}`)
	s.grant(key)
	s.RedisProcess.Stop()
	response, err := node.Client.Do(chat(node, key, standin.Script{Events: 500}))
	require.NoError(t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // the connection is closed after the error
	assert.Contains(t, string(text), "quotas cannot be checked at the moment")
	assert.Less(t, strings.Count(string(text), standin.DefaultText), 100)
}

func TestASlidingWindowRefillsInAnOutage(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	node, key := s.nodes[0], s.issue(`"overrides": {"requests": {"second": 2}}`)
	s.grant(key)
	s.RedisProcess.Stop()
	began := time.Now()
	rig.Eventually(t, "it has refilled twice", func() bool {
		assert.Contains(t, []int{200, 503}, send(node, chat(node, key, hundred)))
		return s.Upstream.Account(key.ID).Calls >= 1+6
	})
	assert.Greater(t, time.Since(began), 2*time.Second, "six calls at two a second")
}

func TestOnlyUnknownKeysThatTheUpstreamHasAcceptedGetAnAllowance(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	s.Apply(strings.Replace(shopPolicy, "guards: [llm],", "guards: [llm], llm: {unknown_keys_plan: roomy},", 1))
	node, accepted, madeUp := s.nodes[0], control.Issued{Secret: "sk-accepted"}, control.Issued{Secret: "sk-made-up"}
	for range 2 {
		s.grant(accepted)
		require.Equal(t, 401, send(node, chat(node, madeUp, standin.Script{Status: 401})))
	}
	s.RedisProcess.Stop()
	assert.Equal(t, 200, send(node, chat(node, accepted, hundred)))
	assert.Equal(t, 503, send(node, chat(node, madeUp, hundred)))
}
