package baseline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/calendar"
)

func assertTight(t *testing.T, name string, got score) {
	t.Helper()
	t.Logf("%s: %.2f%% over; limit ÷ load %.2f by night, %.2f by day, %.2f at the peak", name, 100*got.over, got.night, got.day, got.peak)
	assert.LessOrEqual(t, got.over, 0.005, name)
	assert.LessOrEqual(t, max(got.night, got.day, got.peak), 1.5, name)
}

func estimateAt(t *testing.T, model *Model, cal *calendar.Calendar, at time.Time) Estimate {
	t.Helper()
	estimate, ok := model.At(cal.SlotAt(at), 1)
	require.True(t, ok, at)
	return estimate
}

func TestLimitsHugTaxiDemand(t *testing.T) {
	samples, normal := taxi(t)
	for name, factor := range factors {
		assertTight(t, name+", whole", walk(samples, factor, func(i int) bool { return normal[i] && afterFourWeeks(i) }))
		assertTight(t, name+", second half", walk(samples, factor, func(i int) bool { return normal[i] && i >= len(samples)/2 }))
	}
}

func TestLimitsHugARegularTide(t *testing.T) {
	for name, factor := range factors {
		assertTight(t, name+", white", walk(traffic(101, 16, 9000, logNormal(0.07)), factor, afterFourWeeks))
		assertTight(t, name+", 10% white", walk(traffic(110, 16, 9000, logNormal(0.1)), factor, afterFourWeeks))
		assertTight(t, name+", drifting", walk(traffic(102, 16, 9000, drifting(0.07)), factor, afterFourWeeks))
	}
}

func TestNoisySeriesWidenInsteadOfMisfiring(t *testing.T) {
	for kind, samples := range map[string][]Sample{
		"noisy":      traffic(103, 16, 9000, logNormal(0.25)),
		"wild":       traffic(104, 16, 9000, logNormal(0.8)),
		"drifting":   traffic(105, 16, 9000, drifting(0.35)),
		"spiky":      traffic(106, 16, 9000, spiky),
		"few":        traffic(107, 16, 30, poisson),
		"almost nil": traffic(108, 16, 0.5, poisson),
	} {
		for name, factor := range factors {
			over := walk(samples, factor, afterFourWeeks).over
			t.Logf("%s, %s: %.2f%% over", kind, name, 100*over)
			assert.LessOrEqual(t, over, 0.01, "%s, %s", kind, name)
		}
	}
}

func TestOneAttackBarelyMovesNextWeeksLimit(t *testing.T) {
	for _, weeks := range []int{4, 8} {
		shifts := attackShifts(traffic(109, weeks, 9000, logNormal(0.05)), 4)
		logShifts(t, fmt.Sprint(weeks, " weeks"), shifts)
		assert.Less(t, shifts[len(shifts)-1], 0.05, "%d weeks", weeks)
	}
}

// logShifts returns the share of limits that moved by 5% or more.
func logShifts(t *testing.T, name string, shifts []float64) float64 {
	t.Helper()
	slices.Sort(shifts)
	within, _ := slices.BinarySearch(shifts, 0.05)
	moved := 1 - float64(within)/float64(len(shifts))
	t.Logf("%s: %.2f%% of %d limits moved by 5%% or more; median %.1f%%, worst %.1f%%",
		name, 100*moved, len(shifts), 100*shifts[len(shifts)/2], 100*shifts[len(shifts)-1])
	return moved
}

// The second half has Thanksgiving, Christmas and a blizzard, none of them listed here. The shares hold what is
// reached today; the aim is none.
func TestOneAttackSeldomMovesALimitOnTaxiDemand(t *testing.T) {
	samples, _ := taxi(t)
	for weeks, most := range map[int][2]float64{4: {0.005, 0.05}, 8: {0, 0.002}} {
		var halves [2][]float64
		for end := weeks * weekOfSlots; end <= len(samples); end += weekOfSlots {
			half := 2 * end / (len(samples) + 1)
			halves[half] = append(halves[half], attackShifts(samples[end-weeks*weekOfSlots:end], 4)...)
		}
		for half, name := range []string{"first half", "second half"} {
			assert.LessOrEqual(t, logShifts(t, fmt.Sprint(weeks, " weeks, ", name), halves[half]), most[half], name)
		}
	}
}

func TestAnAttackDoesNotCostABusyDayItsVote(t *testing.T) {
	samples := traffic(1, 4, 90000, logNormal(0.01))
	busyNoon := 3*weekOfSlots + slotsPerDay/2
	for i := busyNoon - 8; i < busyNoon+12; i++ {
		samples[i].Value *= 1.25
	}
	limit := func() float64 {
		return estimateAt(t, historyOf(samples).Learn(utc, monday.Add(4*week), CountGrain), utc, samples[busyNoon].Start).Limit
	}
	calm := limit()
	for _, reason := range []LeftOut{0, Attack} {
		for i := busyNoon; i < busyNoon+4; i++ {
			samples[i].Value, samples[i].LeftOut = 10*samples[i].Value, reason
		}
		assert.InEpsilon(t, calm, limit(), 0.02, "left out as %d", reason)
	}
}

func TestAttackOnTopOfAnOddWeekIsOutvoted(t *testing.T) {
	samples := traffic(1, 4, 9000, logNormal(0.02))
	samples[2*weekOfSlots].Value *= 3
	samples[3*weekOfSlots].Value *= 10
	got := estimateAt(t, historyOf(samples).Learn(utc, monday.Add(4*week), CountGrain), utc, monday)
	assert.InEpsilon(t, 9000*tide(monday), got.Baseline, 0.05)
	assert.Equal(t, 2, got.Outliers)
}

