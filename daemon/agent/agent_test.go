package agent_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/policy"
)

var epoch = time.Date(2027, time.March, 10, 18, 0, 0, 0, time.UTC)

func TestALoopIsOverFifteenInTenMinutes(t *testing.T) {
	t.Parallel()
	loops := agent.NewLoops()
	alerts := func(caller, id string, count int, gap time.Duration) (at []int) {
		for i := range count {
			if loops.Add(caller, id, epoch.Add(time.Duration(i)*gap)) {
				at = append(at, i+1)
			}
		}
		return at
	}
	assert.Empty(t, alerts("a", "slow", 100, 41*time.Second))
	assert.Empty(t, alerts("a", "shared", 15, time.Second))
	assert.Empty(t, alerts("b", "shared", 15, time.Second))
	assert.Equal(t, []int{16, 316}, alerts("a", "loop", 400, time.Second))
	raised := 0
	for i := range 50 {
		raised += len(alerts("c", fmt.Sprint(i), 16, 0))
	}
	assert.Equal(t, 5, raised, "one caller cannot flood the channels")
}

func TestCallersAreBoundedAndThoseThatWereHeldStay(t *testing.T) {
	t.Parallel()
	callers, noRoute := agent.NewCallers(nil), func(string) *policy.Route { return nil }
	for minute := range 100 {
		callers.Add(&activity.Request{Key: "held", Decision: activity.Queue}, "parse", epoch.Add(time.Duration(minute)*time.Minute))
	}
	for i := range 25_000 {
		callers.Add(&activity.Request{Key: fmt.Sprint(i), Decision: activity.Pass}, "parse", epoch.Add(24*time.Hour))
	}
	assert.LessOrEqual(t, len(callers.Summaries("")), 10_000)
	assert.Len(t, callers.Report("held", noRoute).HeatMap, 60)
	changed, _ := callers.TakeChanged(epoch.Add(24 * time.Hour))
	require.Len(t, changed, 1)
	_, dropped := callers.TakeChanged(epoch.Add(agent.Retention + 2*time.Hour))
	assert.Equal(t, []string{"held"}, dropped)
}

// governed is a backend whose replies take twice as long when none of its workers is free.
type governed struct {
	*agent.Governor
	now            time.Time
	workers, slots int
}

// run returns the share of the time in which replies were slow.
func (g *governed) run(length time.Duration, people, agents bool) float64 {
	const tick = 100 * time.Millisecond
	slow := 0
	for range length / tick {
		g.now = g.now.Add(tick)
		var load activity.Load
		if agents {
			load = activity.Load{Waiting: 100, QueuedRunning: g.slots}
		}
		served := 50 * time.Millisecond
		if load.QueuedRunning > g.workers || (people && load.QueuedRunning == g.workers) {
			served, slow = 2*served, slow+1
		}
		if agents {
			g.Add(&activity.Request{Decision: activity.Queue, Served: served}, "node", g.now)
		}
		if people {
			g.Add(&activity.Request{Decision: activity.Pass, Served: served}, "node", g.now)
		}
		g.slots = g.Step(load, g.now).Learned
	}
	return float64(slow) / float64(length/tick)
}

func TestTheBoundFindsWhatABackendCanSpare(t *testing.T) {
	t.Parallel()
	for _, workers := range []int{2, 4, 16, 100} {
		g := governed{Governor: agent.NewGovernor(), now: epoch, workers: workers}
		g.run(10*time.Second, true, false)
		assert.Less(t, g.run(time.Hour, true, true), 0.02, workers)
		assert.GreaterOrEqual(t, g.slots, workers/3, workers)

		g.workers = 2
		g.run(5*time.Second, true, true)
		assert.Equal(t, 1, g.slots, "the backend has shrunk")
	}
}

func TestWhatAgentsGainAloneTheyGiveUpWhenPeopleCome(t *testing.T) {
	t.Parallel()
	g := governed{Governor: agent.NewGovernor(), now: epoch, workers: 50}
	g.run(40*time.Second, false, true)
	assert.Greater(t, g.slots, 15)
	g.run(100*time.Millisecond, true, true)
	assert.Equal(t, 2, g.slots)
}

func TestNodesShareTheBound(t *testing.T) {
	t.Parallel()
	route := &policy.Route{Name: "parse", Agent: policy.Agent{Concurrency: 10}}
	watch := agent.NewWatch(nil)
	route.Guards = []policy.Guard{policy.AgentGuard}
	for _, node := range []string{"a", "b", "c"} {
		watch.Add(&activity.Request{Decision: activity.Queue}, "parse", node, epoch)
	}
	onNode := func(at time.Time) int {
		return watch.Step(func(string) *policy.Route { return route }, nil, at).OnNode(route)
	}
	assert.Equal(t, 4, onNode(epoch))
	assert.Equal(t, 10, onNode(epoch.Add(time.Minute)))
}
