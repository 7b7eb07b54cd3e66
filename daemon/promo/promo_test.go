package promo_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/promo"
)

var friday = time.Date(2027, time.March, 12, 0, 0, 0, 0, time.UTC)

func TestAPromoThatCannotBeMeantIsRefusedByItsField(t *testing.T) {
	t.Parallel()
	end := friday.Add(time.Hour)
	for want, p := range map[string]promo.Promo{
		"end: must be after":      {Start: end, End: friday, Multiplier: 2},
		"end: is required":        {Start: friday, Multiplier: 2},
		"start: is required":      {End: end, Multiplier: 2},
		"end: a promo may last":   {Start: friday, End: friday.AddDate(2, 0, 0), Multiplier: 2},
		"multiplier: must be":     {Start: friday, End: end, Multiplier: 5000},
		"client_multiplier: must": {Start: friday, End: end, Multiplier: 2, ClientMultiplier: -1},
		"routes: the policy has":  {Start: friday, End: end, Multiplier: 2, Routes: []string{"nope"}},
		"lead_in: must be":        {Start: friday, End: end, Multiplier: 2, LeadIn: "soon"},
		"duration: goes with":     {Start: friday, End: end, Multiplier: 2, Duration: "1h"},
		"duration: is required":   {Cron: "0 20 * * *", Multiplier: 2},
		"duration: is longer":     {Cron: "0 20 * * *", Duration: "2d", Multiplier: 2},
		"cron: expected exactly":  {Cron: "0 0 20 * * *", Duration: "1h", Multiplier: 2},
		"cron: fires more often":  {Cron: "* 20 * * *", Duration: "1m", Multiplier: 2},
		"cron: never fires":       {Cron: "0 0 30 2 *", Duration: "1h", Multiplier: 2},
		"cron: must be five":      {Cron: "@every 1h", Duration: "1m", Multiplier: 2},
	} {
		assert.ErrorContains(t, p.Check(&policy.Policy{}, friday), want)
	}
}

func TestARecurringPromoKeepsItsWallClockTimeWithinItsBounds(t *testing.T) {
	t.Parallel()
	newYork, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	p := promo.Promo{Cron: "0 12 * * *", Duration: "1h", Multiplier: 2, Start: friday.Add(24 * time.Hour), End: friday.Add(88*time.Hour + 30*time.Minute)}
	require.NoError(t, p.Check(&policy.Policy{}, friday))

	var changes []string
	for _, at := p.StrengthAt(friday, newYork); !at.IsZero(); _, at = p.StrengthAt(at, newYork) {
		changes = append(changes, at.UTC().Format("Mon 15:04"))
	}
	assert.Equal(t, []string{"Sat 17:00", "Sat 18:00", "Sun 16:00", "Sun 17:00", "Mon 16:00", "Mon 16:30"}, changes)
}
