package baseline

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/calendar"
)

const (
	day         = 24 * time.Hour
	week        = 7 * day
	weekOfSlots = daysPerWeek * slotsPerDay
)

var (
	monday = time.Date(2025, 1, 6, 0, 0, 0, 0, time.UTC)
	utc    = calendar.New(time.UTC, nil, nil)
)

// tide is a business's traffic without noise, as a share of its weekday peak.
func tide(t time.Time) float64 {
	hour := float64(t.Hour()) + float64(t.Minute())/60
	share := 0.55 - 0.45*math.Cos((hour-4)*math.Pi/12)
	if dayOff(int(t.Weekday())) {
		return share * 0.6
	}
	return share
}

// noise draws the value of a sample from its mean.
type noise func(random *rand.Rand, mean float64) float64

func logNormal(deviation float64) noise {
	return func(random *rand.Rand, mean float64) float64 { return mean * math.Exp(deviation*random.NormFloat64()) }
}

// drifting noise carries over from slot to slot, as weather does.
func drifting(deviation float64) noise {
	var drift float64
	return func(random *rand.Rand, mean float64) float64 {
		drift = 0.9*drift + math.Sqrt(1-0.9*0.9)*random.NormFloat64()
		return mean * math.Exp(deviation*drift)
	}
}

func spiky(random *rand.Rand, mean float64) float64 {
	if random.Float64() < 0.03 {
		mean *= 2 + 2*random.Float64()
	}
	return logNormal(0.15)(random, mean)
}

func poisson(random *rand.Rand, mean float64) (count float64) {
	for sum := random.ExpFloat64(); sum < mean; sum += random.ExpFloat64() {
		count++
	}
	return count
}

func traffic(seed uint64, weeks int, peak float64, draw noise) []Sample {
	random := rand.New(rand.NewPCG(seed, 0))
	samples := make([]Sample, weeks*weekOfSlots)
	for i := range samples {
		start := monday.Add(time.Duration(i) * calendar.SlotLength)
		samples[i] = Sample{Start: start, Value: draw(random, peak*tide(start))}
	}
	return samples
}

func historyOf(samples []Sample) *History {
	var history History
	for _, sample := range samples {
		history.Add(sample)
	}
	return &history
}

func flatFactor(time.Time) float64 { return 1 }

func periodFactor(t time.Time) float64 {
	switch hour := t.Hour(); {
	case hour >= 2 && hour < 6:
		return 0.5
	case hour >= 10 && hour < 16, hour >= 20 && hour < 23:
		return 1.5
	}
	return 1
}

var factors = map[string]func(time.Time) float64{"flat": flatFactor, "periods": periodFactor}

// score is the share of samples over the limit, and the median of limit ÷ load by time of day.
type score struct{ over, night, day, peak float64 }

// walk learns each midnight from what came before, and scores the samples that judged picks.
func walk(samples []Sample, factor func(time.Time) float64, judged func(i int) bool) score {
	var history History
	var model *Model
	var over float64
	var night, daytime, peak []float64
	for i, sample := range samples {
		if i%slotsPerDay == 0 {
			model = history.Learn(utc, sample.Start, CountGrain)
		}
		history.Add(sample)
		if !judged(i) {
			continue
		}
		estimate, _ := model.At(utc.SlotAt(sample.Start), factor(sample.Start))
		if sample.Value > estimate.Limit {
			over++
		}
		ratio := estimate.Limit / sample.Value
		switch periodFactor(sample.Start) {
		case 0.5:
			night = append(night, ratio)
		case 1.5:
			peak = append(peak, ratio)
			fallthrough
		default:
			daytime = append(daytime, ratio)
		}
	}
	middle := func(values []float64) float64 { slices.Sort(values); return values[len(values)/2] }
	return score{over / float64(len(night)+len(daytime)), middle(night), middle(daytime), middle(peak)}
}

func afterFourWeeks(i int) bool { return i >= 4*weekOfSlots }

// taxi returns the New York taxi series, and which of its samples lie outside the labelled anomalies.
func taxi(t *testing.T) (samples []Sample, normal []bool) {
	folder := os.Getenv("TIDEWEIR_TESTDATA")
	if folder == "" {
		t.Skip("set TIDEWEIR_TESTDATA to a folder with nyc_taxi.csv and nyc_taxi_anomalies.csv")
	}
	rows := func(name string) [][]string {
		file, err := os.Open(filepath.Join(folder, name))
		require.NoError(t, err)
		all, err := csv.NewReader(file).ReadAll()
		require.NoError(t, err)
		require.NoError(t, file.Close())
		return all[1:]
	}
	anomalies := rows("nyc_taxi_anomalies.csv")
	for _, row := range rows("nyc_taxi.csv") {
		start, err := time.Parse(time.DateTime, row[0])
		require.NoError(t, err)
		value, err := strconv.ParseFloat(row[1], 64)
		require.NoError(t, err)
		samples = append(samples, Sample{Start: start, Value: value})
		normal = append(normal, !slices.ContainsFunc(anomalies, func(span []string) bool { return span[0] <= row[0] && row[0] <= span[1] }))
	}
	return samples, normal
}

// attackShifts multiplies a run of slots in the last week by ten, at each of many places in
// turn, and returns how far the limits of those slots move a week later, sorted.
func attackShifts(samples []Sample, slots int) (shifts []float64) {
	now := samples[len(samples)-1].Start.Add(calendar.SlotLength)
	clean := historyOf(samples).Learn(utc, now, CountGrain)
	for first := len(samples) - weekOfSlots; first+slots <= len(samples); first += 5 {
		attacked := slices.Clone(samples)
		for i := range slots {
			attacked[first+i].Value *= 10
		}
		model := historyOf(attacked).Learn(utc, now, CountGrain)
		for _, sample := range attacked[first : first+slots] {
			slot := utc.SlotAt(sample.Start.Add(week))
			before, _ := clean.At(slot, periodFactor(slot.Start))
			after, _ := model.At(slot, periodFactor(slot.Start))
			shifts = append(shifts, math.Abs(after.Limit/before.Limit-1))
		}
	}
	slices.Sort(shifts)
	return shifts
}

func BenchmarkLearnAndScheduleTwoDays(b *testing.B) {
	// Many histories, so that the processor cannot learn the branches of one.
	var histories []*History
	for seed := range uint64(50) {
		histories = append(histories, historyOf(traffic(seed, 8, 5000, logNormal(0.1))))
	}
	now := monday.Add(Span)
	var slots []calendar.Slot
	for at := now; len(slots) < 96; at = at.Add(calendar.SlotLength) {
		slots = append(slots, utc.SlotAt(at))
	}
	for i := 0; b.Loop(); i++ {
		model := histories[i%len(histories)].Learn(utc, now, CountGrain)
		for _, slot := range slots {
			model.At(slot, 1)
		}
	}
}
