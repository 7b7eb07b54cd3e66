package faults_test

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func (s *shop) killWorkers(node *rig.Node) {
	s.t.Helper()
	node.Log.Expect(`exited on signal 9|was locked by`)
	for _, worker := range node.Workers() {
		pid, _ := strconv.Atoi(worker)
		require.NoError(s.t, syscall.Kill(pid, syscall.SIGKILL))
	}
}

func TestAKilledWorkersOpenCallsAreChargedByEstimateAndFreeTheirSlots(t *testing.T) {
	t.Parallel()
	l := twoNodes(t).startLoad()
	streamer := l.issue("")
	l.hold(l.nodes[0], streamer, "never")
	l.killWorkers(l.nodes[0])
	l.end(0)
	l.Advance(11 * time.Second)
	l.awaitSettled()

	cut := l.ledger(streamer)
	assert.Equal(t, []int64{1, cut.InputTokens}, []int64{cut.Requests, cut.EstimatedInputTokens})
	l.assertNothingReserved(streamer, 0)

	// Each caller had one call open at most, and one whose settlement was about to be sent.
	served, used := l.Upstream.Account(l.key.ID), l.ledger(l.key)
	estimated := used.EstimatedInputTokens / cut.EstimatedInputTokens
	t.Logf("%d of %d calls are charged by estimate", estimated, served.Calls)
	assert.LessOrEqual(t, estimated, int64(2*callers))
	assert.GreaterOrEqual(t, int(used.Requests), served.Calls)
	assert.LessOrEqual(t, int(used.Requests-estimated), served.Calls)
	assert.LessOrEqual(t, int(used.InputTokens-used.EstimatedInputTokens), served.Input)
	l.assertNothingReserved(l.key, 0)
}

func TestAReloadEachSecondWithStreamsOpenCostsNothing(t *testing.T) {
	t.Parallel()
	l := oneNode(t).startLoad()
	node := l.nodes[0]
	var streams []func() string
	for i := range 8 {
		streams = append(streams, l.hold(node, l.key, fmt.Sprint("stream ", i)))
		switch i {
		case 3:
			l.RedisProcess.Stop()
		case 5:
			assert.Contains(t, streams[0](), "[DONE]", "an old worker spools its settlement")
			l.StartRedis()
			l.await(exCustomer, 401, 8)
		}
		next := time.After(time.Second)
		node.Reload()
		<-next
	}
	for _, finish := range streams[1:] {
		assert.Contains(t, finish(), "[DONE]")
	}
	l.endExactly()
	rig.Eventually(t, "the old workers have ended", func() bool { return len(node.Workers()) == 2 })
}

func TestSpooledSettlementsOutliveTheWorkersAndNginx(t *testing.T) {
	t.Parallel()
	s := open(t, rig.Conf{Workers: 1})
	node, key := s.nodes[0], s.issue("")
	spooled := func() int { return s.linesOnDisk(node, "settlements") }
	spend := func() {
		before := spooled()
		require.Equal(t, 200, send(node, chat(node, key, standin.Script{Input: 100 + before, Output: 10})))
		rig.Eventually(t, "the settlement is spooled", func() bool { return spooled() > before })
	}
	s.grant(key)
	s.RedisProcess.Stop()
	spend()
	s.killWorkers(node)
	rig.Eventually(t, "a new worker serves", func() bool { return send(node, node.Request(mallory, "GET", "/", "")) == 403 })
	spend()
	node.Stop()
	file := s.readState(node, "settlements")
	node.Start()
	s.StartRedis()
	s.reconcile(key)

	node.Stop()
	s.writeState(node, "settlements", file) // as if Nginx had stopped before it could remove the file
	node.Start()
	s.reconcile(key)
}

func TestAFaultInTheLLMGuardAnswers503AndIsLoggedOnce(t *testing.T) {
	t.Parallel()
	s := open(t, rig.Conf{Workers: 1, Server: `location = /_plant { access_by_lua_block {
  require("tideweir.edge.llm.admission").reserve = function() error("a planted fault") end
  ngx.print("planted")
} }`})
	node, key := s.nodes[0], s.issue("")
	node.Get("", "/_plant")
	for range 5 {
		assert.Equal(t, 503, send(node, chat(node, key, hundred)))
	}
	s.awaitLine(node, "the llm guard failed.*a planted fault")
	assert.Equal(t, 1, strings.Count(node.Log.String(), "a planted fault"))
	assert.Zero(t, s.Upstream.Account(key.ID).Calls)
}
