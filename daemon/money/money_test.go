package money_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/money"
)

func TestAmountsAreReadExactlyOrRefused(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]money.Amount{"0.1": 1e8, ".5": 5e8, "5.": 5e9, "010": 1e10, "1e-6": 1000, "8999999.999999": money.Max - 1000} {
		amount, err := money.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, amount, text)
	}
	for _, text := range []string{"", "-1", "$5", "1,50", "0.0000001", "9000001", "1e99", "NaN", "1/3", "0x10"} {
		_, err := money.Parse(text)
		assert.Error(t, err, text)
	}
}

func TestAnyAmountSurvivesJSON(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		var read money.Amount
		amount := money.Amount(random.Int64() >> random.IntN(63))
		require.NoError(t, read.UnmarshalJSON([]byte(amount.String())))
		assert.Equal(t, amount, read)
	}
}
