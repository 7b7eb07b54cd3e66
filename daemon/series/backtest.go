package series

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
)

// Result is a row with the limit that would have been in force.
type Result struct {
	Row
	Limit   float64
	Learned bool // false while there was too little history
}

// Backtest gives each row a limit learned from earlier rows only. The rows must be in time order,
// as Read returns them. factor gives the period's elastic factor at a time in the calendar's zone.
func Backtest(rows []Row, cal *calendar.Calendar, factor func(time.Time) float64) []Result {
	var (
		history   baseline.History
		model     *baseline.Model
		learnedAt calendar.Slot
		latest    baseline.Sample
		grain     = baseline.CountGrain
	)
	step := usualStep(rows)
	results := make([]Result, len(rows))
	for i, row := range rows {
		slot := cal.SlotAt(row.Time)
		// Once a day, and at each slot while there is too little history.
		if i == 0 || slot.Date != learnedAt.Date || !results[i-1].Learned && slot.Index != learnedAt.Index {
			model, learnedAt = history.Learn(cal, slot.Start, grain), slot
		}
		estimate, learned := model.At(slot, factor(row.Time.In(cal.Location())))
		results[i] = Result{row, estimate.Limit, learned}

		// A limit applies to single rows, so a slot learns the highest of those that touch it.
		for end := row.Time.Add(step); slot.Start.Before(end); slot = cal.SlotAt(slot.End) {
			if !slot.Start.Equal(latest.Start) || row.Value > latest.Value {
				latest = baseline.Sample{Start: slot.Start, Value: row.Value}
				history.Add(latest)
			}
		}
		grain = refineGrain(grain, row.Value)
	}
	return results
}

// usualStep is the median distance between rows, which gaps do not change.
func usualStep(rows []Row) time.Duration {
	var steps []time.Duration
	for i := 1; i < len(rows); i++ {
		if step := rows[i].Time.Sub(rows[i-1].Time); step > 0 {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return calendar.SlotLength
	}
	slices.Sort(steps)
	return min(steps[(len(steps)-1)/2], 24*time.Hour)
}

// refineGrain follows the decimals seen so far: a rate of 2.5 is not as coarse as a count of 2.
func refineGrain(grain, value float64) float64 {
	const finest = 0.001
	for grain > finest*2 && math.Abs(math.Remainder(value, grain)) > finest/100 {
		grain /= 10
	}
	return grain
}

// WriteCSV writes `timestamp,value,limit` with a header. A limit not yet learned is left empty.
func WriteCSV(w io.Writer, results []Result) error {
	out := csv.NewWriter(w)
	if err := out.Write([]string{"timestamp", "value", "limit"}); err != nil {
		return err
	}
	for _, result := range results {
		limit := ""
		if result.Learned {
			limit = strconv.FormatFloat(math.Ceil(result.Limit*1000)/1000, 'f', -1, 64)
		}
		if err := out.Write([]string{result.Timestamp, strconv.FormatFloat(result.Value, 'f', -1, 64), limit}); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
