package baseline

import (
	"math"
	"time"

	"github.com/tideweir/tideweir/daemon/calendar"
)

// A grain is what one more request adds to a series. It tells Learn how coarse low values are.
const (
	TotalRateGrain  = float64(time.Second) / float64(calendar.SlotLength)
	ClientRateGrain = float64(time.Second) / float64(ClientWindow)
	CountGrain      = 1.0 // for bursts and other plain counts
)

const (
	minSamples = 12
	// Down to this factor, headroom widens so that the limit stays clear of the series' own
	// noise. An operator who sets a lower one means to cut into it.
	lowestSafeFactor = 0.5
	// countingReach is in standard deviations of a Poisson count.
	countingReach = 3.5
)

// Basis says which samples a baseline rests on.
type Basis string

// The bases, from best to worst.
const (
	SameWeekday Basis = "the same weekday"
	SimilarDays Basis = "similar days" // workdays for a workday, days off for a day off
	OtherDays   Basis = "other days"   // no similar day has been seen yet
)

// leastHeadroom is a share of the baseline. It grows as the basis weakens, and in a day's quiet
// hours, where a few more visitors are a large share. The load is a share of the day's peak.
func (b Basis) leastHeadroom(load float64) float64 {
	quietness := min(max((0.7-load)/0.4, 0), 1)
	switch b {
	case SameWeekday:
		return 0.3 + 0.12*quietness
	case SimilarDays:
		return 0.8 + 0.8*quietness
	default:
		return 2
	}
}

// Cause says what set the headroom.
type Cause string

// The causes of headroom. The one that asks for most wins.
const (
	Margin   Cause = "the least margin"
	Noise    Cause = "the usual noise"
	LowCount Cause = "low counts"
)

// Estimate is what is expected of one slot, in the series' own unit, and how that was reached.
type Estimate struct {
	Baseline float64
	Headroom float64
	Limit    float64 // Baseline + Headroom × the factor asked for

	Basis    Basis
	Cause    Cause
	Samples  int     // behind the baseline
	Outliers int     // dropped from this slot, besides those marked as left out
	Growth   float64 // the level expected next over the history's usual level: 1.1 is 10% up
	Capped   bool    // traffic rose faster than a baseline may
}

// Model holds the estimates for a whole week. It never changes, and may be shared.
type Model struct {
	cells    [daysPerWeek][slotsPerDay]cell
	dayPeaks [daysPerWeek]float32 // the highest centre of each day
	grain    float64
	growth   float64
}

// Learn builds a model from the samples of the eight weeks before now. The grain must be
// positive. Learn also notes in the history how high the baselines stand, which holds their rise
// to 12% a week: keep the history, or store it with MarshalBinary, between calls, and pass the
// present as now, whichever slots are wanted. Promos are left out this time only, so one that was
// announced by mistake costs no history.
func (h *History) Learn(cal *calendar.Calendar, now time.Time, grain float64, promos ...Stretch) *Model {
	model := &Model{grain: grain}
	first, _ := h.search(now.Add(-Span).Unix())
	end, _ := h.search(now.Unix())
	var t table
	t.fill(h.withoutPromos(promos).records[first:end], cal, now, grain)
	// An hour short of a day is enough: a day can have 23 hours.
	if t.samples < minSamples || now.Unix()-t.oldest < secondsPerDay-3600 {
		return model
	}

	spikes := t.bridge()
	growth, capped := t.level()
	model.growth = math.Exp(float64(growth))
	var errors residuals
	t.centres(model, &errors)
	deviation := errors.deviations()
	t.refine(model, &errors, &deviation)
	deviation = errors.deviations()
	t.recall(spikes, model, &errors)
	reach := errors.reach(&deviation)
	for weekday := range model.cells {
		model.dayPeaks[weekday] = -math.MaxFloat32
		for slot := range model.cells[weekday] {
			c := &model.cells[weekday][slot]
			c.spread, c.capped = reach*deviation[slot], capped
			if c.basis != "" {
				model.dayPeaks[weekday] = max(model.dayPeaks[weekday], c.centre)
			}
		}
	}
	h.peaks.restrain(model, now.Unix())
	return model
}

// At estimates a slot under its period's elastic factor. It returns false when there is too
// little history: less than a day, or nothing near that time of day.
func (m *Model) At(slot calendar.Slot, factor float64) (Estimate, bool) {
	c := m.cells[slot.Like][slot.Index]
	if c.basis == "" {
		return Estimate{}, false
	}
	centre := math.Exp(float64(c.centre))
	e := Estimate{
		Baseline: max(0, centre-countOffset*m.grain),
		Basis:    c.basis,
		Cause:    Margin,
		Samples:  int(c.samples),
		Outliers: int(c.outliers),
		Growth:   m.growth,
		Capped:   c.capped,
	}
	e.Headroom = e.Baseline * c.basis.leastHeadroom(math.Exp(float64(c.centre-m.dayPeaks[slot.Like])))
	widening := 1 / min(max(factor, lowestSafeFactor), 1)
	// The noise is covered in full at a factor of 1, so a higher one adds only its square root.
	if noise := centre * math.Expm1(float64(c.spread)) * widening / math.Sqrt(max(factor, 1)); noise > e.Headroom {
		e.Headroom, e.Cause = noise, Noise
	}
	if counting := countingReach * math.Sqrt((e.Baseline+m.grain)*m.grain) * widening; counting > e.Headroom {
		e.Headroom, e.Cause = counting, LowCount
	}
	e.Limit = e.Baseline + e.Headroom*factor
	return e, true
}
