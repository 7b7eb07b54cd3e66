package quota_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestTheEstimateLearnsWithinBoundsForEachKeyAndModel(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	prompt := strings.Repeat("7, 8; 9. ", 100) // under 1 KB, so it is read whole and its estimate does not vary
	// An upstream's error teaches nothing, so this only looks.
	look := func(secret, model string) float64 {
		return float64(estimate(g.send(secret, chat{Prompt: prompt, Model: model, Script: standin.Script{Status: 500}})))
	}
	plain := look(g.issue("").Secret, "")
	teach := func(ratio float64, calls int) string {
		k := g.issue("")
		g.statuses(8, calls, func(int) (string, chat) {
			return k.Secret, chat{Prompt: prompt, Script: standin.Script{Input: int(plain * ratio)}}
		})
		g.settle()
		g.catchUp()
		return k.Secret
	}

	taught := teach(1.3, 200)
	assert.InDelta(t, 1.3, look(taught, "GPT-4.1")/plain, 0.01)
	assert.InDelta(t, 1, look(taught, "o3")/plain, 0.01, "another model")
	assert.InDelta(t, 2, look(teach(50, 200), "")/plain, 0.01, "the ceiling")
	assert.InDelta(t, 0.86, look(teach(0.8, 1000), "")/plain, 0.01, "the floor")
	assert.InDelta(t, 1, look(teach(0.005, 300), "")/plain, 0.01, "calls that cost nearly nothing")
}

// withHistory makes a key whose ledger holds 1,000 tokens in each of some earlier hours.
func (g *gateway) withHistory(plan string, hours int) control.Issued {
	k := g.issue(`"plan": "` + plan + `"`)
	for i := range hours {
		hour := rig.Epoch.Add(-time.Duration(i+3) * time.Hour).Unix()
		require.NoError(g.t, g.Redis.HSet(g.t.Context(), fmt.Sprint(llmKeys, "ledger:", k.ID, ":", hour/86400), fmt.Sprint(hour, "|input|USD||gpt-4.1"), 1000).Err())
	}
	return k
}

// jump spends tokens, has the daemon judge them, and returns how many anomalies the key has raised in all.
func (g *gateway) jump(k control.Issued, tokens int) int {
	g.t.Helper()
	g.spendSoon(k.Secret, using(tokens, 0))
	g.catchUp()
	return len(g.alerts("key_anomaly", k.ID))
}

const watchedPlans = `plans:
  - {name: p, anomaly: {floor: 2000}}
  - {name: brief, anomaly: {floor: 2000, hold: 10m}}
  - {name: alert, anomaly: {floor: 2000, action: alert}}
  - {name: "off", anomaly: {floor: 2000, action: "off"}}
  - {name: default}
`

func TestOnlyAJumpAboveTheFactorAndTheFloorWithHistoryIsAnAnomaly(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+watchedPlans)
	assert.Zero(t, g.jump(g.withHistory("p", 23), 90_000), "too little history")
	assert.Zero(t, g.jump(g.withHistory("default", 30), 90_000), "under the floor")
	assert.Zero(t, g.jump(g.withHistory("off", 30), 90_000), "switched off")

	alerted := g.withHistory("alert", 30)
	assert.Equal(t, 1, g.jump(alerted, 90_000))
	g.spend(alerted.Secret, chat{Cap: 50_000})

	k := g.withHistory("p", 24)
	assert.Zero(t, g.jump(k, 5000), "five times the median")
	assert.Equal(t, 1, g.jump(k, 1))
	assert.Equal(t, 1, g.jump(k, 1495))
	g.refuse(k.Secret, chat{}, 429, "1500 tokens per hour, reduced after unusual use")
}

func TestAConfirmedJumpBecomesTheKeysLevelAndAClearedOneDoesNot(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+watchedPlans)
	confirmed, cleared := g.withHistory("p", 30), g.withHistory("p", 30)
	for action, k := range map[string]control.Issued{"confirm": confirmed, "clear": cleared} {
		require.Equal(t, 1, g.jump(k, 6000))
		g.refuse(k.Secret, chat{Cap: 2000}, 429, "reduced")
		g.Do(http.MethodPost, "/keys/"+k.ID+"/anomaly/"+action, nil)
		assert.False(t, g.alerts("key_anomaly", k.ID)[0].Open)
		g.spendSoon(k.Secret, chat{Cap: 2000})
		g.Advance(2 * time.Second)
		assert.Equal(t, 1, g.jump(k, 90_000), "the rest of the same hour, after %s", action)
	}

	g.Advance(3 * time.Hour)
	assert.Equal(t, 1, g.jump(confirmed, 96_000))
	assert.Equal(t, 2, g.jump(cleared, 96_000))
	assert.Equal(t, 409, g.Refused(http.MethodPost, "/keys/"+confirmed.ID+"/anomaly/clear", nil).Status)
}

