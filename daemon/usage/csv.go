package usage

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"time"
)

var csvHeader = []string{
	"hour", "day", "key", "key_name", "group", "model", "requests", "failed", "input_tokens", "cached_input_tokens",
	"cache_write_tokens", "output_tokens", "estimated_input_tokens", "estimated_output_tokens", "unpriced", "cost", "currency",
}

// WriteCSV writes rows for a spreadsheet.
func WriteCSV(w io.Writer, rows []Row) error {
	// Without the byte order mark, Excel reads names that are not ASCII in the system's code page.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	records := [][]string{csvHeader}
	for _, row := range rows {
		record := []string{"", row.Day, row.Key, AsText(row.KeyName), AsText(row.Group), AsText(row.Model)}
		if !row.Hour.IsZero() {
			record[0] = row.Hour.Format(time.RFC3339)
		}
		for _, count := range []int64{
			row.Requests, row.Failed, row.InputTokens, row.CachedInputTokens, row.CacheWriteTokens,
			row.OutputTokens, row.EstimatedInputTokens, row.EstimatedOutputTokens, row.Unpriced,
		} {
			record = append(record, strconv.FormatInt(count, 10))
		}
		records = append(records, append(record, row.Cost.String(), row.Currency))
	}
	return csv.NewWriter(w).WriteAll(records)
}

const months = `jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?`

var (
	// A spreadsheet set to split on semicolons or tabs starts a new cell after each, quoted or not.
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+@-])`)
	notText      = regexp.MustCompile(`(?i)^([\d\s.,:/%e+$€£¥()-]*\d[\d\s.,:/%e+$€£¥()-]*|true|false|` +
		`(\d+[ -]?)?(` + months + `)[ -]?\d+|\d+[ -]?(` + months + `))$`)
)

// AsText puts an apostrophe before a name that a spreadsheet would take for a formula, a number, a date or a truth value.
func AsText(name string) string {
	if notText.MatchString(name) {
		return "'" + name
	}
	return formulaStart.ReplaceAllString(name, "$1'$2")
}
