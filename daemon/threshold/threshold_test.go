package threshold_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// New York's clocks go forward on the Sunday after this Saturday.
var saturday = time.Date(2027, time.March, 13, 18, 0, 0, 0, time.UTC)

func rulesOf(t *testing.T, source string) *threshold.Rules {
	t.Helper()
	p, err := policy.Parse([]byte(source))
	require.NoError(t, err)
	return new(threshold.Rules{}.WithPolicy(p))
}

// teach gives every route a week in which its busiest clients sent one rate.
func teach(rules *threshold.Rules, clientRate float64) {
	var history baseline.RouteHistory
	for at := saturday.Add(-7 * 24 * time.Hour); at.Before(saturday); at = at.Add(calendar.SlotLength) {
		history.Add(baseline.Observation{Summary: baseline.Summary{Start: at, TotalRate: 100, ClientRate: clientRate}})
	}
	rules.Learned = map[string]baseline.Learned{}
	for _, route := range rules.Routes {
		rules.Learned[route.Name] = history.Learn(rules.Calendar, saturday)
	}
}

func rates(rules *threshold.Rules, at time.Time) map[string]float64 {
	all := map[string]float64{}
	for _, route := range rules.Routes[:len(rules.Routes)-2] {
		all[route.Name] = rules.At(&route, at).ClientRate
	}
	return all
}

const everyKind = `
periods: []
routes:
  - {name: plain, prefix: /a, limit: {rate: 10/s}}
  - {name: bounded, prefix: /b, limit: {rate: 10/s, floor: 8/s, ceiling: 15/s}}
  - {name: fixed, prefix: /c, limit: {rate: 10/s, fixed: true}}
  - {name: sensitive, prefix: /d, sensitive: true, limit: {rate: 10/s}}
  - {name: slow, prefix: /e, limit: {rate: 30/m}}`

func TestLearningStaysBetweenTheFloorAndTheCeiling(t *testing.T) {
	t.Parallel()
	rules := rulesOf(t, everyKind)
	teach(rules, 0.1)
	assert.Equal(t, map[string]float64{"plain": 2, "bounded": 8, "fixed": 10, "sensitive": 2, "slow": 0.5}, rates(rules, saturday))
	teach(rules, 500)
	assert.Equal(t, map[string]float64{"plain": 100, "bounded": 15, "fixed": 10, "sensitive": 10, "slow": 0.5}, rates(rules, saturday))
}

func TestAPeriodScalesTheHeadroomAndNeverTheBaseline(t *testing.T) {
	t.Parallel()
	rules := rulesOf(t, "{}")
	teach(rules, 20)
	route := rules.Route("default")
	for hour, factor := range map[int]float64{9: 0.5, 13: 1, 17: 1.5} {
		got := rules.At(route, saturday.Add(time.Duration(hour)*time.Hour))
		assert.InDelta(t, 20, got.Client.Baseline, 0.01)
		assert.InEpsilon(t, 20+got.Client.Headroom*factor, got.ClientRate, 0.05)
	}
}

func TestOverlappingPromosUseTheLargestAndDefenceHalvesWhatIsLeft(t *testing.T) {
	t.Parallel()
	rules := rulesOf(t, everyKind)
	end := saturday.Add(time.Hour)
	rules.Promos = []promo.Promo{{ID: "big", Start: saturday, End: end, Multiplier: 10}, {ID: "small", Start: saturday, End: end, Multiplier: 2}}
	assert.Equal(t, map[string]float64{"plain": 30, "bounded": 15, "fixed": 10, "sensitive": 10, "slow": 1.5}, rates(rules, saturday))

	rules.Stances = map[string]posture.Stance{}
	for _, route := range rules.Routes {
		rules.Stances[route.Name] = posture.Stance{Level: posture.Defence, Since: saturday, Until: end.Add(time.Hour), Rush: 1}
	}
	assert.InDelta(t, 15, rates(rules, end.Add(-time.Millisecond))["plain"], 0)
	assert.Equal(t, map[string]float64{"plain": 5, "bounded": 8, "fixed": 10, "sensitive": 5, "slow": 0.25}, rates(rules, end))
}

func TestAScheduleAgreesWithTheThresholdOfEveryMoment(t *testing.T) {
	t.Parallel()
	rules := rulesOf(t, `
timezone: America/New_York
periods: [{name: night, from: "22:15", to: "02:30", factor: 0.5}, {name: day, from: "09:00", to: "17:00:30", factor: 2}]`)
	teach(rules, 20)
	rules.Promos = []promo.Promo{
		{ID: "once", Start: saturday.Add(100 * time.Minute), End: saturday.Add(9 * time.Hour), Multiplier: 2, LeadIn: "7m"},
		{ID: "often", Cron: "45 */2 * * *", Duration: "100m", CoolDown: "30m", LeadIn: "10m", Multiplier: 3},
	}
	route := rules.Route("default")
	steps := rules.Timeline(saturday, saturday.Add(48*time.Hour)).Steps(route)
	for at, i := saturday, 0; at.Before(saturday.Add(48 * time.Hour)); at = at.Add(15 * time.Second) {
		for i+1 < len(steps) && !steps[i+1].From.After(at) {
			i++
		}
		require.InDelta(t, rules.At(route, at).ClientRate, steps[i].Rate, 0, at)
	}
}
