package key

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tideweir/tideweir/daemon/fault"
)

const (
	// MaxImport is the most keys that one file may list.
	MaxImport = 200_000
	// titleRows is how far down the header is looked for.
	titleRows = 20
)

var (
	columns = []string{"name", "plan", "secret", "group", "scope", "expires"}
	lineEnd = regexp.MustCompile(`\r\n?`)
)

// ReadCSV reads keys from a table whose header has at least name and plan. Dates with no zone are in
// location. Its errors name lines and columns, never a secret.
func ReadCSV(content []byte, location *time.Location) ([]Draft, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fault.Invalid("", "the file is not text: %v", err)
	}
	text = lineEnd.ReplaceAll(text, []byte("\n"))
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		if header := findHeader(reader); header != nil {
			return readRows(reader, header, location)
		}
	}
	return nil, fault.Invalid("", "none of the first %d rows is a header with the columns name and plan", titleRows)
}

func findHeader(reader *csv.Reader) []string {
	for range titleRows {
		row, _ := reader.Read()
		for i, cell := range row {
			row[i] = strings.ToLower(strings.TrimSpace(cell))
		}
		if slices.Contains(row, "name") && slices.Contains(row, "plan") {
			return row
		}
	}
	return nil
}

func readRows(reader *csv.Reader, header []string, location *time.Location) ([]Draft, error) {
	for i, name := range header {
		// A misspelt "secret" or "expires" would silently issue the wrong keys.
		if name != "" && (!slices.Contains(columns, name) || slices.Index(header, name) != i) {
			return nil, fault.Invalid("", "the column %q is unknown or repeated; remove it, or name it one of %s", name, strings.Join(columns, ", "))
		}
	}
	var drafts []Draft
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return drafts, nil
		}
		if err != nil {
			return nil, fault.Invalid("", "%v", err)
		}
		line, _ := reader.FieldPos(0)
		cells := map[string]string{}
		for i, cell := range row {
			if cell = strings.TrimSpace(cell); cell == "" {
				continue
			}
			if i >= len(header) || header[i] == "" {
				return nil, fault.Invalid("", "line %d: column %d has a value but no heading", line, i+1)
			}
			cells[header[i]] = cell
		}
		if len(cells) == 0 {
			continue
		}
		if len(drafts) == MaxImport {
			return nil, fault.Invalid("", "the file lists more than %d keys", MaxImport)
		}
		draft := Draft{Key: Key{Name: cells["name"], Plan: cells["plan"], Group: cells["group"], Scope: cells["scope"]}, Secret: cells["secret"], Line: line}
		if cells["expires"] != "" {
			if draft.Expires, err = ParseTime(cells["expires"], location); err != nil {
				return nil, fault.Invalid("", "line %d: expires: %v", line, err)
			}
		}
		drafts = append(drafts, draft)
	}
}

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
