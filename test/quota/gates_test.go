package quota_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestEachOfTheFourGatesRefusesByItself(t *testing.T) {
	t.Parallel()
	g := start(t, plainPlan+"routes: [{name: chat, prefix: /v1/, guards: [llm], limit: {rate: 1/h, burst: 2, fixed: true}}]")
	from := func(n int) chat {
		c := using(100, 5)
		c.Client = fmt.Sprint("198.51.100.", n)
		return c
	}

	free := g.issue("")
	g.spend(free.Secret, from(1))
	g.spend(free.Secret, from(1))
	g.refuse(free.Secret, from(1), 429, `"error"`)
	assert.EqualValues(t, 2, g.window(free.ID, "day").Requests, "a call refused for its address spends nothing")

	requests := g.limited(`"requests": {"hour": 1}`)
	g.spend(requests.Secret, from(2))
	g.refuse(requests.Secret, from(3), 429, "1 request per hour")

	tokens := g.limited(`"tokens": {"hour": 110}`)
	g.spend(tokens.Secret, from(4))
	g.refuse(tokens.Secret, from(5), 429, "110 tokens per hour")

	slots := g.limited(`"concurrency": 1`)
	g.hold(slots.Secret, "open", from(6))
	g.refuse(slots.Secret, from(7), 429, "1 at a time")
	assert.Equal(t, 5, g.Upstream.Total().Calls)
}

func TestParallelCallsCannotShareTheSameTokens(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, tokens: {minute: 1000}}]")
	k := g.issue("")

	replies := make(chan int)
	for range 20 {
		go func() { replies <- g.send(k.Secret, chat{Cap: 400, Script: standin.Script{Gate: "slow"}}).Status }()
	}
	refused := 0
	rig.Eventually(t, "every call is refused or at the upstream", func() bool {
		for {
			select {
			case status := <-replies:
				assert.Equal(t, 429, status)
				refused++
			default:
				return refused+g.Upstream.Waiting("slow") == 20
			}
		}
	})
	assert.Equal(t, 2, g.Upstream.Total().Calls)
	g.Upstream.Release("slow")
	for range 20 - refused {
		assert.Equal(t, 200, <-replies)
	}
}

func TestACallRefusedForConcurrencySpendsNothing(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+"plans: [{name: p, concurrency: 1, requests: {hour: 9}, tokens: {hour: 999}, budget: {day: 1}}]")
	k := g.issue("")
	g.hold(k.Secret, "open", chat{})
	before := g.standing(k.ID)

	assert.Equal(t, map[int]int{429: 5}, g.statuses(5, 5, func(int) (string, chat) { return k.Secret, chat{} }))
	assert.Equal(t, before, g.standing(k.ID))
}

func TestCallsInTurnAreNeverRefusedForConcurrency(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, concurrency: 1}]")
	nodes, k := []*rig.Node{g.node, g.Nginx(rig.Conf{})}, g.issue("")

	assert.Equal(t, map[int]int{200: 400}, g.statuses(1, 400, func(i int) (string, chat) {
		return k.Secret, chat{Node: nodes[i%2], Stream: i%3 == 0}
	}))
}

func TestCallsUnderTheRequestRateAreNeverRefused(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, requests: {second: 600}}]")
	k := g.issue("")

	// Four callers whose calls last 10 ms cannot pass 400 a second, and go on for three seconds at least.
	assert.Equal(t, map[int]int{200: 1200}, g.statuses(4, 1200, func(int) (string, chat) {
		return k.Secret, chat{Script: standin.Script{Delay: 10e6}}
	}))
}

func TestOneKeyHasOneLimitAcrossRoutesNodesAndPolicyEdits(t *testing.T) {
	t.Parallel()
	const routes = "routes: [{name: %s, prefix: /v1/a/, guards: [llm]}, {name: b, prefix: /v1/, guards: [llm]}]\n"
	g := start(t, fmt.Sprintf(routes, "a")+"plans: [{name: p, requests: {hour: 4}}]")
	other, k := g.Nginx(rig.Conf{}), g.issue("")
	ways := []chat{{}, {Node: other, Path: "/v1/a/chat/completions"}, {Node: other}, {Path: "/v1/a/chat/completions"}}

	g.spend(k.Secret, ways[0])
	g.spend(k.Secret, ways[1])
	g.Apply(fmt.Sprintf(routes, "renamed") + "plans: [{name: new}, {name: p, requests: {hour: 5}, concurrency: 3}]")
	assert.Equal(t, map[int]int{200: 3, 429: 5}, g.statuses(1, 8, func(i int) (string, chat) { return k.Secret, ways[i%4] }))
}

