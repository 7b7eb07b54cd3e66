// Package series reads a series of counts from CSV and tests learned limits against it.
package series

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Row is the count of one step of a series.
type Row struct {
	Timestamp string // as the file wrote it
	Time      time.Time
	Value     float64
}

// cell is a field's text with the line it stood on.
type cell struct {
	text string
	line int
}

// record is one line's fields.
type record struct {
	fields []string
	line   int
}

var (
	timeHeadings  = []string{"timestamp", "time", "datetime", "date"}
	valueHeadings = []string{"value", "count", "requests"}
	gapValues     = []string{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
)

// Read parses a `timestamp,value` CSV and returns its rows in time order. It takes commas,
// semicolons, tabs or bars, an optional header with titles above it, and other columns if the
// header names these two. Rows with no value are gaps. Times with no offset are in location.
// Where dates or numbers could be read in two ways, it returns an error and does not guess.
func Read(r io.Reader, location *time.Location) ([]Row, error) {
	data, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	delimiter := chooseDelimiter(text)
	records, err := split(text, delimiter)
	if err != nil {
		return nil, err
	}
	stamps, counts, err := columns(records)
	if err != nil {
		return nil, err
	}
	times, err := parseTimes(stamps, location)
	if err != nil {
		return nil, err
	}
	values, err := parseValues(counts, delimiter)
	if err != nil {
		return nil, err
	}
	if err := refuseRepeats(stamps, times); err != nil {
		return nil, err
	}

	rows := make([]Row, len(stamps))
	for i := range rows {
		rows[i] = Row{stamps[i].text, times[i], values[i]}
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return a.Time.Compare(b.Time) })
	return rows, nil
}

// chooseDelimiter takes the first that is on most lines. The comma comes last, because it also
// appears inside numbers.
func chooseDelimiter(text string) rune {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	for _, delimiter := range "\t;|" {
		holding := 0
		for _, line := range lines {
			if strings.ContainsRune(strings.TrimSpace(line), delimiter) {
				holding++
			}
		}
		if holding*2 > len(lines) {
			return delimiter
		}
	}
	return ','
}

// split returns the records that hold anything, with their fields trimmed.
func split(text string, delimiter rune) ([]record, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = delimiter, '#', -1
	reader.LazyQuotes, reader.TrimLeadingSpace = true, delimiter != '\t'
	var records []record
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if err != nil {
			return nil, err
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if len(fields) > 0 {
			line, _ := reader.FieldPos(0)
			records = append(records, record{fields, line})
		}
	}
}

func columns(records []record) (stamps, counts []cell, err error) {
	header, timeColumn, valueColumn := findHeader(records)
	width := 2
	if header >= 0 {
		width = len(records[header].fields)
	}
	for i, r := range records[header+1:] {
		stamp, count := r.field(timeColumn), r.field(valueColumn)
		switch {
		case header < 0 && len(stamps) == 0 && !startsWithDigit(stamp) && !startsWithDigit(count): // a title
		case header >= 0 && slices.Equal(r.fields, records[header].fields): // files joined end to end
		case i == len(records)-header-2 && strings.EqualFold(r.field(0), "total"):
		case len(r.fields) > width:
			return nil, nil, fmt.Errorf("line %d: %d fields where %d were expected: name the columns \"timestamp\" and \"value\" in a header, and quote numbers that hold a comma", r.line, len(r.fields), width)
		case len(r.fields) == 1 && len(stamps) == 0 && strings.Count(stamp, " ") > 1 && startsWithDigit(stamp):
			return nil, nil, fmt.Errorf("line %d: %q has one field: put a comma between timestamp and value", r.line, stamp)
		case !slices.Contains(gapValues, strings.ToLower(count)):
			stamps, counts = append(stamps, cell{stamp, r.line}), append(counts, cell{count, r.line})
		}
	}
	if len(stamps) == 0 {
		return nil, nil, errors.New("no rows found: expected CSV lines like 2026-01-31 14:30:00,1250")
	}
	return stamps, counts, nil
}

// findHeader returns the index of the record that names both columns, or -1, and where they are.
func findHeader(records []record) (header, timeColumn, valueColumn int) {
	const searched = 20
	for i, r := range records[:min(len(records), searched)] {
		timeColumn, valueColumn = r.heading(timeHeadings), r.heading(valueHeadings)
		if timeColumn >= 0 && valueColumn >= 0 {
			return i, timeColumn, valueColumn
		}
	}
	return -1, 0, 1
}

func (r record) heading(names []string) int {
	for _, name := range names {
		if i := slices.IndexFunc(r.fields, func(field string) bool { return strings.EqualFold(field, name) }); i >= 0 {
			return i
		}
	}
	return -1
}

func (r record) field(i int) string {
	if i < len(r.fields) {
		return r.fields[i]
	}
	return ""
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }

// refuseRepeats catches several series in one file. A few repeats pass: clocks go back.
func refuseRepeats(stamps []cell, times []time.Time) error {
	const hourOfMinutes = 60
	lines := map[int64]int{}
	var first error
	for i, t := range times {
		if line, seen := lines[t.UnixNano()]; seen && first == nil {
			first = fmt.Errorf("line %d: %q repeats line %d, as many rows do: give one series, with one row for each time", stamps[i].line, stamps[i].text, line)
		}
		lines[t.UnixNano()] = stamps[i].line
	}
	if repeats := len(times) - len(lines); repeats > len(times)/3 || repeats > hourOfMinutes+len(times)/100 {
		return first
	}
	return nil
}
