package quota_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/quota"
)

func TestNoRunOfCallsTakesTheCorrectionOutOfBoundsOrLowersItForFree(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	size := func() int64 { return random.Int64N(1 << random.IntN(24)) }
	for range 500 {
		correction, paid := 1.0, int64(0)
		for range 50 {
			estimated, reported := size(), size()
			correction, paid = quota.Correct(correction, estimated, reported), paid+reported
			assert.True(t, correction >= quota.MinCorrection && correction <= quota.MaxCorrection, correction)
			assert.LessOrEqual(t, 1-correction, float64(paid)*0.15/100_000+1e-12)
		}
	}
}

func TestOneUnderestimatedCallUndoesLongTraining(t *testing.T) {
	t.Parallel()
	assert.Greater(t, quota.Correct(quota.MinCorrection, 10_000, 12_000), 1.0)
}
