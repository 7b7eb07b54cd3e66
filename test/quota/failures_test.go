package quota_test

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const oneSlot = "plans: [{name: p, concurrency: 1, tokens: {hour: 100000}}]\n"

// impatient gives up on the upstream at once under /v1/impatient/.
var impatient = rig.Conf{Server: rig.UsualServer + `
location /v1/impatient/ { include BUNDLE/llm.conf; proxy_read_timeout 50ms; proxy_pass http://upstream; }`}

const impatientPath = "/v1/impatient/chat/completions"

func (g *gateway) expectOutage() {
	g.node.Log.Expect("Redis does not answer|lua tcp socket|LOADING|Connection re")
	g.DaemonLog.Expect("pausing|a job failed|reading a feed failed")
}

// assertBalanced checks that a key's counters hold what its ledger does, and so no reservation.
func (g *gateway) assertBalanced(id string) usage.Totals {
	g.t.Helper()
	used := g.used(id)
	for _, name := range []string{"hour", "day", "month"} {
		w := g.window(id, name)
		assert.Equal(g.t, []any{used.Requests, used.InputTokens + used.OutputTokens, used.Cost}, []any{w.Requests, w.Tokens, w.Spent}, name)
	}
	return used
}

func TestTheSlotComesBackAfterAnAbortATimeoutAndAKilledWorker(t *testing.T) {
	t.Parallel()
	g := startWith(t, chatRoute+oneSlot, impatient)
	g.node.Log.Expect("upstream timed out|exited on signal 9")
	k := g.issue("")

	require.NoError(t, g.hold(k.Secret, "never", chat{})())
	g.settle()
	g.refuse(k.Secret, chat{Path: impatientPath, Script: standin.Script{Gate: "never"}}, 504, "")
	g.settle()

	g.hold(k.Secret, "never", chat{})
	g.StopDaemon()
	for _, worker := range g.node.Workers() {
		pid, _ := strconv.Atoi(worker)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	rig.Eventually(t, "the workers are gone", func() bool { return g.Upstream.Total().InFlight == 0 })
	g.node.Client.CloseIdleConnections()
	g.Advance(11 * time.Second)
	g.spendSoon(k.Secret, using(5, 5))

	require.NoError(t, g.StartDaemon())
	assert.EqualValues(t, 4, g.assertBalanced(k.ID).Requests)
	lapsed := g.calls(k.ID)[1]
	assert.Equal(t, []any{0, true, lapsed.InputEstimate}, []any{lapsed.Status, lapsed.Estimated, lapsed.InputTokens})
}

func TestAKeyWithNoAllowanceGets503WhileRedisIsStoppedAndOpenCallsSettleOnceAfterwards(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+"plans: [{name: p, tokens: {hour: 100000}}]")
	g.expectOutage()
	k, unused := g.issue(""), g.issue("")
	stream := g.open(k.Secret, chat{Script: standin.Script{Gate: "open", Input: 700, Output: 7}})
	defer stream.Body.Close()

	g.RedisProcess.Stop()
	assert.Equal(t, map[int]int{503: 50}, g.statuses(5, 50, func(int) (string, chat) { return unused.Secret, chat{} }))
	g.Upstream.Release("open")
	rest, err := io.ReadAll(stream.Body)
	require.NoError(t, err)
	assert.Contains(t, string(rest), "[DONE]")
	g.node.Reload() // the spool outlives the workers

	g.StartRedis()
	g.spendSoon(k.Secret, using(1, 1))
	rig.Eventually(t, "the spooled call is settled", func() bool { return g.used(k.ID).InputTokens == 701 })
	assert.Equal(t, usage.Totals{Requests: 2, InputTokens: 701, OutputTokens: 8, Cost: 717_000}, g.assertBalanced(k.ID))
}

func TestReservationsThatTimeOutOnAFrozenRedisLeaveNothing(t *testing.T) {
	t.Parallel()
	g := startWith(t, chatRoute+"plans: [{name: p, tokens: {hour: 100000}}]", rig.Conf{Workers: 1})
	g.expectOutage()
	k, unused := g.issue(""), g.issue("")
	g.spend(k.Secret, using(1, 1))
	// Only a connection that is already open carries a reservation to a frozen Redis. A pause opens several.
	require.NoError(t, g.Redis.ClientPause(t.Context(), 100*time.Millisecond).Err())
	g.statuses(16, 16, func(i int) (string, chat) { return "unknown-" + strconv.Itoa(i), chat{} })
	stream := g.open(k.Secret, chat{Script: standin.Script{Gate: "open", Input: 700, Output: 7}})
	defer stream.Body.Close()
	asked := g.watchReserves()

	g.RedisProcess.Signal(syscall.SIGSTOP)
	defer g.RedisProcess.Signal(syscall.SIGCONT)
	time.AfterFunc(100*time.Millisecond, func() { g.Upstream.Release("open") }) // its settlement times out too, so Redis gets it twice
	// Were each to wait for its own timeout, these would take minutes.
	assert.Equal(t, map[int]int{503: 400}, g.statuses(8, 400, func(int) (string, chat) { return unused.Secret, chat{} }))
	g.RedisProcess.Signal(syscall.SIGCONT)

	g.spendSoon(k.Secret, using(1, 1))
	rig.Eventually(t, "the spooled call is settled", func() bool { return g.used(k.ID).InputTokens == 702 })
	g.settle()
	assert.Zero(t, g.assertBalanced(unused.ID))
	assert.Greater(t, asked(), 1, "reservations reached Redis after their callers had gone")
	assert.LessOrEqual(t, asked(), 8+1, "only the first calls waited for Redis")
	assert.Equal(t, usage.Totals{Requests: 3, InputTokens: 702, OutputTokens: 9, Unpriced: 3}, g.assertBalanced(k.ID))
}

