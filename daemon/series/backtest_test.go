package series

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/calendar"
)

const day = 24 * time.Hour

var (
	start = time.Date(2026, 1, 5, 15, 0, 0, 0, time.UTC)
	utc   = calendar.New(time.UTC, nil, nil)
)

func flat(time.Time) float64 { return 1 }

// tide makes eight weeks of rows, with one in twenty missing.
func tide(step time.Duration, scale float64) (rows []Row) {
	random := rand.New(rand.NewPCG(1, 0))
	for at := start; at.Sub(start) < 56*day; at = at.Add(step) {
		hour := float64(at.Hour()) + float64(at.Minute())/60
		if value := scale * (3 - math.Cos(hour*math.Pi/12)) * (1 + 0.04*random.NormFloat64()); random.IntN(20) > 0 {
			rows = append(rows, Row{Time: at, Value: value})
		}
	}
	return rows
}

func TestAnyStepAndScaleGetsTightLimits(t *testing.T) {
	for step, scale := range map[time.Duration]float64{time.Minute: 500, 5 * time.Minute: 0.5, 45 * time.Minute: 5000, time.Hour: 5000, 6 * time.Hour: 5000} {
		var ratios []float64
		for _, result := range Backtest(tide(step, scale), utc, flat) {
			if result.Time.Sub(start) > 28*day {
				ratios = append(ratios, result.Limit/result.Value)
			}
		}
		slices.Sort(ratios)
		assert.GreaterOrEqual(t, ratios[len(ratios)/200], 1.0, step)
		assert.LessOrEqual(t, ratios[len(ratios)/2], 1.5, step)
	}
}

func TestLimitsComeFromEarlierRowsOnly(t *testing.T) {
	rows := tide(20*time.Minute, 5000)
	want := Backtest(rows, utc, flat)
	for _, cut := range []int{70, 71, 72, 500, 2500} {
		changed := slices.Clone(rows)
		for i := cut; i < len(changed); i++ {
			changed[i].Value *= 1.2
		}
		got := Backtest(changed, utc, flat)
		assert.Equal(t, want[:cut], got[:cut])
		assert.Equal(t, want[cut].Limit, got[cut].Limit)
	}
}

func TestLimitsBeginAfterOneDayAndFollowTheFactor(t *testing.T) {
	rows := tide(30*time.Minute, 5000)
	plain, raised := Backtest(rows, utc, flat), Backtest(rows, utc, func(time.Time) float64 { return 2 })
	first := slices.IndexFunc(plain, func(r Result) bool { return r.Learned })
	assert.WithinDuration(t, start.Add(day), plain[first].Time, time.Hour)
	assert.Greater(t, raised[first].Limit, plain[first].Limit)
}

func TestLimitIsWrittenEmptyUntilLearned(t *testing.T) {
	var out strings.Builder
	require.NoError(t, WriteCSV(&out, []Result{{Row: Row{Timestamp: "a", Value: 3}}, {Row{Timestamp: "b", Value: 4.5}, 6.1234, true}}))
	assert.Equal(t, "timestamp,value,limit\na,3,\nb,4.5,6.124\n", out.String())
}
