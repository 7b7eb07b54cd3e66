package quota_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func (g *gateway) report(query string) []usage.Row {
	g.t.Helper()
	return rig.Call[api.UsageReport](g.Stack, http.MethodGet, "/usage?"+query, nil).Rows
}

// inputs returns a report's input tokens under each row's label.
func (g *gateway) inputs(query string) map[string]int64 {
	g.t.Helper()
	sums := map[string]int64{}
	for _, row := range g.report(query) {
		label := row.Day + row.KeyName + row.Group + row.Model
		if !row.Hour.IsZero() {
			label = row.Hour.Format(time.RFC3339)
		}
		sums[label] = row.InputTokens
	}
	return sums
}

func TestUsageIsSummedByKeyGroupModelHourAndDayForThirteenMonths(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan+"groups: [{name: team, plan: p}]\ntimezone: Asia/Kolkata")
	ann, bob := g.issue(`"name": "ann", "group": "team"`), g.issue(`"name": "bob"`)
	g.SetTime(at("2027-03-11T23:45:00+05:30"))
	g.spend(ann.Secret, using(1, 0))
	g.spend(bob.Secret, chat{Model: "a|b", Script: standin.Script{Input: 10}})
	g.SetTime(at("2027-03-12T00:15:00+05:30"))
	g.spend(ann.Secret, using(100, 0))
	g.Do(http.MethodPatch, "/keys/"+ann.ID, rig.Object{"group": ""})
	g.spend(ann.Secret, using(1000, 0))
	g.Do(http.MethodDelete, "/keys/"+bob.ID, nil)
	g.SetTime(at("2028-04-11T12:00:00+05:30"))

	for query, want := range map[string]map[string]int64{
		"by=key":                         {"ann": 1101, "bob": 10},
		"by=group":                       {"team": 101, "": 1010},
		"by=model":                       {"gpt-4.1": 1101, "a|b": 10},
		"by=day":                         {"2027-03-11": 11, "2027-03-12": 1100},
		"by=hour":                        {"2027-03-11T23:00:00+05:30": 11, "2027-03-12T00:00:00+05:30": 1100},
		"by=day,key&group=team":          {"2027-03-11ann": 1, "2027-03-12ann": 100},
		"key=" + bob.ID:                  {"bob": 10},
		"model=gpt-4.1&to=2027-03-12":    {"ann": 1},
		"to=2027-03-12T00:00:00+05:30":   {"ann": 1, "bob": 10},
		"to=2027-03-11T18:31:00Z&by=key": {"ann": 1101, "bob": 10},
	} {
		assert.Equal(t, want, g.inputs("from=2027-03-11&"+query), query)
	}
	assert.Zero(t, g.used(ann.ID), "this month by default")
	assert.Contains(t, g.Refused(http.MethodGet, "/usage?from=2027-01-01", nil).Error(), "before the ledger's start")
	for _, page := range g.Redis.Keys(t.Context(), llmKeys+"ledger:*").Val() {
		assert.Greater(t, g.Redis.TTL(t.Context(), page).Val(), usage.Retention)
	}
}

func TestACallIsPricedAsItBegan(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+plainPlan)
	k := g.issue("")
	g.hold(k.Secret, "open", using(1000, 10))
	g.Apply(chatRoute + plainPlan + "currency: eur\nmodels: [{name: gpt-*, price: {input: 50}}]")
	g.Upstream.Release("open")
	g.spend(k.Secret, using(1000, 10))

	var costs []string
	for _, row := range g.report("") {
		costs = append(costs, row.Cost.String()+" "+row.Currency)
	}
	assert.Equal(t, []string{"0.0505 EUR", "0.00102 USD"}, costs)
}

func TestEstimatedTokensAreKeptApartAndCallsCarryTheProvidersID(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	k := g.issue("")
	g.spend(k.Secret, using(70, 7))
	guess := int64(estimate(g.spend(k.Secret, chat{Stream: true, Script: standin.Script{OmitUsage: true}})))

	used, calls := g.used(k.ID), g.calls(k.ID)
	assert.Equal(t, []int64{70 + guess, guess, 7}, []int64{used.InputTokens, used.EstimatedInputTokens, used.OutputTokens - used.EstimatedOutputTokens})
	require.Len(t, calls, 2)
	assert.Equal(t, []any{"req_2", true, "req_1", false}, []any{calls[0].RequestID, calls[0].Estimated, calls[1].RequestID, calls[1].Estimated})
}

func TestMadeUpModelNamesCannotGrowTheLedger(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+plainPlan)
	k := g.issue("")
	g.statuses(8, 1200, func(i int) (string, chat) {
		return k.Secret, chat{Model: fmt.Sprint("gpt-", i), Script: standin.Script{Status: 404}}
	})
	g.spend(k.Secret, using(5, 5))

	rows := g.inputs("by=model")
	assert.LessOrEqual(t, len(rows), 1002)
	assert.EqualValues(t, 5, rows["gpt-4.1"])
	assert.EqualValues(t, 1200, g.used(k.ID).Failed)
}

func TestNamesStayTextInTheCSV(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+plainPlan)
	g.spend(g.issue(`"name": "=1+1, \"张三\""`).Secret, chat{Model: "@cmd", Script: standin.Script{Input: 3}})

	text, marked := strings.CutPrefix(string(g.Do(http.MethodGet, "/usage.csv?by=key,model", nil)), "\uFEFF")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	assert.True(t, marked)
	assert.Equal(t, []string{`'=1+1, "张三"`, "", "'@cmd", "1", "0", "3"}, rows[1][3:9])
}
