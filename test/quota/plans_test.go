package quota_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestModelRules(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+`plans: [{name: p, requests: {day: 3}, allowed_models: [gpt-4.1*, o3], model_limits: [{model: "*-big*", requests: {day: 1}}]}]`)
	k := g.issue("")

	for _, model := range []string{"o3-pro", "gpt-4x1", "my-gpt-4.1"} {
		g.refuse(k.Secret, chat{Model: model}, 403, "may not use the model '"+model+"'")
	}
	g.spend(k.Secret, chat{Model: "gpt-4.1-big"})
	g.refuse(k.Secret, chat{Model: "GPT-4.1-BIG-2"}, 429, "per day on *-big*")
	g.spend(k.Secret, chat{Model: "O3"})
	g.spend(k.Secret, chat{Model: "gpt-4.1"})
	g.refuse(k.Secret, chat{Model: "o3"}, 429, "3 requests per day")
}

func TestAGroupSharesOneQuotaAboveEachKeysOwn(t *testing.T) {
	t.Parallel()
	const plans = "plans: [{name: p, requests: {day: 2}}, {name: small, requests: {day: 3}}, {name: large, requests: {day: 4}}]\n"
	g := start(t, chatRoute+plans+"groups: [{name: team, plan: small}, {name: others, plan: small}]")
	first, second := g.issue(`"group": "team"`), g.issue(`"group": "team", "overrides": {"requests": {"day": 100}}`)

	g.spend(first.Secret, chat{})
	g.spend(first.Secret, chat{})
	g.refuse(first.Secret, chat{}, 429, "The key may use 2 requests")
	g.spend(second.Secret, chat{})
	g.refuse(second.Secret, chat{}, 429, "The key's group may use 3 requests")
	g.spend(g.issue(`"group": "others"`).Secret, chat{})

	g.Apply(chatRoute + plans + "groups: [{name: team, plan: large}, {name: others, plan: small}]")
	g.spendSoon(second.Secret, chat{})
	g.refuse(second.Secret, chat{}, 429, "group may use 4 requests")
}

func TestOverridesReplaceOnlyWhatTheyName(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, tokens: {day: 100, month: 1000}}]")
	k := g.limited(`"tokens": {"day": 500}`)
	limits := func() []int64 { return []int64{g.window(k.ID, "day").TokenLimit, g.window(k.ID, "month").TokenLimit} }
	g.spend(k.Secret, chat{Cap: 400})

	g.Apply(chatRoute + "plans: [{name: p, tokens: {day: 200, month: 2000}}]")
	assert.Equal(t, []int64{500, 2000}, limits())
	g.Do(http.MethodPatch, "/keys/"+k.ID, rig.Object{"overrides": rig.Object{}})
	g.RunJobs()
	g.Apply(chatRoute + "plans: [{name: p, tokens: {day: 300, month: 3000}}]")
	assert.Equal(t, []int64{300, 3000}, limits())
	assert.Contains(t, g.Refused(http.MethodPatch, "/keys/"+k.ID, rig.Object{"overrides": rig.Object{"tokens": rig.Object{"week": 1}}}).Error(), "overrides.tokens")
}

func TestTopUpsAndKeysLapseWithoutTheDaemon(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+"plans: [{name: p, tokens: {day: 100}, budget: {month: 0.0001}}]")
	k, trial := g.issue(""), g.issue(`"expires": "2027-03-11T08:00:00+08:00"`)
	topUps, large := "/keys/"+k.ID+"/top-ups", chat{Cap: 150}
	for range 2 {
		g.Do(http.MethodPost, topUps, rig.Object{"id": "order-1", "window": "day", "tokens": 100})
	}
	assert.EqualValues(t, 200, g.window(k.ID, "day").TokenLimit, "a retry adds nothing")
	assert.Equal(t, 409, g.Refused(http.MethodPost, topUps, rig.Object{"id": "order-1", "window": "day", "tokens": 999}).Status)
	assert.Contains(t, g.Refused(http.MethodPost, topUps, rig.Object{"tokens": 5}).Error(), "no token limit per month")
	g.Do(http.MethodPost, topUps, rig.Object{"budget": 0.001})
	g.refuse(g.issue(`"expires": "1970-01-01T00:00:00Z"`).Secret, chat{}, 401, "expired")
	g.RunJobs()
	g.StopDaemon()

	g.spend(k.Secret, large)
	g.spend(trial.Secret, chat{})
	g.SetTime(at("2027-03-11T00:00:01Z"))
	g.refuse(trial.Secret, chat{}, 401, "expired")
	g.refuse(k.Secret, large, 429, "100 tokens per day")
	g.spend(k.Secret, chat{Cap: 80})
	g.SetTime(at("2027-04-01T00:00:01Z"))
	g.refuse(k.Secret, chat{Cap: 80}, 429, "0.0001 USD per month")
}

