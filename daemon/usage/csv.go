package usage

import (
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/tideweir/tideweir/daemon/sheet"
)

var csvHeader = []string{
	"hour", "day", "key", "key_name", "group", "model", "requests", "failed", "input_tokens", "cached_input_tokens",
	"cache_write_tokens", "output_tokens", "estimated_input_tokens", "estimated_output_tokens", "unpriced", "cost", "currency",
}

// WriteCSV writes rows for a spreadsheet.
func WriteCSV(w io.Writer, rows []Row) error {
	records := [][]string{csvHeader}
	for _, row := range rows {
		record := []string{"", row.Day, row.Key, sheet.AsText(row.KeyName), sheet.AsText(row.Group), sheet.AsText(row.Model)}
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
	return sheet.Write(w, slices.Values(records))
}
