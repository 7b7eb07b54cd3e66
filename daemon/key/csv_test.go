package key_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tideweir/tideweir/daemon/key"
)

const sample = "name,plan,secret,expires\nJosé,free,sk-12345678,2030-01-31\n"

var shanghai = time.FixedZone("", 8*3600)

func TestAFileIsReadHoweverASpreadsheetSavedIt(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sample, ",", "\t"))
	require.NoError(t, err)
	for _, file := range []string{
		sample, utf16, "\uFEFF" + sample, "Our keys\n\n" + sample + ",,,\n",
		strings.ReplaceAll(sample, "\n", "\r\n"), strings.ReplaceAll(sample, "\n", "\r"), strings.ReplaceAll(sample, ",", " ; "),
		strings.Replace(sample, "name,plan", "Name,PLAN", 1), strings.Replace(sample, "2030-01-31", "31/01/2030", 1),
		strings.NewReplacer("expires", "expires,Remarks", "31\n", "31,paid\n,,,,ask sales\n").Replace(sample),
	} {
		drafts, err := key.ReadCSV([]byte(file), shanghai)
		require.NoError(t, err, file)
		require.Len(t, drafts, 1, file)
		assert.Equal(t, key.Key{Name: "José", Plan: "free", Expires: time.Date(2030, 1, 30, 16, 0, 0, 0, time.UTC)}, drafts[0].Key, file)
		assert.Equal(t, "sk-12345678", drafts[0].Secret, file)
	}
}

func TestAFileThatCouldBeMisreadIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for cause, file := range map[string]string{
		"day or the month first":     strings.Replace(sample, "2030-01-31", "01/02/2030", 1),
		`column "secrets"`:           strings.Replace(sample, "secret", "secrets", 1),
		"line 2: column 5 has a val": strings.Replace(sample, "José", "Acme, Inc.", 1),
		"is a header":                strings.Replace(sample, "plan", "tier", 1),
	} {
		_, err := key.ReadCSV([]byte(file), shanghai)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "sk-12345678")
	}
}
