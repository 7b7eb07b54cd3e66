package quota_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/tideweir/tideweir/daemon/quota"
)

func TestNoRunOfCallsTakesTheCorrectionOutOfBoundsOrLowersItForFree(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		correction, paid := 1.0, int64(0)
		for range rapid.IntRange(1, 50).Draw(t, "calls") {
			estimated, reported := rapid.Int64Range(0, 1e7).Draw(t, "estimated"), rapid.Int64Range(0, 1e7).Draw(t, "reported")
			correction, paid = quota.Correct(correction, estimated, reported), paid+reported
			assert.True(t, correction >= quota.MinCorrection && correction <= quota.MaxCorrection, correction)
			assert.LessOrEqual(t, 1-correction, float64(paid)*0.15/100_000+1e-12)
		}
	})
}

func TestOneUnderestimatedCallUndoesLongTraining(t *testing.T) {
	t.Parallel()
	assert.Greater(t, quota.Correct(quota.MinCorrection, 10_000, 12_000), 1.0)
}
