package baseline

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHistoryKeepsTheNewestEightWeeksInAnyOrder(t *testing.T) {
	samples := traffic(1, 10, 50, poisson)
	history := historyOf(samples[:100])
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(len(samples)) {
		history.Add(samples[i])
	}
	history.Add(Sample{Start: monday.Add(9 * week), Value: math.NaN()})
	assert.Equal(t, samples[2*weekOfSlots:], history.Samples())
}

func TestLearningASlotAgainKeepsItsMark(t *testing.T) {
	history := historyOf([]Sample{{monday, 7, Attack}, {Start: monday, Value: 8}})
	assert.Equal(t, []Sample{{monday, 8, Attack}}, history.Samples())
}

func TestOlderLogsLiftTheCapOnRises(t *testing.T) {
	now := monday.Add(4 * week)
	history := historyOf(traffic(1, 4, 100, logNormal(0.02))[weekOfSlots:])
	history.Learn(utc, now, CountGrain)
	for _, sample := range traffic(1, 4, 9000, logNormal(0.02)) {
		history.Add(sample)
	}
	assert.InEpsilon(t, 9000*tide(now), estimateAt(t, history.Learn(utc, now, CountGrain), utc, now).Baseline, 0.05)
}

func TestHistorySurvivesStorage(t *testing.T) {
	history := historyOf(traffic(1, 8, 9000, spiky))
	history.Add(Sample{Start: monday, LeftOut: Outage})
	history.Learn(utc, monday.Add(Span), CountGrain)
	data, err := history.MarshalBinary()
	require.NoError(t, err)
	assert.LessOrEqual(t, len(data), 38000)

	var restored History
	require.NoError(t, restored.UnmarshalBinary(data))
	assert.Equal(t, *history, restored)
	for _, damaged := range [][]byte{nil, data[:10], data[:len(data)-1], append([]byte{9}, data[1:]...)} {
		assert.Error(t, restored.UnmarshalBinary(damaged))
	}
}
