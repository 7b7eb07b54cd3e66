package policy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/policy"
)

func mustParse(t *testing.T, source string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(source))
	require.NoError(t, err)
	return p
}

func problemsOf(t *testing.T, source string) (problems policy.Problems) {
	t.Helper()
	_, err := policy.Parse([]byte(source))
	require.ErrorAs(t, err, &problems, "%.200s", source)
	return problems
}

func TestAFullPolicyMeansTheSameAfterARoundTripThroughJSON(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/full.yaml")
	require.NoError(t, err)
	p := mustParse(t, string(source))
	require.Len(t, p.Routes, 6)
	assert.InDelta(t, 10.0/60, p.Routes[0].Limit.Rate.PerSecond(), 1e-9)
	asJSON, err := json.MarshalIndent(p, "", "\t")
	require.NoError(t, err)
	assert.Equal(t, p, mustParse(t, string(asJSON)))
}

func TestJSONWithEscapedSlashesIsRead(t *testing.T) {
	t.Parallel()
	p := mustParse(t, `{"routes":[{"name":"a","prefix":"\/caf\u00e9\/\ud83d\ude00","limit":{"rate":"5\/s"}}]}`)
	assert.Equal(t, "/café/😀", p.Routes[0].Prefix)
}

func TestEveryProblemIsReportedAtOnceWithItsLine(t *testing.T) {
	t.Parallel()
	var got []string
	for _, p := range problemsOf(t, `mode: enforced
routes:
  - name: api
    prefix: /api
    limt: {rate: 5/s}
  - name: items
    prefix: /api/items
  - name: login
    prefix: /login
    limit:
      rate: 10 a minute
  - {name: login, prefix: /other}
allow: [192.0.2.300]
groups:
  - {name: team, plan: gold}
`) {
		got = append(got, fmt.Sprint(p.Line, " ", p.Field))
	}
	assert.Equal(t, []string{
		"1 mode", "5 routes[0].limt", "6 routes[1]", "11 routes[2].limit.rate", "12 routes[3].name", "13 allow[0]", "15 groups[0].plan",
	}, got)
}

func TestEachMistakeGetsOneMessageThatNamesIt(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"# nothing\n":                             "the policy is empty",
		"mode: shadow\n  routes: []":              "line 2: not valid YAML",
		"mode: shadow\n---\nmode: enforce":        "a second document",
		"mode: shadow\nmode: enforce":             "line 2: mode: is set twice",
		"routes:\n\t- name: a":                    "line 2 is indented with a tab",
		"mode:\u00a0shadow\nroutes: []":           "line 1 has a no-break",
		"mode：shadow\nroutes: []":                 "line 1 has a full-width colon",
		"```yaml\nmode: shadow\n```":              "line 1 is a Markdown fence",
		"[a]":                                     "must be a block of fields",
		"timezone: Local":                         "not a time zone",
		"routes: {name: a}":                       "must be a list",
		"routes: [{prefix: /a}]":                  "name: is required",
		"routes: [{name: a, prefix: a}]":          "must start with a slash",
		"routes: [{name: a, prefix: /a/*}]":       "no wildcard",
		"routes: [{name: a, prefix: /a//b}]":      "can never match",
		"routes: [{name: a, prefix: /a%20b}]":     "can never match",
		"routes: [{name: a, hosts: ['a:80']}]":    "not a host name",
		"routes: [{name: a, methods: [FETCH]}]":   "not an HTTP method",
		"routes: [{name: a, exempt: maybe}]":      "not true or false",
		"routes: [{name: static, prefix: /s}]":    "built-in route",
		"routes: [{name: a, limit: {rate: 0/s}}]": "not between",
		"routes: [{name: a, limit: {burst: 0}}]":  "not a whole number",
		"auto_ban: {factor: 1}":                   "must be above 1",
		"auto_ban: {duration: 300}":               "not a duration",

		"routes: [{name: a, limit: {floor: 2/s, ceiling: 1/s}}]":                                         "above the ceiling",
		"routes: [{name: a, methods: [GET]}, {name: b, methods: [PUT]}, {name: c, methods: [PUT,HEAD]}]": `go to "a" and "b" first`,
		"periods: [{name: a, from: '9:00', to: '25:00'}]":                                                "not a time",
		"periods: [{name: a, from: '9:00', to: '9:00'}]":                                                 "has no length",
		"periods: [{name: a, from: '22:00', to: '2:00'}, {name: b, from: '1:00', to: '3:00'}]":           "overlaps",
	} {
		problems := problemsOf(t, source)
		assert.Len(t, problems, 1, source)
		assert.ErrorContains(t, problems, want, source)
	}
}

func TestAnchorsAndMergesAreRead(t *testing.T) {
	t.Parallel()
	p := mustParse(t, "routes:\n- &a {name: a, prefix: /a, limit: {rate: 2/s}}\n- {<<: *a, name: b, prefix: /b}")
	assert.Equal(t, p.Routes[0].Limit, p.Routes[1].Limit)
	assert.Equal(t, "/b", p.Routes[1].Prefix)
}

func TestASmallFileCannotExpandWithoutBound(t *testing.T) {
	t.Parallel()
	merges := "routes:\n- &m0 {name: a}\n"
	for level := range 8 {
		merges += fmt.Sprintf("- &m%d {<<: [%s]}\n", level+1, strings.Repeat(fmt.Sprintf("*m%d,", level), 30))
	}
	lists := "routes: [&r {name: a, hosts: [" + strings.Repeat("h,", 2000) + "]}" + strings.Repeat(",*r", 2000) + "]"
	assert.ErrorContains(t, problemsOf(t, merges), "expands to more than")
	assert.ErrorContains(t, problemsOf(t, lists), "expands to more than")
	assert.ErrorContains(t, problemsOf(t, "&a {<<: *a}"), "merges too deeply")
	assert.ErrorContains(t, problemsOf(t, "{}"+strings.Repeat(" ", policy.MaxBytes)), "larger than 2 MB")
}

func TestPeriodsFollowTheLocalClock(t *testing.T) {
	t.Parallel()
	p := mustParse(t, `{timezone: America/New_York, periods: [{name: night, from: "22:00", to: "06:00", factor: 0.5}]}`)
	for at, want := range map[string]string{
		"2027-03-10T21:59:59-05:00": "normal 1 until 22:00",
		"2027-03-10T22:00:00-05:00": "night 0.5 until 00:00",
		"2027-03-11T05:59:59-05:00": "night 0.5 until 06:00",
		"2027-03-14T01:00:00-05:00": "night 0.5 until 03:00", // the clocks go forward
		"2027-03-14T06:00:00-04:00": "normal 1 until 22:00",
	} {
		moment, err := time.Parse(time.RFC3339, at)
		require.NoError(t, err)
		name, factor, until := p.PeriodAt(moment)
		assert.Equal(t, want, fmt.Sprint(name, " ", factor, " until ", until.In(p.Location()).Format("15:04")), at)
	}
}

func TestARouteForGETAlsoTakesHEAD(t *testing.T) {
	t.Parallel()
	assert.Zero(t, policy.NewMatcher(mustParse(t, "routes: [{name: a, methods: [get]}]")).Match("", "HEAD", "/"))
}
