package calendar

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readEvents imports the year 2025 from events whose lines are separated by "|".
func readEvents(t *testing.T, events ...string) (Imported, error) {
	text := "\ufeffBEGIN:VCALENDAR|VERSION:2.0|"
	for _, event := range events {
		text += "BEGIN:VEVENT|" + event + "|END:VEVENT|"
	}
	year := dates(t, "2025-01-01", "2025-12-31")
	return ReadICS(strings.NewReader(strings.ReplaceAll(text+"END:VCALENDAR|", "|", "\r\n")), year[0], year[1])
}

func TestEventsBecomeHolidays(t *testing.T) {
	for events, want := range map[string][]string{
		"DTSTART;VALUE=DATE:20250501":                                                            {"2025-05-01"},
		"DTSTART;VALUE=DATE:20250501|DTEND;VALUE=DATE:20250503":                                  {"2025-05-01", "2025-05-02"},
		"DTSTART:20250501T000000|DTEND:20250502T235959":                                          {"2025-05-01", "2025-05-02"},
		"DTSTART:20250501|DURATION:P2D":                                                          {"2025-05-01", "2025-05-02"},
		"DTSTART:20101231|DTEND:20110102|RRULE:FREQ=YEARLY":                                      {"2025-01-01", "2025-12-31"},
		"DTSTART:20101125|RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH":                                {"2025-11-27"},
		"DTSTART:20100704|RRULE:FREQ=YEARLY|EXDATE:20240704,20250704":                            nil,
		"DTSTART:20250501|STATUS:CANCELLED":                                                      nil,
		"DTSTART:20250501|SUMMARY:班禅诞辰":                                                          {"2025-05-01"},
		"UID:a|DTSTART:20100704|RRULE:FREQ=YEARLY&UID:a|RECURRENCE-ID:20250704|DTSTART:20250707": {"2025-07-07"},
	} {
		got, err := readEvents(t, strings.Split(events, "&")...)
		require.NoError(t, err, events)
		assert.Equal(t, Imported{Holidays: dates(t, want...)}, got, events)
	}
}

func TestMarkedEventsBecomeMakeUpWorkdays(t *testing.T) {
	for _, title := range []string{"国庆节（班）", "国庆节补班 第1天", "班", "補班", "Make-up workday"} {
		got, err := readEvents(t, "DTSTART:20250928|SUMMARY:"+title, "DTSTART:20251001|SUMMARY:国庆节（休）")
		require.NoError(t, err)
		assert.Equal(t, Imported{dates(t, "2025-10-01"), dates(t, "2025-09-28")}, got, title)
	}
}

func TestStraySpacesAndFoldedLinesChangeNothing(t *testing.T) {
	got, err := readEvents(t, "DTSTART:20250928 |SUMMARY:Make-up | work| day|END:VEVENT  |  |BEGIN:VEVENT\t|DTSTART:20251001")
	require.NoError(t, err)
	assert.Equal(t, Imported{dates(t, "2025-10-01"), dates(t, "2025-09-28")}, got)
}

func TestEveryBadEventIsNamed(t *testing.T) {
	_, err := readEvents(t, "SUMMARY:A", "SUMMARY:B|DTSTART:20250502|DTEND:20250501", "SUMMARY:C|DTSTART:20250101|RRULE:FREQ=SECONDLY")
	assert.ErrorContains(t, err, `event 1 ("A"): DTSTART`)
	assert.ErrorContains(t, err, `event 2 ("B"): it ends on 2025-05-01`)
	assert.ErrorContains(t, err, `event 3 ("C"): RRULE`)

	_, err = ReadICS(strings.NewReader("<html>Sign in</html>"), 0, 1)
	assert.ErrorContains(t, err, "not an iCalendar")
	_, err = readEvents(t)
	assert.ErrorContains(t, err, "no events")
}
