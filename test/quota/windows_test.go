package quota_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func at(text string) time.Time {
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return moment
}

func TestEveryWindowBoundsRequestsTokensAndMoney(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+plainPlan)
	// Each limit has room for one call of 100 tokens.
	limits := map[string]string{"requests": "1", "tokens": "110", "budget": "0.00011"}
	call := using(100, 0)

	for measure, limit := range limits {
		k := g.limited(fmt.Sprintf(`%q: {"second": %s}`, measure, limit))
		rig.Eventually(t, measure+" run out within a second", func() bool { return strings.Contains(g.send(k.Secret, call).Body, "per second") })
		g.spendSoon(k.Secret, call)
	}
	for _, w := range []struct {
		name          string
		inside, later time.Duration
	}{
		{"minute", 20 * time.Second, 41 * time.Second},
		{"hour", 58 * time.Minute, 2 * time.Minute},
		{"day", 4 * time.Hour, time.Hour},
		{"month", 20 * 24 * time.Hour, 24 * time.Hour},
	} {
		var secrets []string
		for measure, limit := range limits {
			k := g.limited(fmt.Sprintf(`%q: {%q: %s}`, measure, w.name, limit))
			g.spend(k.Secret, call)
			secrets = append(secrets, k.Secret)
		}
		g.Advance(w.inside)
		for _, secret := range secrets {
			g.refuse(secret, call, 429, "per "+w.name)
		}
		g.Advance(w.later)
		for _, secret := range secrets {
			g.spend(secret, call)
		}
	}
}

func TestASlidingWindowDoesNotStartAfreshOnTheHour(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, requests: {hour: 2}}]")
	k := g.issue("")
	g.spend(k.Secret, chat{})
	g.Advance(50 * time.Minute)
	g.spend(k.Secret, chat{})

	g.Advance(15 * time.Minute)
	g.spend(k.Secret, chat{})
	wait, _ := strconv.Atoi(g.refuse(k.Secret, chat{}, 429, "per hour").Header.Get("Retry-After"))
	assert.InDelta(t, 45*60, wait, 60, "until the second call leaves the window")
}

func TestDaysAndMonthsTurnAtLocalMidnightWithoutTheDaemon(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan+"timezone: America/New_York")
	spans := []struct{ window, first, end, secret string }{
		{window: "day", first: "2027-03-12T23:59:00-05:00", end: "2027-03-13T00:00:00-05:00"},
		{window: "day", first: "2027-03-14T00:00:01-05:00", end: "2027-03-15T00:00:00-04:00"}, // 23 hours
		{window: "month", first: "2027-04-01T00:00:01-04:00", end: "2027-05-01T00:00:00-04:00"},
		{window: "day", first: "2027-11-07T00:00:01-04:00", end: "2027-11-08T00:00:00-05:00"}, // 25 hours
		{window: "month", first: "2027-12-01T00:00:01-05:00", end: "2028-01-01T00:00:00-05:00"},
		{window: "month", first: "2028-02-01T00:00:01-05:00", end: "2028-03-01T00:00:00-05:00"}, // 29 days
	}
	for i, span := range spans {
		spans[i].secret = g.limited(fmt.Sprintf(`"requests": {%q: 1}`, span.window)).Secret
	}
	g.StopDaemon()

	for _, span := range spans {
		g.SetTime(at(span.first))
		g.spend(span.secret, chat{})
		g.SetTime(at(span.end).Add(-40 * time.Second))
		wait, _ := strconv.Atoi(g.refuse(span.secret, chat{}, 429, "per "+span.window).Header.Get("Retry-After"))
		assert.True(t, wait > 0 && wait <= 41, "%d s until %s", wait, span.end)
		g.SetTime(at(span.end).Add(time.Second))
		g.spend(span.secret, chat{})
	}
}

func TestACallOverMidnightIsChargedToTheDayItBegan(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+"plans: [{name: p, tokens: {day: 1000}}]")
	k := g.issue("")
	g.SetTime(at("2027-03-10T23:59:00Z"))
	g.hold(k.Secret, "open", using(900, 5))
	g.SetTime(at("2027-03-11T00:00:01Z"))
	g.Upstream.Release("open")

	rig.Eventually(t, "the call is settled", func() bool { return g.used(k.ID).InputTokens == 900 })
	assert.Zero(t, g.window(k.ID, "day").Tokens)
	assert.EqualValues(t, 905, g.window(k.ID, "month").Tokens)
	assert.Equal(t, "2027-03-10", g.report("by=day")[0].Day)
}

func TestEveryCounterExpiresAtItsWindowsEnd(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+prices+`
plans: [{name: p, requests: {second: 99, minute: 99, hour: 99}, budget: {day: 0.0001}, model_limits: [{model: gpt-*, tokens: {hour: 999}}]}]
groups: [{name: team, plan: p}]`)
	k, failing := g.issue(`"group": "team"`), chat{}
	failing.Status = 500
	g.send(k.Secret, failing)
	require.NoError(t, g.hold(k.Secret, "never", chat{})())
	g.spend(k.Secret, using(90, 5))
	g.refuse(k.Secret, chat{}, 429, "per day")

	left := map[string]time.Duration{
		":second": time.Second, ":minute": time.Minute, ":hour": time.Hour,
		":2027-03-10": at("2027-03-11T00:00:00Z").Sub(rig.Epoch), ":2027-03": at("2027-04-01T00:00:00Z").Sub(rig.Epoch),
	}
	lasting := []string{"keys", "key-names", "secrets", "quotas", "meters", "settlements", "key-changes", "fence", "position"}
	counters := 0
	for _, name := range g.Redis.Keys(t.Context(), llmKeys+"*").Val() {
		life := g.Redis.PTTL(t.Context(), name).Val()
		if life == -1 {
			assert.Contains(t, lasting, strings.TrimPrefix(name, llmKeys))
		}
		if counter, _, _ := strings.Cut(name, ":noticed"); strings.Contains(name, ":count:") {
			most := left[counter[strings.LastIndex(counter, ":"):]]
			assert.True(t, life <= most+time.Second && life > most-2*time.Minute, "%s lives %s", name, life)
			counters++
		}
	}
	assert.GreaterOrEqual(t, counters, 10)
}
