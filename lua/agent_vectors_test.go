package lua_test

import (
	"encoding/json"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/snapshot"
	"github.com/tideweir/tideweir/daemon/threshold"
)

type agentVectors struct {
	Dimensions []string
	Weights    []float64
	Ticket     struct{ Vector activity.Vector }
	Record     hexBytes
}

func TestTheDaemonReadsAnAgentsRequestAsTheEdgePacksIt(t *testing.T) {
	t.Parallel()
	var vectors agentVectors
	readVectors(t, "agent", &vectors)
	assert.Equal(t, vectors.Dimensions, policy.Dimensions[:])
	requests, err := activity.DecodeRequests(vectors.Record)
	require.NoError(t, err)
	assert.Equal(t, []activity.Request{{
		Route: 0xdeadbeef, Client: client.Of(netip.MustParseAddr("192.0.2.7")), Key: "key_1", Decision: activity.Degrade, Reason: "it is a tool call",
		Score: 0.87, Vector: vectors.Ticket.Vector, Depth: 4, Retries: 3, Context: 200_000, ToolCallID: "call_9",
		Waited: 70896 * time.Millisecond, Served: 250 * time.Millisecond,
	}}, requests)
	for length := 1; length < len(vectors.Record); length++ {
		_, err := activity.DecodeRequests(vectors.Record[:length])
		assert.Error(t, err)
	}
}

func TestTheSpecsScoreWithTheDefaultWeights(t *testing.T) {
	t.Parallel()
	var vectors agentVectors
	readVectors(t, "agent", &vectors)
	p, err := policy.Parse([]byte("routes: [{name: parse, guards: [agent]}]"))
	require.NoError(t, err)
	compiled, err := snapshot.Compile(snapshot.Sources{Rules: new(threshold.Rules{}.WithPolicy(p))}, time.Now())
	require.NoError(t, err)
	var head struct{ Routes []string }
	var route struct{ Agent struct{ Weights []float64 } }
	require.NoError(t, json.Unmarshal(compiled.Parts[compiled.Revision], &head))
	require.NoError(t, json.Unmarshal(compiled.Parts[head.Routes[0]], &route))
	assert.InDeltaSlice(t, vectors.Weights, route.Agent.Weights, 1e-4)
}
