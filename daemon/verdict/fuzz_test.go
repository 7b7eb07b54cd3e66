package verdict_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/verdict"
)

func FuzzAListThatIsReadExportsAndImportsAsItWas(f *testing.F) {
	for _, seed := range []string{
		"192.0.2.1 # scanner\n2001:db8::1\n198.51.100.0/24 ; SBL1\n", "\xff\xfe1\x00", "192.0.2.1 # -1; -2", "192.0.2.1 #" + strings.Repeat("\xffa", 200),
		"target;expires;reason\r\n::ffff:192.0.2.7;31.01.2027;\"=cmd, \"\"x\"\"\"\r\n2001:db8::1/128;;'=quoted\r\n",
	} {
		f.Add([]byte(seed))
	}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	read := func(content []byte) (verdicts []verdict.Verdict, err error) {
		entries, err := verdict.ReadList(verdict.Ban, content, time.UTC)
		for _, entry := range entries {
			verdicts = append(verdicts, entry.Verdict(verdict.Ban, now, 0, ""))
		}
		return verdicts, err
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		verdicts, err := read(content)
		// An apostrophe of a reason's own can look like one that keeps a formula from a spreadsheet.
		if err != nil || slices.ContainsFunc(verdicts, func(v verdict.Verdict) bool { return strings.Contains(v.Reason, "'") }) {
			return
		}
		var exported bytes.Buffer
		require.NoError(t, verdict.WriteCSV(&exported, slices.Values(verdicts)))
		again, err := read(exported.Bytes())
		require.NoError(t, err)
		require.Equal(t, verdicts, again)
	})
}
