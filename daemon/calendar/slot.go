package calendar

import "time"

// A day on the wall clock is cut into half hours.
const (
	SlotLength  = 30 * time.Minute
	SlotsPerDay = 48
)

// Slot is one half hour of wall-clock time. When clocks go back, two slots of a day share an
// Index; when they change in the middle of a half hour, the slot is cut short there.
type Slot struct {
	Day
	Index      int       // 0 starts at 00:00, 47 at 23:30
	Start, End time.Time // in the calendar's zone; End is the next slot's Start
}

// SlotAt returns the slot that holds t.
func (c *Calendar) SlotAt(t time.Time) Slot {
	t = t.In(c.location).Truncate(time.Second)
	hour, minute, second := t.Clock()
	start := t.Add(-time.Duration(minute%30*60+second) * time.Second)
	end := start.Add(SlotLength)

	// ZoneBounds can name an end that has passed, on the last day of a leap year.
	zoneStart, zoneEnd := t.ZoneBounds()
	if zoneStart.After(start) && offsetChangesAt(zoneStart) {
		start = zoneStart
	}
	if zoneEnd.After(t) && zoneEnd.Before(end) && offsetChangesAt(zoneEnd) {
		end = zoneEnd
	}
	return Slot{Day: c.Day(DateOf(t)), Index: hour*2 + minute/30, Start: start, End: end}
}

// offsetChangesAt tells a clock change from the bounds that ZoneBounds also reports at New Year.
func offsetChangesAt(t time.Time) bool {
	_, before := t.Add(-time.Second).Zone()
	_, after := t.Zone()
	return before != after
}