func TestAStreamKeepsItsLeaseThroughAReloadAndSettlesOnce(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+oneSlot)
	k := g.issue("")
	g.hold(k.Secret, "open", using(700, 7))
	g.node.Reload()

	leaseEnd := func() float64 {
		leases := g.Redis.ZRangeWithScores(t.Context(), llmKeys+"leases", 0, 0).Val()
		require.Len(t, leases, 1)
		return leases[0].Score
	}
	for range 2 {
		before := leaseEnd()
		rig.Eventually(t, "the old worker renews the lease", func() bool { return leaseEnd() > before })
	}
	g.refuse(k.Secret, chat{}, 429, "1 at a time")
	g.Upstream.Release("open")
	g.settle()
	assert.Equal(t, usage.Totals{Requests: 1, InputTokens: 700, OutputTokens: 7, Unpriced: 1}, g.assertBalanced(k.ID))
}

func TestALateSettlementCorrectsALapsedLease(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+oneSlot)
	k := g.issue("")
	g.hold(k.Secret, "open", using(700, 7))

	g.Advance(5 * time.Minute)
	g.settle()
	assert.Positive(t, g.assertBalanced(k.ID).EstimatedInputTokens)

	g.Upstream.Release("open")
	rig.Eventually(t, "the call is settled", func() bool { return g.used(k.ID).InputTokens == 700 })
	assert.Equal(t, usage.Totals{Requests: 1, InputTokens: 700, OutputTokens: 7, Cost: 714_000}, g.assertBalanced(k.ID))
	assert.Len(t, g.calls(k.ID), 1)
}

func TestAnyMixOfEndingsLeavesNoReservationOrSlot(t *testing.T) {
	t.Parallel()
	conf := impatient
	conf.Server += "location /v1/down/ { include BUNDLE/llm.conf; proxy_pass http://" + rig.Address(rig.FreePort(t)) + "; }"
	g := startWith(t, chatRoute+prices+`
plans:
  - {name: p, concurrency: 6, tokens: {hour: 30000}, model_limits: [{model: gpt-*, concurrency: 5, budget: {hour: 1}}]}
  - {name: shared, concurrency: 12, output_weight: 2.5}
groups: [{name: team, plan: shared}]`, conf)
	g.node.Log.Expect(`upstream timed out|connect\(\) failed`)

	for seed := range uint64(3) {
		var ids, secrets []string
		for range 3 {
			k := g.issue(`"group": "team"`)
			ids, secrets = append(ids, k.ID), append(secrets, k.Secret)
		}
		inParallel(16, 250, func(i int) {
			random := rand.New(rand.NewPCG(seed, uint64(i)))
			g.endAnyhow(secrets[random.IntN(3)], random)
		})
		rig.Eventually(t, "the upstream is idle", func() bool { return g.Upstream.Total().InFlight == 0 })
		g.settle()
		for _, id := range ids {
			used := g.assertBalanced(id)
			assert.True(t, used.Failed > 0 && used.EstimatedInputTokens > 0 && used.InputTokens > used.EstimatedInputTokens, "seed %d: %+v", seed, used)
		}
	}
}

// endAnyhow makes a call that finishes, fails or is abandoned.
func (g *gateway) endAnyhow(secret string, random *rand.Rand) {
	c := using(random.IntN(900), random.IntN(100))
	c.Stream, c.Cap, c.Events, c.Prompt = random.IntN(2) == 0, []int{-1, 100, 900}[random.IntN(3)], 3, strings.Repeat("word ", random.IntN(300))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	switch random.IntN(9) {
	case 0:
		c.Status = []int{400, 429, 500}[random.IntN(3)]
	case 1:
		c.OmitUsage = true
	case 2:
		c.Path = "/v1/down/chat/completions"
	case 3:
		c.Path, c.Gate = impatientPath, "never"
	case 4, 5:
		c.Gate, c.StallAfter = "never", random.IntN(3)
		time.AfterFunc(time.Duration(random.IntN(30))*time.Millisecond, cancel)
	}
	node, request := g.request(secret, c)
	if response, err := node.Client.Do(request.WithContext(ctx)); err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		assert.NotEqual(g.t, http.StatusServiceUnavailable, response.StatusCode)
	}
}
