package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const secondsPerDay = 86400

// Period is a part of each day in which limits are scaled. It may cross midnight.
type Period struct {
	Name   string     `json:"name"`
	From   *TimeOfDay `json:"from"`
	To     *TimeOfDay `json:"to"`
	Factor Factor     `json:"factor,omitzero"`
}

// TimeOfDay counts the seconds that a wall clock shows after midnight.
type TimeOfDay int

var clockText = regexp.MustCompile(`^(\d{1,2}):([0-5]\d)(?::([0-5]\d))?$`)

func (t *TimeOfDay) parse(text string) error {
	if parts := clockText.FindStringSubmatch(text); parts != nil {
		seconds := 0
		for _, part := range parts[1:] {
			number, _ := strconv.Atoi(part)
			seconds = seconds*60 + number
		}
		if seconds <= secondsPerDay {
			*t = TimeOfDay(seconds)
			return nil
		}
	}
	return fmt.Errorf("%q is not a time from 00:00 to 24:00", text)
}

func (t TimeOfDay) MarshalText() ([]byte, error) {
	text := fmt.Appendf(nil, "%02d:%02d", t/3600, t/60%60)
	if t%60 != 0 {
		text = fmt.Appendf(text, ":%02d", t%60)
	}
	return text, nil
}

func hours(name string, from, to TimeOfDay, factor Factor) Period {
	return Period{name, new(from * 3600), new(to * 3600), factor}
}

var defaultPeriods = []Period{
	hours("trough", 2, 6, 0.5), hours("ramp", 7, 9, 1), hours("peak", 10, 16, 1.5), hours("peak", 20, 23, 1.5),
}

func (p Period) contains(t TimeOfDay) bool {
	if *p.From < *p.To {
		return *p.From <= t && t < *p.To
	}
	return t >= *p.From || t < *p.To
}

// PeriodAt returns the name and factor of the period at a moment, and when they may next change.
// Between periods the name is "normal" and the factor 1.
func (p *Policy) PeriodAt(at time.Time) (name string, factor float64, until time.Time) {
	periods := p.Periods
	if periods == nil {
		periods = defaultPeriods
	}
	at = at.Truncate(time.Second).In(p.Location())
	hour, minute, second := at.Clock()
	now := TimeOfDay(hour*3600 + minute*60 + second)

	name, factor = "normal", 1
	wait := secondsPerDay - now
	for _, period := range periods {
		if period.contains(now) {
			name, factor = period.Name, float64(cmp.Or(period.Factor, 1))
		}
		for _, edge := range [...]TimeOfDay{*period.From, *period.To} {
			if edge > now {
				wait = min(wait, edge-now)
			}
		}
	}
	until = at.Add(time.Duration(wait) * time.Second)
	if _, clockChange := at.ZoneBounds(); clockChange.After(at) && clockChange.Before(until) {
		until = clockChange
	}
	return name, factor, until
}

const maxPeriods = 96

func (r *reader) checkPeriods(p *Policy) {
	if len(p.Periods) > maxPeriods {
		r.fail("periods", "has more than %d entries", maxPeriods)
		return
	}
	var valid []Period
	for i, period := range p.Periods {
		path := fmt.Sprintf("periods[%d]", i)
		r.checkName(path, period.Name, map[string]bool{})
		switch {
		case r.failed[path+".from"] || r.failed[path+".to"]:
		case period.From == nil || period.To == nil:
			r.fail(path, "needs both from and to")
		case *period.From == *period.To || *period.From == secondsPerDay:
			r.fail(path, "has no length; for the whole day, write from 00:00 to 24:00")
		default:
			for _, earlier := range valid {
				if earlier.contains(*period.From) || period.contains(*earlier.From) {
					r.fail(path, "overlaps the period %q", earlier.Name)
				}
			}
			valid = append(valid, period)
		}
	}
}

// DayStart returns the first moment of a day in the policy's zone. As with time.Date, day may be out of range.
func (p *Policy) DayStart(year int, month time.Month, day int) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, p.Location())
	// Where the clock skips midnight, time.Date may give a moment in the evening before.
	if start.Hour() > 12 {
		_, start = start.ZoneBounds()
	}
	return start
}