func TestACallMakesOneRedisRoundTripBeforeTheUpstream(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+"plans: [{name: p, tokens: {minute: 9999}, budget: {day: 1}}]\ngroups: [{name: team, plan: p}]")
	k := g.issue(`"group": "team"`)
	g.spend(g.issue("").Secret, chat{}) // loads the script
	asked := g.watchReserves()

	g.hold(k.Secret, "open", chat{})
	assert.Equal(t, 1, asked())
}

func TestAFloodOfRefusalsStaysAwayFromRedis(t *testing.T) {
	t.Parallel()
	g := startWith(t, chatRoute+plainPlan, rig.Conf{Workers: 1})
	spent, hasty, busy := g.limited(`"tokens": {"day": 100}`), g.limited(`"requests": {"day": 1}`), g.limited(`"concurrency": 1`)
	g.spend(spent.Secret, using(100, 0))
	g.spend(hasty.Secret, chat{})
	g.hold(busy.Secret, "open", chat{})
	asked := g.watchReserves()

	const calls = 2000
	for name, next := range map[string]func(int) (string, chat){
		"a bad key":                          func(int) (string, chat) { return "sk-made-up", chat{} },
		"out of tokens":                      func(int) (string, chat) { return spent.Secret, chat{} },
		"out of requests, for varied models": func(i int) (string, chat) { return hasty.Secret, chat{Model: fmt.Sprint("m", i), Cap: calls - i} },
		"out of slots":                       func(int) (string, chat) { return busy.Secret, chat{} },
	} {
		before := asked()
		counts := g.statuses(16, calls, next)
		assert.Equal(t, calls, counts[401]+counts[429], name)
		t.Logf("%s: %d of %d reached Redis", name, asked()-before, calls)
		assert.Less(t, asked()-before, calls/2, name)
	}
}

// watchReserves returns a function that counts the reservations and key checks that Redis has been sent since.
func (g *gateway) watchReserves() func() int {
	monitor, err := net.Dial("tcp", g.RedisServer.Address())
	require.NoError(g.t, err)
	g.t.Cleanup(func() { monitor.Close() })
	fmt.Fprintf(monitor, "AUTH %s\r\nMONITOR\r\n", g.RedisServer.Password)
	lines := bufio.NewScanner(monitor)
	lines.Buffer(nil, 1<<20)
	for range 2 {
		require.True(g.t, lines.Scan())
	}

	var reserves, marks atomic.Int64
	go func() {
		for lines.Scan() {
			if strings.Contains(lines.Text(), ` "reserve" `) {
				reserves.Add(1)
			} else if strings.HasSuffix(lines.Text(), `"echo" "mark"`) {
				marks.Add(1)
			}
		}
	}()
	return func() int {
		before := marks.Load()
		g.Redis.Echo(g.t.Context(), "mark")
		rig.Eventually(g.t, "the monitor has caught up", func() bool { return marks.Load() > before })
		return int(reserves.Load())
	}
}

func TestARefusalForOneFlatChargeIsNotRepeatedForAnother(t *testing.T) {
	t.Parallel()
	g := startWith(t, `
routes: [{name: chat, prefix: /v1/, guards: [llm], llm: {flat_charges: {images: {tokens: 1}, audio: {cost: 0.25}}}}]
plans: [{name: p, budget: {day: 1}}]`, rig.Conf{Workers: 1})
	k := g.issue("")

	g.refuse(k.Secret, chat{Path: "/v1/images/generations"}, http.StatusForbidden, "no price")
	g.spend(k.Secret, chat{Path: "/v1/audio/speech"})
	assert.Equal(t, "0.25", g.used(k.ID).Cost.String())
}
