package flood_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
)

const fleetPolicy = `
periods: []
auto_ban: {enabled: false}
routes:
  - {name: slow, prefix: /slow, limit: {rate: 10/m, burst: 5}}
  - {name: all, limit: {rate: 20/s, burst: 20, fixed: true}}`

func threeNodes(t *testing.T) (*rig.Stack, []*rig.Node) {
	t.Helper()
	s := rig.Start(t, fleetPolicy)
	nodes := []*rig.Node{s.Nginx(rig.Conf{}), s.Nginx(rig.Conf{}), s.Nginx(rig.Conf{})}
	s.AwaitFleet()
	return s, nodes
}

// spreadOver sends to each node in turn at a rate, and returns the requests a second that passed after the warm-up.
func spreadOver(nodes []*rig.Node, client string, perSecond int, warmUp, length time.Duration) (passed, refused float64) {
	began := time.Now()
	for sent := 0; time.Since(began) < warmUp+length; sent++ {
		time.Sleep(time.Until(began.Add(time.Duration(sent) * time.Second / time.Duration(perSecond))))
		if status := nodes[sent%len(nodes)].Get(client, "/").Status; status != 200 {
			refused++
		} else if time.Since(began) > warmUp {
			passed++
		}
	}
	return passed / length.Seconds(), refused
}

func TestAClientSpreadOverThreeNodesGetsOneLimit(t *testing.T) {
	t.Parallel()
	s, nodes := threeNodes(t)
	s.StopDaemon()
	for name, c := range map[string]struct {
		client    string
		perSecond int
	}{"over the limit on each node": {mallory, 150}, "under it on each": {bob, 45}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			passed, _ := spreadOver(nodes, c.client, c.perSecond, 2*time.Second, 10*time.Second)
			t.Logf("%.1f a second passed a limit of 20", passed)
			assert.InEpsilon(t, 20, passed, 0.1)
		})
	}
	t.Run("within it", func(t *testing.T) {
		t.Parallel()
		_, refused := spreadOver(nodes, alice, 17, 0, 12*time.Second)
		assert.Zero(t, refused)
	})
}

func TestASlowLimitHoldsAcrossNodes(t *testing.T) {
	t.Parallel()
	s, nodes := threeNodes(t)
	assert.Equal(t, statuses{200: 5}, nodes[0].Statuses(alice, "/slow", 5))
	for _, node := range nodes[1:] {
		passed := 0
		rig.Eventually(t, "the node has heard of the others", func() bool {
			time.Sleep(300 * time.Millisecond)
			status := node.Get(alice, "/slow").Status
			if status == 200 {
				passed++
			}
			return status == 429
		})
		assert.LessOrEqual(t, passed, 2)
	}
	for _, key := range s.Redis.Keys(context.Background(), "tw:{rate}:*").Val() {
		assert.InDelta(t, 30, s.Redis.TTL(context.Background(), key).Val().Seconds(), 31, "%q", key)
	}
}
