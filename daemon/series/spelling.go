package series

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// readColumn reads all cells in one spelling, so that a cell that is clear (13/01/2026) settles
// those that are not (01/02/2026). If no spelling fits, it returns the cell where the best one
// failed; if two fit and disagree, it returns the first cell where they do.
func readColumn[T any](cells []cell, equal func(a, b T) bool, spellings ...func(string) (T, bool)) (values []T, unreadable, ambiguous *cell) {
	furthest := 0
	for _, spelling := range spellings {
		var read []T
		for _, c := range cells {
			value, ok := spelling(c.text)
			if !ok {
				break
			}
			read = append(read, value)
		}
		if len(read) < len(cells) {
			furthest = max(furthest, len(read))
			continue
		}
		for i := range values {
			if !equal(values[i], read[i]) {
				return nil, nil, &cells[i]
			}
		}
		values = read
	}
	if values == nil {
		return nil, &cells[furthest], nil
	}
	return values, nil, nil
}

var clockLayouts = []string{
	" 15:04:05", " 15:04", "", " 15:04:05Z07:00", " 15:04:05Z0700", " 15:04:05Z07", " 15:04Z07:00",
	" 15:04:05 Z07:00", " 15:04:05 -0700", " 15:04:05 UTC", " 3:04:05 PM", " 3:04 PM",
}

func parseTimes(cells []cell, location *time.Location) ([]time.Time, error) {
	times, unreadable, ambiguous := readColumn(cells, time.Time.Equal,
		dateSpelling(location, "2006-1-2", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"),
		dateSpelling(location, "2-1-2006", "2-1-06"),
		dateSpelling(location, "1-2-2006", "1-2-06"),
		unixTime)
	if unreadable != nil {
		return nil, fmt.Errorf("line %d: cannot read %q as a time: write every time like 2026-01-31 14:30:00", unreadable.line, unreadable.text)
	}
	if ambiguous != nil {
		return nil, fmt.Errorf("line %d: %q could have the day or the month first: write dates like 2026-01-31", ambiguous.line, ambiguous.text)
	}
	return times, nil
}

var (
	numericDate = regexp.MustCompile(`^(\d+)[-/.](\d+)[-/.](\d+)T?`)
	unixNumber  = regexp.MustCompile(`^(\d{9,10}|\d{12,13})(\.\d+)?$`)
)

func dateSpelling(location *time.Location, dateLayouts ...string) func(string) (time.Time, bool) {
	var layouts []string
	for _, date := range dateLayouts {
		for _, clock := range clockLayouts {
			layouts = append(layouts, date+clock)
		}
	}
	return func(text string) (time.Time, bool) {
		text = numericDate.ReplaceAllString(strings.ToUpper(text), "$1-$2-$3 ")
		text = strings.Join(strings.Fields(strings.ReplaceAll(text, ", ", " ")), " ")
		for i, layout := range layouts {
			zone := location
			if strings.HasSuffix(layout, "UTC") {
				zone = time.UTC
			}
			if t, err := time.ParseInLocation(layout, text, zone); err == nil {
				layouts[0], layouts[i] = layout, layouts[0] // the next row is most likely the same
				return t, true
			}
		}
		return time.Time{}, false
	}
}

// unixTime reads seconds or milliseconds since 1970.
func unixTime(text string) (time.Time, bool) {
	const earliestMilliseconds = 1e11
	number, err := strconv.ParseFloat(text, 64)
	if number < earliestMilliseconds {
		number *= 1000
	}
	return time.UnixMilli(int64(math.Round(number))).UTC(), err == nil && unixNumber.MatchString(text)
}

func parseValues(cells []cell, delimiter rune) ([]float64, error) {
	spellings := []func(string) (float64, bool){numberSpelling(".", ","), numberSpelling(",", ".")}
	// Where commas only separate fields, a point is a decimal point.
	if delimiter == ',' && !slices.ContainsFunc(cells, func(c cell) bool { return strings.Contains(c.text, ",") }) {
		spellings = spellings[:1]
	}
	values, unreadable, ambiguous := readColumn(cells, func(a, b float64) bool { return a == b }, spellings...)
	if unreadable != nil {
		return nil, fmt.Errorf("line %d: cannot read %q as a count: write a plain number, zero or more", unreadable.line, unreadable.text)
	}
	if ambiguous != nil {
		return nil, fmt.Errorf("line %d: %q could hold a thousands separator or a decimal mark: save the file with commas between fields and plain numbers", ambiguous.line, ambiguous.text)
	}
	return values, nil
}

func numberSpelling(decimal, thousands string) func(string) (float64, bool) {
	groups := thousands + "' \u00a0\u202f’"
	shape := regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}([` + groups + `]\d{3})+)([` + decimal + `]\d*)?([eE][-+]?\d+)?$`)
	return func(text string) (float64, bool) {
		plain := strings.Map(func(r rune) rune {
			if strings.ContainsRune(groups, r) {
				return -1
			}
			return r
		}, text)
		value, err := strconv.ParseFloat(strings.Replace(plain, decimal, ".", 1), 64)
		return value, err == nil && shape.MatchString(text)
	}
}
