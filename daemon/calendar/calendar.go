// Package calendar says what kind of day a moment falls on, and in which half-hour slot of it.
package calendar

import "time"

// Kind tells working days from days off.
type Kind string

// The kinds of day. A make-up workday is a weekend day worked in exchange for a holiday.
const (
	Workday       Kind = "workday"
	Weekend       Kind = "weekend"
	Holiday       Kind = "holiday"
	MakeUpWorkday Kind = "make-up workday"
)

// Working reports whether people work on this kind of day.
func (k Kind) Working() bool { return k == Workday || k == MakeUpWorkday }

// Day is a date with what the calendar knows about it.
type Day struct {
	Date Date
	Kind Kind
	Like time.Weekday // the day of an ordinary week whose traffic this one resembles
}

// Calendar is a time zone with its holidays and make-up workdays. It never changes once built.
type Calendar struct {
	location *time.Location
	listed   map[Date]Kind
}

// New builds a calendar; a nil location means UTC. A date in both lists is a workday, so that
// one day can be taken out of an imported holiday.
func New(location *time.Location, holidays, makeUpWorkdays []Date) *Calendar {
	if location == nil {
		location = time.UTC
	}
	listed := make(map[Date]Kind, len(holidays)+len(makeUpWorkdays))
	for _, date := range holidays {
		listed[date] = Holiday
	}
	for _, date := range makeUpWorkdays {
		listed[date] = MakeUpWorkday
	}
	return &Calendar{location: location, listed: listed}
}

// Location returns the calendar's time zone.
func (c *Calendar) Location() *time.Location { return c.location }

// Day classifies a date. An unlisted day is like itself. A listed one takes after the weekday
// with the same neighbours, because evenings depend on whether tomorrow is free.
func (c *Calendar) Day(date Date) Day {
	day := Day{Date: date, Kind: c.kind(date), Like: date.Weekday()}
	switch {
	case day.Kind == Holiday && c.kind(date+1).Working():
		day.Like = time.Sunday
	case day.Kind == Holiday:
		day.Like = time.Saturday
	case day.Kind == MakeUpWorkday && !c.kind(date+1).Working():
		day.Like = time.Friday
	case day.Kind == MakeUpWorkday && !c.kind(date-1).Working():
		day.Like = time.Monday
	case day.Kind == MakeUpWorkday:
		day.Like = time.Wednesday
	}
	return day
}

func (c *Calendar) kind(date Date) Kind {
	if kind, ok := c.listed[date]; ok {
		return kind
	}
	if weekday := date.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
		return Weekend
	}
	return Workday
}
