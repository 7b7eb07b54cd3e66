package policy_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/policy"
)

func TestARoutesAgentSettingsGoOverThePolicys(t *testing.T) {
	t.Parallel()
	p := mustParse(t, `
agent: {max_wait: 20s, weights: {burst: 2, context: 0}, fields: {depth: [level], history: []}, debug: {addresses: [192.0.2.0/24]}}
key_name_pattern: team-project-env
routes: [{name: parse, guards: [agent], agent: {weights: {burst: 0}, concurrency: 8}, scale: {in_after: 5m}}]`)
	route := p.AllRoutes()[0]
	assert.Equal(t, [...]float64{1, 1, 0, 0.5, 1, 0.5, 0, 0.6, 0.8, 0.8, 0.5, 0.8}, route.Agent.Weights.All())
	assert.Equal(t, []policy.FieldName{"level"}, route.Agent.Fields.Depth)
	assert.Empty(t, route.Agent.Fields.History)
	assert.EqualValues(t, 20*time.Second, route.Limit.Delay)
	assert.Empty(t, p.Warnings())
	asJSON, err := json.Marshal(p)
	require.NoError(t, err)
	assert.Equal(t, p, mustParse(t, string(asJSON)))

	assert.Len(t, mustParse(t, "routes: [{name: a, guards: [agent], agent: {max_wait: 2s}, limit: {delay: 5s}}]").Warnings(), 1)
}

func TestAMistakeInAgentSettingsIsNamed(t *testing.T) {
	t.Parallel()
	for source, field := range map[string]string{
		"routes: [{name: a, agent: {concurrency: 2}}]":                   "routes[0].agent",
		"routes: [{name: a, scale: {min: 2}}]":                           "routes[0].scale",
		"routes: [{name: a, guards: [llm], scale: {min: 5, max: 2}}]":    "routes[0].scale.min",
		"routes: [{name: a, guards: [agent], agent: {max_wait: 500ms}}]": "routes[0].agent.max_wait",
		"agent: {weights: {burst: -1}}":                                  "agent.weights.burst",
		"agent: {fields: {depth: [a.b.c]}}":                              "agent.fields.depth[0]",
		"agent: {fields: {depth: [chunk_size]}}":                         "agent.fields.depth",
		"agent: {max_waiting: 1000000}":                                  "agent.max_waiting",
		"agent: {debug: {keys: [sk-secret]}}":                            "agent.debug.keys[0]",
		"scopes: [{name: s, routes: [nowhere]}]":                         "scopes[0].routes[0]",
		"key_name_pattern: '[a-'":                                        "key_name_pattern",
	} {
		problems := problemsOf(t, source)
		require.Len(t, problems, 1, source)
		assert.Equal(t, field, problems[0].Field)
	}
}

func TestAKeyNamePatternIsAFormOrAnExpression(t *testing.T) {
	t.Parallel()
	for pattern, names := range map[string]map[string]bool{
		"team-project-env":    {"search-crawler-prod": true, "搜索-v2-dev": true, "search-prod": false, "a-b-c-d": false, "a b-c-d": false},
		"team.env":            {"a.b": true, "a-b": false},
		`[a-z]+-(dev|prod)|x`: {"a-dev": true, "a-devel": false, "xx": false},
	} {
		p := mustParse(t, "key_name_pattern: '"+pattern+"'")
		for name, allowed := range names {
			assert.Equal(t, allowed, p.KeyNamePattern.Allows(name), name)
		}
	}
}
