package series

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	shanghai := time.FixedZone("", 8*3600)
	for name, text := range map[string]string{
		"plain":          "timestamp,value\n2026-01-13 14:00:00,1250\n2026-01-13 14:30:00,7.5\n",
		"no header":      "2026-01-13T14:00,1250\r2026-01-13T14:30,7.5",
		"newest first":   "when,hits\n2026/1/13 14:30,7.5\n2026/1/13 14:00,1250\n",
		"offsets":        "2026-01-13T06:00:00.000Z,1250\n2026-01-13 07:30:00+01:00,7.5\n",
		"unix":           "1768284000,1.25e3\n1768285800000,7.5\n",
		"German Excel":   "\ufeffsep=;\r\nTimestamp;Value\r\n13.01.2026 14:00;1.250\r\n;\r\n13.01.2026 14:30;7,5\r\n",
		"American Excel": "Report 2026,\n\nTime,Count\n1/13/26 2:00 PM,\"1,250\"\n1/13/26 2:30 PM,7.5\nTotal,1257.5\n",
		"more columns":   "\tvalue\ttimestamp\n0\t1250\t2026-01-13 14:00\n1\tNA\t2026-01-13 14:15\n2\t7.5\t2026-01-13 14:30\n",
	} {
		rows, err := Read(strings.NewReader(text), shanghai)
		require.NoError(t, err, name)
		require.Len(t, rows, 2, name)
		assert.Equal(t, []int64{1768284000, 1768285800}, []int64{rows[0].Time.Unix(), rows[1].Time.Unix()}, name)
		assert.Equal(t, []float64{1250, 7.5}, []float64{rows[0].Value, rows[1].Value}, name)
	}
}

func TestUnclearFilesAreRefusedWithLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "no rows",
		"timestamp,value\n01/02/2026 10:00,5": `line 2: "01/02/2026 10:00" could have the day or the month first`,
		"2026-01-01;12\n2026-01-02;1.250":     `line 2: "1.250" could hold a thousands separator`,
		"2026-01-01,1,250":                    "line 1: 3 fields",
		"2026-01-01,1\n\n2026-02-30,1":        `line 3: cannot read "2026-02-30" as a time`,
		"2026-01-01,1\n2026-01-02,-4":         `line 2: cannot read "-4" as a count`,
		"2026-01-01 10:00 5":                  "line 1: \"2026-01-01 10:00 5\" has one field",
		"2026-01-01,1\n2026-01-01,2":          "line 2: \"2026-01-01\" repeats line 1",
	} {
		_, err := Read(strings.NewReader(text), time.UTC)
		assert.ErrorContains(t, err, want)
	}
}
