package calendar

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzAnEventGivesOnlyDaysInTheRange(f *testing.F) {
	f.Add("DTSTART;VALUE=DATE:20261231\nDTEND:20270103\nSUMMARY:补班")
	f.Add("DTSTART:20101125\nDURATION:P2W\nRRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH\nEXDATE:20261126")
	first := DateOf(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	last := first + 364
	f.Fuzz(func(t *testing.T, event string) {
		imported, err := ReadICS(strings.NewReader("BEGIN:VCALENDAR\nBEGIN:VEVENT\n"+event+"\nEND:VEVENT\nEND:VCALENDAR\n"), first, last)
		if err != nil {
			return
		}
		for _, date := range slices.Concat(imported.Holidays, imported.MakeUpWorkdays) {
			require.True(t, first <= date && date <= last, date)
		}
	})
}
