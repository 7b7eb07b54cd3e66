package baseline

import (
	"math"
	"time"

	"github.com/tideweir/tideweir/daemon/calendar"
)

// Eight weeks touch 57 dates, and a clock change can add one.
const tableDays = spanDays + 2

// countOffset requests are added before taking logarithms, so that zero has one and the step
// from one request to two does not look like a doubling.
const countOffset = 3

var missing = float32(math.NaN())

func present(value float32) bool { return !math.IsNaN(float64(value)) }

// table is the usable part of a history, laid out by day and slot. It is on a log scale, where
// growth is a sum and busy and quiet slots are comparable.
type table struct {
	values   [tableDays][slotsPerDay]float32 // row 0 is today, row 1 yesterday
	like     [daysPerWeek][]int              // the rows that behave like each weekday
	weekdays [tableDays]time.Weekday         // the weekday that each row behaves like
	leftOut  [tableDays][slotsPerDay]bool
	samples  int
	oldest   int64
}

func (t *table) fill(records []record, cal *calendar.Calendar, now time.Time, grain float64) {
	today := calendar.DateOf(now.In(cal.Location()))
	for row := range t.values {
		for slot := range t.values[row] {
			t.values[row][slot] = missing
		}
		weekday := cal.Day(today - calendar.Date(row)).Like
		t.like[weekday], t.weekdays[row] = append(t.like[weekday], row), weekday
	}

	// Asking the calendar for every sample's slot would cost more than all the statistics.
	var offset, offsetUntil int64 = 0, math.MinInt64
	midnight := (int64(today) + 1) * secondsPerDay
	for _, r := range records {
		if r.start >= offsetUntil {
			offset, offsetUntil = zoneOffset(time.Unix(r.start, 0).In(cal.Location()))
		}
		back := (midnight - 1 - (r.start + offset)) / (secondsPerDay / slotsPerDay)
		if back < 0 || back >= tableDays*slotsPerDay {
			continue
		}
		row, slot := back/slotsPerDay, slotsPerDay-1-back%slotsPerDay
		if r.leftOut != 0 {
			t.leftOut[row][slot] = true
			continue
		}
		t.values[row][slot] = float32(math.Log(float64(r.value) + countOffset*grain))
		if t.samples++; t.samples == 1 {
			t.oldest = r.start
		}
	}
}

func zoneOffset(t time.Time) (offset, until int64) {
	_, seconds := t.Zone()
	if _, end := t.ZoneBounds(); !end.IsZero() {
		return int64(seconds), end.Unix()
	}
	return int64(seconds), math.MaxInt64
}

// column appends the values that one slot had on the days like weekday.
func (t *table) column(values []float32, weekday, slot int) []float32 {
	for _, row := range t.like[weekday] {
		if value := t.values[row][slot]; present(value) {
			values = append(values, value)
		}
	}
	return values
}

// median sorts values, which must not be empty.
func median(values []float32) float32 {
	sortFew(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// sortFew is an insertion sort, which min and max keep free of branches that cannot be predicted.
func sortFew(values []float32) {
	var buffer [tableDays]int32
	keys := buffer[:0]
	for _, value := range values {
		key := orderedBits(int32(math.Float32bits(value)))
		for i, other := range keys {
			keys[i], key = min(other, key), max(other, key)
		}
		keys = append(keys, key)
	}
	for i, key := range keys {
		values[i] = math.Float32frombits(uint32(orderedBits(key)))
	}
}

// orderedBits maps the bits of a float to an integer that sorts the same way, and back.
func orderedBits(bits int32) int32 { return bits ^ (bits >> 31 & math.MaxInt32) }

func abs(value float32) float32 { return math.Float32frombits(math.Float32bits(value) &^ (1 << 31)) }
