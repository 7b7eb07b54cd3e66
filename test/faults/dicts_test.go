package faults_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
)

// fillDict leaves no room in a dict for an entry of any size.
const fillDict = `location = /_fill { access_by_lua_block {
  local dict, count = ngx.shared[ngx.var.args], 0
  for _, size in ipairs({ 3000, 1500, 700, 300, 100, 1 }) do
    repeat count = count + 1 until not dict:safe_set("filler " .. count, ("x"):rep(size))
  end
  ngx.print(dict:free_space())
} }`

func (s *shop) resize(node *rig.Node, size string, dicts ...string) {
	s.t.Helper()
	node.Stop()
	for _, dict := range dicts {
		node.Resize(dict, size)
	}
	node.Start()
	s.Sync()
}

func TestFullDictsCostNoRequestSettlementOrBan(t *testing.T) {
	t.Parallel()
	s := open(t, rig.Conf{Server: fillDict})
	node := s.nodes[0]
	report := rig.Call[api.List[store.Node]](s.Stack, http.MethodGet, "/nodes", nil).Items[0]
	dicts := regexp.MustCompile(`tideweir_\w+`).FindAllString(fmt.Sprint(report.Dicts), -1)
	require.GreaterOrEqual(t, len(dicts), 9)
	s.resize(node, "1m", dicts...)

	l := s.startLoad()
	for _, dict := range dicts {
		require.Equal(t, "0", node.Get("", "/_fill?"+dict).Body, dict)
		l.await(customer, 200, 10)
	}
	node.Reload()
	assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(visitor, "/tight", 5))
	queued := node.Request("192.0.2.1", http.MethodPost, "/tools", `{"recursion_depth": 8, "mode": "batch_process"}`)
	queued.Header.Set("Content-Type", "application/json")
	assert.Equal(t, 200, node.Send(queued).Status)
	s.Do(http.MethodPost, "/bans", rig.Object{"target": "192.0.2.0/24"})
	s.awaitLine(node, `tideweir_verdicts is full.*sizes.conf`)
	node.Log.Expect(`tideweir_(state|captchas) is too small.*sizes.conf`)
	l.endExactly()
}

func TestAFullSpoolStopsNewCallsAndLosesNoSettlement(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	s.resize(s.nodes[0], "128k", "tideweir_spool")
	l := s.startLoad()
	finish := l.hold(s.nodes[0], l.key, "open")
	s.RedisProcess.Stop()
	l.await(customer, 503, 20)
	assert.Contains(t, finish(), "[DONE]")
	t.Logf("128k held %d batches", s.linesOnDisk(s.nodes[0], "settlements"))
	s.StartRedis()
	l.endExactly()
}
