package policy

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/money"
)

func FuzzAPolicyIsRefusedWithProblemsOrReadsBackFromItsJSON(f *testing.F) {
	full, err := os.ReadFile("testdata/full.yaml")
	require.NoError(f, err)
	for _, seed := range []string{string(full), "{}", "---\n", "a: &a {<<: *a}", `{"routes":[{"name":"a","prefix":"\/\ud83d\ude00"}]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		p, err := Parse(source)
		if err != nil {
			require.NotEmpty(t, err.(Problems)) //nolint:errorlint // nothing may wrap it
			return
		}
		written, err := json.Marshal(p)
		require.NoError(t, err)
		again, err := Parse(written)
		require.NoError(t, err, "%s", written)
		rewritten, err := json.Marshal(again)
		require.NoError(t, err)
		require.JSONEq(t, string(written), string(rewritten))
	})
}

func FuzzRatesDurationsAndAmountsReadBackAsTheyAreWritten(f *testing.F) {
	for _, seed := range []string{"20/s", "0.5 req / minute", "1/d", "0/s", "1e9/s", "1h30m", "7D", "1.5w", "9999999999d", "0.000001", "9e6", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var rate, sameRate Rate
		if rate.parse(text) == nil {
			require.Positive(t, rate.PerSecond())
			require.NoError(t, sameRate.parse(rate.String()))
			require.Equal(t, rate, sameRate)
		}
		if length, err := ParseDuration(text); err == nil {
			same, err := ParseDuration(Duration(length).String())
			require.NoError(t, err)
			require.Equal(t, length, same)
		}
		if amount, err := money.Parse(text); err == nil {
			same, err := money.Parse(amount.String())
			require.NoError(t, err)
			require.Equal(t, amount, same)
		}
	})
}