func TestAHoldPassesWithoutTheDaemonAndTheSameHourIsNotJudgedAgain(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+watchedPlans)
	k := g.withHistory("brief", 30)
	require.Equal(t, 1, g.jump(k, 6000))
	g.StopDaemon()
	g.refuse(k.Secret, chat{Cap: 2000}, 429, "reduced")

	g.Advance(11 * time.Minute)
	g.spend(k.Secret, chat{Cap: 2000})
	require.NoError(t, g.StartDaemon())
	assert.Equal(t, 1, g.jump(k, 10))
	assert.False(t, g.standing(k.ID).Anomaly.Is(key.Pending, g.Now()))

	g.Advance(time.Hour)
	assert.Equal(t, 2, g.jump(k, 6000), "the next hour")
}

func TestAPromoOnAnLLMRouteSuspendsAnomalies(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+watchedPlans)
	promo := func(route string) {
		g.Do(http.MethodPut, "/promos/launch", rig.Object{"start": rig.Epoch, "end": rig.Epoch.Add(20 * time.Minute), "multiplier": 3, "routes": []string{route}})
	}
	promo("default")
	assert.Equal(t, 1, g.jump(g.withHistory("p", 30), 6000), "a promo elsewhere")

	promo("chat")
	k := g.withHistory("p", 30)
	assert.Zero(t, g.jump(k, 6000))
	g.Advance(30 * time.Minute)
	assert.Zero(t, g.jump(k, 10), "the hour that held the promo")
	g.Advance(2 * time.Hour)
	assert.Equal(t, 1, g.jump(k, 6000))
}

func TestAKeyThatKeepsNearItsLimitIsFlagged(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, tokens: {day: 1000}}]")
	heavy, light := g.issue(""), g.issue("")
	for day := range 3 {
		assert.Empty(t, g.alerts("near_limit", heavy.ID), "after %d days", day)
		g.Advance(24 * time.Hour)
		for range 3 {
			g.spend(heavy.Secret, using(410, 0))
			g.spend(light.Secret, chat{Cap: 600, Script: standin.Script{Input: 100}})
		}
		g.RunJobs()
	}
	g.RunJobs()
	assert.Len(t, g.alerts("near_limit", heavy.ID), 1)
	assert.Empty(t, g.alerts("near_limit", light.ID))
}

func TestABudgetAlertsOnceAtEightyPercentAndOnceWhenUsedUp(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+"plans: [{name: p, budget: {day: 0.001}}]\ngroups: [{name: team, plan: p}]")
	k := g.issue(`"name": "ann", "group": "team"`)
	alerts := func(subject string) []int {
		g.catchUp()
		return []int{len(g.alerts("budget_80", subject)), len(g.alerts("budget_100", subject))}
	}

	g.spend(k.Secret, chat{Cap: 450, Script: standin.Script{Input: 799}})
	assert.Equal(t, []int{0, 0}, alerts(k.ID), "a reservation is not spending")
	g.spend(k.Secret, using(1, 0))
	g.spend(k.Secret, using(100, 0))
	require.Equal(t, []int{1, 0}, alerts(k.ID))
	assert.Equal(t, `key "ann" has spent 80% of its budget for 2027-03-10: 0.0008 of 0.001 USD`, g.alerts("budget_80", k.ID)[0].Message)
	g.refuse(k.Secret, chat{Cap: 400}, 429, "per day")
	assert.Equal(t, []int{1, 0}, alerts(k.ID), "one large call that does not fit")
	g.spend(k.Secret, using(100, 0))
	assert.Equal(t, []int{1, 1}, alerts(k.ID))
	assert.Equal(t, []int{1, 1}, alerts("group:team"))

	g.Advance(24 * time.Hour)
	g.spend(k.Secret, using(995, 0))
	g.refuse(k.Secret, chat{}, 429, "per day")
	assert.Equal(t, []int{2, 2}, alerts(k.ID), "the next day, refused just short of the whole")
	assert.Equal(t, []int{2, 2}, alerts("group:team"))
}
