package report

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARefusedFloodIsCutOffInsteadOfFlatteningTheWeek(t *testing.T) {
	from := time.Date(2027, 3, 8, 0, 0, 0, 0, time.UTC)
	c := Week{From: from, To: from.AddDate(0, 0, 7)}.draw(func(hour int64) column {
		if hour == from.Add(75*time.Hour).Unix() {
			return column{bar: 1e6, above: 470e6}
		}
		return column{bar: 25e6}
	})
	assert.Equal(t, []label{{plotHeight, "0"}, {plotHeight / 2, "20M"}, {0, "40M"}}, c.Levels)
	require.NotNil(t, c.Peak)
	assert.Equal(t, "up to 471M", c.Peak.Text)
	assert.NotContains(t, c.Above, "-")
}