func TestOutputWeightCountsInTheQuotaButNotInTheLedger(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, output_weight: 1.1, tokens: {day: 1000}}]")
	k := g.issue("")
	g.spend(k.Secret, using(100, 10))

	assert.EqualValues(t, 111, g.window(k.ID, "day").Tokens)
	assert.EqualValues(t, 10, g.used(k.ID).OutputTokens)
	g.refuse(k.Secret, chat{Cap: 850}, 429, "1000 tokens per day")
}

func TestMoneyIsExactWithCachedInputAtItsOwnPrice(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+`
plans: [{name: p, budget: {month: 1000000}}]
models:
  - {name: gpt-*, price: {input: 600}}
  - {name: gpt-4.1, price: {input: 0.1, cached_input: 0.025, cache_write: 0.125, output: 0.7}}`)
	k := g.issue("")

	g.spend(k.Secret, chat{Model: "gpt-dear", Script: standin.Script{Input: 9_000_000, Output: 1_000_001}})
	g.statuses(4, 100, func(i int) (string, chat) {
		return k.Secret, chat{Stream: i%2 == 0, Script: standin.Script{Input: 1001, Cached: 333, CacheWrite: 7, Output: 9}}
	})
	g.settle()
	// 10,000,001 × 600, and 100 × (661 × 0.1 + 333 × 0.025 + 7 × 0.125 + 9 × 0.7), in millionths.
	assert.Equal(t, "6000.00876", g.used(k.ID).Cost.String())
	assert.Equal(t, "6000.00876", g.window(k.ID, "month").Spent.String())
}

func TestAModelWithNoPriceNeverRunsUnderABudget(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+"plans: [{name: p}, {name: paid, budget: {month: 5}}]\ngroups: [{name: team, plan: paid}]")
	call := using(5, 5)
	call.Model = "llama"

	g.refuse(g.issue(`"plan": "paid"`).Secret, call, 403, "no price for the model 'llama'")
	g.refuse(g.issue(`"group": "team"`).Secret, call, 403, "no price")
	free := g.issue("")
	g.spend(free.Secret, call)
	assert.EqualValues(t, 1, g.used(free.ID).Unpriced)
}

func TestACallThatCanNeverFitSaysSo(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+plainPlan)
	for _, terms := range []string{`"tokens": {"minute": 1000}`, `"budget": {"month": 0.001}`} {
		k := g.limited(terms)
		for _, call := range []chat{{Cap: 1001}, {Cap: -1, Prompt: strings.Repeat("a long story ", 1000)}} {
			reply := g.refuse(k.Secret, call, 429, "can never fit")
			assert.Equal(t, "false", reply.Header.Get("x-should-retry"))
		}
		g.spend(k.Secret, chat{Cap: -1})
	}
}

func TestUseBeyondTheReservationBecomesDebt(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, tokens: {hour: 1000}}]")
	k, call := g.issue(""), using(10, 5000)
	call.Cap = -1

	g.spend(k.Secret, call)
	g.refuse(k.Secret, chat{}, 429, "used or reserved 5010 tokens")
}

func TestAStreamThatOutrunsTheQuotaIsEndedAndCharged(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, tokens: {day: 300}}]")
	k := g.issue("")

	node, request := g.request(k.Secret, chat{Cap: -1, Stream: true, Script: standin.Script{Events: 5000, Interval: time.Millisecond}})
	response, err := node.Client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	events, _ := io.ReadAll(response.Body) // the connection is cut after the error event
	assert.Contains(t, string(events), "used up the key's quota")
	g.settle()
	assert.GreaterOrEqual(t, g.window(k.ID, "day").Tokens, int64(300))
	rig.Eventually(t, "the upstream is idle", func() bool { return g.Upstream.Total().InFlight == 0 })
	assert.Equal(t, 1, g.Upstream.Total().Abandoned, "the provider is told to stop")
	g.refuse(k.Secret, chat{}, 429, "per day")
}

func TestAPlanOrGroupThatKeysUseCannotBeDropped(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p}, {name: old}]\ngroups: [{name: team, plan: p}]")
	k, trial := g.issue(`"plan": "old", "group": "team"`), g.issue(`"plan": "old", "expires": "2027-03-11T00:00:00Z"`)

	problem := g.Refused(http.MethodPut, "/policy", rig.YAML(chatRoute+plainPlan)).Error()
	assert.Contains(t, problem, `"old" is missing but still has keys (2)`)
	assert.Contains(t, problem, `"team" is missing`)
	g.spend(k.Secret, chat{})

	g.Do(http.MethodDelete, "/keys/"+k.ID, nil)
	g.Advance(24 * time.Hour)
	g.Apply(chatRoute + plainPlan)
	g.refuse(trial.Secret, chat{}, 401, "expired")
	assert.Contains(t, g.Refused(http.MethodPatch, "/keys/"+trial.ID, rig.Object{"expires": ""}).Error(), "no plan named")
}
