package series

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzASeriesIsRefusedOrIsCountsInTimeOrder(f *testing.F) {
	f.Add("timestamp,value\n2026-01-31 14:30:00,1250\n2026-01-31 14:00:00,n/a\n")
	f.Add("Title\nDate;Count\n31.01.2026 14:30;1.250,5\nTotal;9\n")
	f.Add("1769869800\t1e999\n")
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := Read(strings.NewReader(text), time.UTC)
		if err != nil {
			return
		}
		require.NotEmpty(t, rows)
		require.True(t, slices.IsSortedFunc(rows, func(a, b Row) int { return a.Time.Compare(b.Time) }))
		for _, row := range rows {
			require.True(t, row.Value >= 0 && row.Value <= math.MaxFloat64, row.Value)
		}
	})
}
