// Package baseline learns what traffic is normal for each half hour of the week.
//
// A Collector turns requests into one Summary per route and slot. Each of its figures is kept in a
// History, which learns a Model, which gives an Estimate for any slot to come.
package baseline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/calendar"
)

// Span is how far back a history reaches.
const Span = spanDays * 24 * time.Hour

const (
	spanDays    = 8 * daysPerWeek
	daysPerWeek = 7
	slotsPerDay = calendar.SlotsPerDay
	maxSamples  = spanDays * slotsPerDay
)

// LeftOut says why a sample is not learned from. The zero value means that it is.
type LeftOut uint8

// The reasons to leave a sample out.
const (
	Attack LeftOut = iota + 1
	Promo
	Outage
)

// Sample is what one series measured in one slot.
type Sample struct {
	Start   time.Time // the slot's start
	Value   float64
	LeftOut LeftOut
}

// record is a Sample as it is stored. Holding the instant, not the slot of the week, lets the
// time zone and the holidays be corrected later.
type record struct {
	start   int64
	value   float32
	leftOut LeftOut
}

// History holds the last eight weeks of one series, and how high its baselines have stood.
// The zero value is empty and ready. It is not safe for concurrent use.
type History struct {
	records []record // oldest first
	peaks   peaks
}

// Add stores a sample, in any order. It replaces the value of one with the same start, so
// learning a log twice changes nothing; a slot that was left out stays so. Values that are
// negative or not finite are ignored.
func (h *History) Add(sample Sample) {
	if !(sample.Value >= 0 && sample.Value <= math.MaxFloat32) {
		return
	}
	added := record{sample.Start.Unix(), float32(sample.Value), sample.LeftOut}
	i, found := h.search(added.start)
	switch {
	case found:
		added.leftOut = cmp.Or(added.leftOut, h.records[i].leftOut)
		h.records[i] = added
	case i > 0 || len(h.records) < maxSamples:
		h.records = slices.Insert(h.records, i, added)
		h.records = h.records[max(0, len(h.records)-maxSamples):]
		h.peaks.noteAdded(added.start)
	}
}

// Stretch is a time from Start up to End.
type Stretch struct{ Start, End time.Time }

// withoutPromos returns a copy in which the samples that overlap some promos are left out.
func (h *History) withoutPromos(promos []Stretch) *History {
	marked := &History{records: slices.Clone(h.records)}
	for _, promo := range promos {
		i, _ := h.search(promo.Start.Add(-calendar.SlotLength).Unix() + 1)
		for ; i < len(h.records) && time.Unix(h.records[i].start, 0).Before(promo.End); i++ {
			marked.records[i].leftOut = Promo
		}
	}
	return marked
}

// Samples returns a copy of the samples, oldest first.
func (h *History) Samples() []Sample {
	samples := make([]Sample, len(h.records))
	for i, r := range h.records {
		samples[i] = Sample{time.Unix(r.start, 0).UTC(), float64(r.value), r.leftOut}
	}
	return samples
}

func (h *History) search(start int64) (int, bool) {
	return slices.BinarySearchFunc(h.records, start, func(r record, start int64) int { return cmp.Compare(r.start, start) })
}
