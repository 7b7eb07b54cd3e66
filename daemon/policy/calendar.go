package policy

import (
	"fmt"
	"strings"

	"github.com/tideweir/tideweir/daemon/calendar"
)

const maxRunDays = 100

// Dates is one date, or a run of them written 2027-02-05..2027-02-11.
type Dates struct{ First, Last calendar.Date }

func (d *Dates) parse(text string) error {
	first, last, isRun := strings.Cut(text, "..")
	if !isRun {
		last = first
	}
	var firstErr, lastErr error
	d.First, firstErr = calendar.ParseDate(strings.TrimSpace(first))
	d.Last, lastErr = calendar.ParseDate(strings.TrimSpace(last))
	if firstErr != nil || lastErr != nil || d.Last < d.First || d.Last-d.First > maxRunDays {
		return fmt.Errorf("%q is not a date such as 2027-01-01, or up to 100 days such as 2027-02-05..2027-02-11", text)
	}
	return nil
}

func (d Dates) MarshalText() ([]byte, error) {
	if d.First == d.Last {
		return d.First.MarshalText()
	}
	return fmt.Appendf(nil, "%s..%s", d.First, d.Last), nil
}

// Expand lists every date of some runs.
func Expand(runs []Dates) []calendar.Date {
	var dates []calendar.Date
	for _, run := range runs {
		for date := run.First; date <= run.Last; date++ {
			dates = append(dates, date)
		}
	}
	return dates
}

// Calendar returns the policy's zone with its holidays and make-up workdays.
func (p *Policy) Calendar() *calendar.Calendar {
	return calendar.New(p.Location(), Expand(p.Holidays), Expand(p.Workdays))
}

const maxDateRuns = 2000

func (r *reader) checkCalendar(p *Policy) {
	if len(p.Holidays)+len(p.Workdays) > maxDateRuns {
		r.fail("holidays", "with workdays, has more than %d entries", maxDateRuns)
	}
}
