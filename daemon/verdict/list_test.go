package verdict_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/verdict"
)

func TestAListIsReadAsFeedsAndPeopleWriteIt(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"192.0.2.7\n2001:db8::1\n",
		"\uFEFF# a feed\r\n\r\n192.0.2.7/32 # spam\r\n  2001:DB8::/64\r\n",
		"; 2027 list\n192.0.2.7 ; SBL123\n2001:db8::1 ; bad actor\n",
		"192.0.2.7, 2001:db8::1",
		"192.0.2.7;2001:db8::1;\r",
		"Our bans\n\nReason;TARGET\nspam;192.0.2.7\n;\n;2001:db8::1\n",
	} {
		entries, err := verdict.ReadList(verdict.Ban, []byte(text), time.UTC)
		require.NoError(t, err, text)
		require.Len(t, entries, 2, text)
		assert.Equal(t, "192.0.2.7/32 2001:db8::/64", entries[0].Target.String()+" "+entries[1].Target.String(), text)
	}
}

func TestAListThatCouldBeMisreadIsRefusedByItsLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"192.0.2.7\n192.0.2.300":                 "line 2",
		"192.0.2.1 - 192.0.2.9":                  `"-" is not an address`,
		"192.0.2.7,2030-01-01":                   "heading target",
		"0.0.0.0/0":                              "every address",
		"target,expiry\n192.0.2.7,2030-01-01":    `"expiry" is unknown`,
		"target,expires\n192.0.2.7,01/02/2030\n": "line 2: expires",
		"# nothing today":                        "no address",
	} {
		_, err := verdict.ReadList(verdict.Ban, []byte(text), time.UTC)
		assert.ErrorContains(t, err, want)
	}
}
