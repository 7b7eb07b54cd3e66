package flood_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const redisAway = `tideweir: Redis does not answer|recv\(\) failed \(104`

func awaitLine(t *testing.T, log *rig.Log, pattern string) {
	t.Helper()
	log.Expect(pattern)
	rig.Eventually(t, "the log says "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(log.String()) })
}

func freezeWorkers(t *testing.T, node *rig.Node) (resume func()) {
	t.Helper()
	node.Log.Expect(redisAway) // a call that was under way times out
	signal := func(signal syscall.Signal) {
		for _, worker := range node.Workers() {
			pid, _ := strconv.Atoi(worker)
			require.NoError(t, syscall.Kill(pid, signal))
		}
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }
}

// guarded starts a node with a ban on mallory.
func guarded(t *testing.T) (*rig.Stack, *rig.Node) {
	t.Helper()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{})
	put(s, "bans", mallory, "1h")
	return s, node
}

// stillGuards sends six requests.
func stillGuards(t *testing.T, node *rig.Node) {
	t.Helper()
	assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(stranger(), "/", 5))
	assert.Equal(t, 403, node.Get(mallory, "/").Status)
}

func TestAReloadKeepsCountersAndBansAndLosesNoEvent(t *testing.T) {
	t.Parallel()
	s, node := guarded(t)
	node.Statuses(alice, "/", 2)
	slow, answered := node.Request(bob, http.MethodGet, "/", ""), make(chan int)
	slow.Header.Set(standin.Script{Gate: "reload"}.Header())
	go func() { answered <- node.Send(slow).Status }()
	rig.Eventually(t, "the slow request is under way", func() bool { return s.Upstream.Waiting("reload") == 1 })

	node.Reload()
	assert.Equal(t, statuses{200: 1, 429: 2}, node.Statuses(alice, "/", 3))
	stillGuards(t, node)
	s.Upstream.Release("reload")
	assert.Equal(t, 200, <-answered)
	s.AwaitRequests(12)
	put(s, "bans", bob, "")
	assert.Equal(t, 403, node.Get(bob, "/").Status, "the new workers follow the daemon")
}

func TestEventsWaitForADaemonThatIsStopped(t *testing.T) {
	t.Parallel()
	s, node := guarded(t)
	s.StopDaemon()
	stillGuards(t, node)
	require.NoError(t, s.StartDaemon())
	s.AwaitRequests(6)
}

func TestLimitsAndBansHoldWhileRedisIsAway(t *testing.T) {
	t.Parallel()
	for name, takeAway := range map[string]func(*rig.Stack) (bringBack func()){
		"stopped": func(s *rig.Stack) func() {
			s.RedisProcess.Stop()
			return s.StartRedis
		},
		"frozen": func(s *rig.Stack) func() {
			s.RedisProcess.Signal(syscall.SIGSTOP)
			return func() { s.RedisProcess.Signal(syscall.SIGCONT) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, node := guarded(t)
			s.DaemonLog.Expect(`pausing|a job failed|reading a feed failed|an API call failed.*connection refused`)
			node.Log.Expect(redisAway)
			bringBack := takeAway(s)
			awaitLine(t, node.Log, `tideweir: Redis does not answer`)
			stillGuards(t, node)
			node.Reload()
			stillGuards(t, node)
			awaitLine(t, s.DaemonLog, `pausing`)
			assert.Equal(t, 503, s.Refused(http.MethodGet, "/bans", nil).Status)
			assert.LessOrEqual(t, strings.Count(node.Log.String(), "does not answer"), 4, "once for each worker")

			bringBack()
			awaitLine(t, s.DaemonLog, `resuming`)
			// The Redis client opens no new connection for up to a second after many have been refused.
			rig.Eventually(t, "the API takes a ban", func() bool {
				_, err := s.API.Do(t.Context(), http.MethodPost, "/bans", rig.Object{"target": alice})
				return err == nil
			})
			s.Sync()
			assert.Equal(t, 403, node.Get(alice, "/").Status)
		})
	}
}

// restartWithoutRedis leaves the node with nothing to enforce: its files are gone too.
func restartWithoutRedis(s *rig.Stack, node *rig.Node) {
	node.Stop()
	s.StopDaemon()
	s.RedisProcess.Stop()
	_ = os.RemoveAll(node.StateDir())
	node.Start()
}

