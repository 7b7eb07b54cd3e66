package threshold

import (
	"time"

	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Tide is a route's day without promos or postures: a rate per second for each half-hour, 0 where it is not known.
type Tide struct {
	Weekday     string                        `json:"weekday"`
	Date        string                        `json:"date"`
	Kind        calendar.Kind                 `json:"kind"`
	Baseline    [calendar.SlotsPerDay]float32 `json:"baseline"`
	TotalLimit  [calendar.SlotsPerDay]float32 `json:"total_limit"`
	ClientLimit [calendar.SlotsPerDay]float32 `json:"client_limit"`
}

// Week returns a route's seven days from today on, with Monday's first.
func (in Inputs) Week(route *policy.Route, now time.Time) []Tide {
	in.Promos, in.Stances = nil, nil
	week := make([]Tide, 7)
	year, month, today := now.In(in.Policy.Location()).Date()
	end := in.Policy.DayStart(year, month, today+len(week))
	for at := in.Policy.DayStart(year, month, today); at.Before(end); {
		moment := in.MomentAt(at)
		slot, t := moment.Slot(), moment.Of(route)
		tide := &week[(slot.Date.Weekday()+6)%7]
		tide.Weekday, tide.Date, tide.Kind = slot.Date.Weekday().String(), slot.Date.String(), slot.Kind
		_, baseline, _ := t.Band()
		tide.Baseline[slot.Index], tide.TotalLimit[slot.Index], tide.ClientLimit[slot.Index] = float32(baseline), float32(t.TotalRate), float32(t.ClientRate)
		at = slot.End
	}
	return week
}
