package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/policy"
)

func TestARoutesWeightsStandOverThePolicysAndTheDefaults(t *testing.T) {
	t.Parallel()
	p, err := policy.Parse([]byte("risk: {weights: {rate: 5, errors: 6}}\nroutes: [{name: a, risk: {weights: {errors: 0}}}]"))
	require.NoError(t, err)
	weights := p.RiskRules(&p.AllRoutes()[0]).Weights
	assert.Equal(t, []policy.Points{5, 0, 25}, []policy.Points{weights.Rate, weights.Errors, weights.Pace})
	assert.Len(t, policy.SignalNames, len(weights.All()))
}

func TestMistakesAboutRiskAreNamed(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"risk: {cutoffs: {challenge: 80}}":                        "must not fall",
		"risk: {weights: {rate: 101}}":                            "from 0 to 100",
		"risk: {weights: {speed: 1}}":                             "the fields here are rate, pace",
		"routes: [{name: a, risk: {failed_login: [4001]}}]":       "not an HTTP status",
		"routes: [{name: a, device: {cookie: a, header: b}}]":     "not both",
		`routes: [{name: a, device: {header: "X-Session: $id"}}]`: "letters, digits",
		"routes: [{name: a, limit: {delay: 1h}}]":                 "is above 10m",
	} {
		_, err := policy.Parse([]byte(source))
		assert.ErrorContains(t, err, want, source)
	}
}