func TestANodeThatStartsWithNeitherRedisNorItsFilesPassesRequestsUntilRedisIsBack(t *testing.T) {
	t.Parallel()
	s, node := guarded(t)
	node.Log.Expect(redisAway)
	restartWithoutRedis(s, node)
	assert.Equal(t, statuses{200: 5}, node.Statuses(alice, "/", 5))
	assert.Equal(t, 503, node.Get(alice, "/v1/models").Status)
	s.StartRedis()
	s.Sync()
	stillGuards(t, node)
}

func TestTheOffSwitchNeedsNeitherDaemonNorRedis(t *testing.T) {
	t.Parallel()
	s, node := guarded(t)
	node.Log.Expect(redisAway)
	s.StopDaemon()
	s.RedisProcess.Stop()
	allAnswer := func(status int) func() bool {
		return func() bool {
			return inParallel(24, 1, func(int) rig.Reply { return node.Get(mallory, "/") })[status] == 24
		}
	}

	off := filepath.Join(node.Bundle, "off")
	require.NoError(t, os.WriteFile(off, nil, 0o000))
	rig.Eventually(t, "the guard is off", allAnswer(200))
	require.NoError(t, os.Remove(off))
	rig.Eventually(t, "the guard is on", allAnswer(403))
}

// shrink restarts a node with the smallest useful size for one of its dicts.
func shrink(t *testing.T, s *rig.Stack, node *rig.Node, dict string) {
	t.Helper()
	node.Stop()
	node.Resize(dict, "128k")
	node.Start()
	s.Sync()
}

func TestFullCountersDropTheIdlestAndKeepTheBusy(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "auto_ban: {enabled: false}\n"+threeOnly)
	node := s.Nginx(rig.Conf{})
	put(s, "bans", mallory, "")
	shrink(t, s, node, "tideweir_counters")
	node.Statuses(alice, "/", 3)
	node.Statuses(bob, "/", 3)
	for range 15 {
		require.Equal(t, statuses{200: 100}, inParallel(4, 25, func(int) rig.Reply { return node.Get(stranger(), "/") }))
		require.Equal(t, 429, node.Get(alice, "/").Status)
	}
	assert.Equal(t, 200, node.Get(bob, "/").Status, "the idle counter has gone")
	stillGuards(t, node)
}

func TestAFullBanListKeepsItsBansAndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	s, node := guarded(t)
	shrink(t, s, node, "tideweir_verdicts")
	banMany(t, s, 2000)
	awaitLine(t, node.Log, `tideweir_verdicts is full.*sizes.conf`)
	// Each new length of prefix has to be noted in the full dict.
	for bits := 33; bits < 63; bits++ {
		s.Do(http.MethodPost, "/bans", api.NewVerdict{Target: fmt.Sprint("2001:db8::/", bits)})
	}
	s.Sync()
	stillGuards(t, node)
	lift(s, put(s, "bans", mallory, ""))
	assert.Equal(t, 200, node.Get(mallory, "/").Status)
}

func TestAPolicyTooLargeForANodeLeavesRoomForTheNext(t *testing.T) {
	t.Parallel()
	s, node := guarded(t)
	shrink(t, s, node, "tideweir_state")
	large := "routes:\n"
	for i := range 300 {
		large += fmt.Sprintf("- {name: r%d, prefix: /%[1]d/}\n", i)
	}
	s.Do(http.MethodPut, "/policy", rig.YAML(large))
	awaitLine(t, node.Log, `tideweir_state is too small`)
	stillGuards(t, node)
	assert.False(t, rig.Call[api.List[store.Node]](s, http.MethodGet, "/nodes", nil).Items[0].Current)

	s.Apply(`routes: [{name: all, limit: {rate: 1/h, burst: 1}}]`)
	assert.Equal(t, statuses{200: 1, 429: 1}, node.Statuses(alice, "/", 2))
}

func TestWhatTrafficLeavesInRedisExpires(t *testing.T) {
	t.Parallel()
	s, ctx := rig.Start(t, quickToBan), context.Background()
	floodUntilBanned(t, s, s.Nginx(rig.Conf{}))
	s.RunJobs()
	keys := s.Redis.Keys(ctx, "*"+mallory+"*").Val()
	require.NotEmpty(t, keys)
	for _, key := range keys {
		assert.Positive(t, s.Redis.TTL(ctx, key).Val(), key)
	}
}
