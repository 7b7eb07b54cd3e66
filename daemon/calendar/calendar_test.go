package calendar

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func dates(t *testing.T, texts ...string) (list []Date) {
	t.Helper()
	for _, text := range texts {
		date, err := ParseDate(text)
		require.NoError(t, err)
		list = append(list, date)
	}
	return list
}

func zoned(t *testing.T, name string) *Calendar {
	t.Helper()
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	return New(location, nil, nil)
}

func TestListedDaysTakeAfterTheWeekdayWithTheSameNeighbours(t *testing.T) {
	cal := New(nil, dates(t, "2025-10-07", "2025-10-08", "2025-10-11"), dates(t, "2025-09-28", "2025-10-11"))
	for text, want := range map[string]Day{
		"2025-09-27": {Kind: Weekend, Like: time.Saturday},
		"2025-09-28": {Kind: MakeUpWorkday, Like: time.Monday},
		"2025-10-07": {Kind: Holiday, Like: time.Saturday},
		"2025-10-08": {Kind: Holiday, Like: time.Sunday},
		"2025-10-09": {Kind: Workday, Like: time.Thursday},
		"2025-10-11": {Kind: MakeUpWorkday, Like: time.Friday},
	} {
		want.Date = dates(t, text)[0]
		assert.Equal(t, want, cal.Day(want.Date), text)
	}
}

func TestImpossibleDateIsRefused(t *testing.T) {
	_, err := ParseDate("2025-02-30")
	assert.ErrorContains(t, err, "YYYY-MM-DD")
}

func TestSlotsFollowTheWallClock(t *testing.T) {
	slot := zoned(t, "Asia/Kathmandu").SlotAt(time.Date(2025, 3, 1, 18, 20, 0, 5, time.UTC))
	assert.Equal(t, "2025-03-02", slot.Date.String())
	assert.Equal(t, 0, slot.Index)
	assert.Equal(t, time.Date(2025, 3, 1, 18, 15, 0, 0, time.UTC), slot.Start.UTC())
}

func TestSlotsTileAYearAcrossClockChanges(t *testing.T) {
	for zone, want := range map[string]map[string]int{
		"America/New_York":    {"2040-03-11": 46, "2040-11-04": 50},
		"Australia/Lord_Howe": {"2040-04-01": 49, "2040-10-07": 47},
		"Pacific/Chatham":     {"2040-04-01": 51, "2040-09-30": 47},
		"Asia/Kolkata":        {},
	} {
		cal, perDay := zoned(t, zone), map[string]int{}
		for at := time.Date(2040, 1, 1, 0, 0, 0, 0, cal.Location()); at.Year() == 2040 || at.YearDay() < 3; {
			slot := cal.SlotAt(at)
			require.True(t, slot.Start.Equal(at) && slot.End.After(at), "%s %s", zone, at)
			require.Equal(t, slot, cal.SlotAt(slot.End.Add(-time.Nanosecond)))
			perDay[slot.Date.String()]++
			at = slot.End
		}
		for date, count := range perDay {
			if count == SlotsPerDay {
				delete(perDay, date)
			}
		}
		assert.Equal(t, want, perDay, zone)
	}
}
