package baseline

import (
	"time"

	"github.com/tideweir/tideweir/daemon/calendar"
)

// RouteHistory is the two series that are kept for each route.
type RouteHistory struct{ Total, Client History }

// Learned is what a route's history predicts.
type Learned struct{ Total, Client *Model }

// Observation is a Summary, with the reason not to learn from it if there is one.
type Observation struct {
	Summary
	LeftOut LeftOut
}

// Add stores what a slot can teach. Of two accounts of one slot the higher stands, since each can only
// have missed traffic.
func (h *RouteHistory) Add(o Observation) {
	if !o.Partial {
		h.Total.raise(Sample{o.Start, o.TotalRate, o.LeftOut})
	}
	if o.ClientRate > 0 {
		h.Client.raise(Sample{o.Start, o.ClientRate, o.LeftOut})
	}
}

func (h *History) raise(sample Sample) {
	if i, found := h.search(sample.Start.Unix()); found {
		sample.Value = max(sample.Value, float64(h.records[i].value))
	}
	h.Add(sample)
}

// Learn builds both models. As with History.Learn, the history must be kept afterwards.
func (h *RouteHistory) Learn(cal *calendar.Calendar, now time.Time, promos ...Stretch) Learned {
	return Learned{h.Total.Learn(cal, now, TotalRateGrain, promos...), h.Client.Learn(cal, now, ClientRateGrain, promos...)}
}

// Usable reports whether the slot that starts at a time has ended, and is recent enough to be learned from.
func Usable(start, now time.Time) bool {
	return now.Sub(start) <= Span && now.Sub(start) >= calendar.SlotLength
}
