package sheet

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

var (
	yearLast    = regexp.MustCompile(`^(\d{1,2})[./-](\d{1,2})[./-](\d{4})(.*)$`)
	dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006年1月2日", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"}
	timeLayouts = []string{"", " 15:04", " 15:04:05", "T15:04", "T15:04:05", " 3:04 PM", " 3:04:05 PM", "T15:04:05Z07:00", " 15:04:05Z07:00"}
)

// ParseTime reads a date, meaning the start of that day, or a date and time.
func ParseTime(text string, location *time.Location) (time.Time, error) {
	spelled := text
	if parts := yearLast.FindStringSubmatch(text); parts != nil {
		first, _ := strconv.Atoi(parts[1])
		second, _ := strconv.Atoi(parts[2])
		if first <= 12 && second <= 12 && first != second {
			return time.Time{}, fmt.Errorf("%q could have the day or the month first; write it as year-month-day", text)
		}
		spelled = fmt.Sprintf("%s-%d-%d%s", parts[3], min(first, second), max(first, second), parts[4])
	}
	for _, date := range dateLayouts {
		for _, clock := range timeLayouts {
			if at, err := time.ParseInLocation(date+clock, spelled, location); err == nil {
				return at.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date such as 2027-01-31 or 2027-01-31T18:00:00+08:00", text)
}