func TestOneDayIsEnoughToStart(t *testing.T) {
	history := historyOf(traffic(1, 1, 9000, logNormal(0.05)))
	noon := monday.Add(day + 12*time.Hour)
	_, ok := history.Learn(utc, monday.Add(20*time.Hour), CountGrain).At(utc.SlotAt(noon), 1)
	assert.False(t, ok)

	model := history.Learn(utc, monday.Add(day), CountGrain)
	tuesday := estimateAt(t, model, utc, noon)
	assert.InEpsilon(t, 9000*tide(noon), tuesday.Baseline, 0.1)
	assert.Equal(t, SimilarDays, tuesday.Basis)
	assert.Equal(t, OtherDays, estimateAt(t, model, utc, noon.Add(4*day)).Basis)
}

func TestFactorScalesOnlyTheHeadroom(t *testing.T) {
	model := historyOf(traffic(1, 4, 90000, logNormal(0.01))).Learn(utc, monday.Add(4*week), CountGrain)
	plain := estimateAt(t, model, utc, monday)
	for _, factor := range []float64{0.5, 1.5, 3} {
		scaled, _ := model.At(utc.SlotAt(monday), factor)
		assert.InEpsilon(t, plain.Baseline+plain.Headroom*factor, scaled.Limit, 1e-9)
	}
}

func TestMarkedSamplesAreNotLearned(t *testing.T) {
	samples := traffic(1, 8, 9000, logNormal(0.05))
	for i := 3 * weekOfSlots; i < len(samples); i++ {
		samples[i].Value *= 5
	}
	model := historyOf(samples).Learn(utc, monday.Add(Span), CountGrain, Stretch{monday.Add(3 * week), monday.Add(Span)})
	got := estimateAt(t, model, utc, monday)
	assert.InEpsilon(t, 9000*tide(monday), got.Baseline, 0.1)
}

func TestSteadyGrowthIsFollowed(t *testing.T) {
	samples := traffic(1, 20, 9000, logNormal(0.05))
	for i := range samples {
		samples[i].Value *= math.Pow(1.08, float64(i)/weekOfSlots)
	}
	assertTight(t, "8% a week", walk(samples, flatFactor, afterFourWeeks))
}

func TestPatientAttackerGainsTwelvePercentAWeekAtMost(t *testing.T) {
	const clean, attacked = 8, 12
	for name, boost := range map[string]func(i int, weeks float64) float64{
		"ramp": func(_ int, weeks float64) float64 { return math.Pow(1.4, weeks) },
		"step": func(int, float64) float64 { return 100 },
		"one slot": func(i int, _ float64) float64 {
			if i%slotsPerDay == 0 {
				return 100
			}
			return 1
		},
	} {
		var history History
		var got Estimate
		for i, sample := range traffic(1, clean+attacked, 9000, logNormal(0.03)) {
			weeks := max(0, float64(i)/weekOfSlots-clean)
			if i%slotsPerDay == 0 && afterFourWeeks(i) {
				got = estimateAt(t, history.Learn(utc, sample.Start, CountGrain), utc, monday)
				require.Less(t, got.Baseline, 9000*tide(monday)*1.15*math.Pow(1.12, weeks), "%s, week %.1f", name, weeks)
			}
			if weeks > 0 {
				sample.Value *= boost(i, weeks)
			}
			history.Add(sample)
		}
		assert.True(t, got.Capped, name)
	}
}

func TestReturnFromAnUnmarkedOutageIsNotRefused(t *testing.T) {
	samples := traffic(1, 12, 9000, logNormal(0.05))
	for i := 8 * weekOfSlots; i < 9*weekOfSlots; i++ {
		samples[i].Value = 0
	}
	assert.Zero(t, walk(samples, flatFactor, func(i int) bool { return i >= 9*weekOfSlots }).over)
}

func TestListedDaysAndClockChangesFollowTheCalendar(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	now := time.Date(2025, 3, 11, 0, 0, 0, 0, newYork) // two days after the clocks changed
	today := calendar.DateOf(now)
	cal := calendar.New(newYork, []calendar.Date{today + 1}, []calendar.Date{today + 4})

	var history History
	random := rand.New(rand.NewPCG(1, 0))
	for at := now.Add(-5 * week); at.Before(now); at = at.Add(calendar.SlotLength) {
		history.Add(Sample{Start: at, Value: logNormal(0.01)(random, 9000*tide(at))})
	}
	model := history.Learn(cal, now, CountGrain)
	morning := now.Add(8 * time.Hour)
	for days, share := range map[int]float64{0: 1, 1: 0.6, 4: 1, 5: 0.6} {
		assert.InEpsilon(t, 9000*tide(morning)*share, estimateAt(t, model, cal, morning.AddDate(0, 0, days)).Baseline, 0.03, "day %d", days)
	}
}

func TestAnyHistoryGivesFiniteLimits(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		var history History
		density := random.Float64()
		for _, sample := range traffic(seed, 1+random.IntN(9), 1, logNormal(20*random.Float64())) {
			if random.Float64() < density*density {
				history.Add(sample)
			}
		}
		model := history.Learn(utc, monday.Add(time.Duration(random.Int64N(int64(12*week)))), TotalRateGrain)
		for at := monday; at.Before(monday.Add(week)); at = at.Add(5 * time.Hour) {
			if got, ok := model.At(utc.SlotAt(at), 1); ok {
				require.True(t, got.Limit > 0 && got.Limit >= got.Baseline && !math.IsInf(got.Limit, 0), "seed %d: %+v", seed, got)
			}
		}
	}
}
