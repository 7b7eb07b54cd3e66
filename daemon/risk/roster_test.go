package risk_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/threshold"
)

func TestAFloodOfAddressesPushesOutOnlyItsOwnAndEachStartsBlank(t *testing.T) {
	t.Parallel()
	const kept, returning, flooding = 150_000, 100, 200_000
	p, err := policy.Parse([]byte("risk: {botnets: false}"))
	require.NoError(t, err)
	rules := threshold.Rules{}.WithPolicy(p)
	a, setting := risk.NewAssessor(), risk.NewSetting(p, &rules.Routes[len(rules.Routes)-1], rules.MomentAt(floodStart))
	nth := func(n int) client.ID {
		return client.Of(netip.AddrFrom4([4]byte{100, 64 + byte(n>>16), byte(n >> 8), byte(n)}))
	}
	visit := func(n int, count uint32, at time.Time) {
		a.Observe(&event.Event{Time: at, Client: nth(n), Route: setting.ID, Status: 200, Count: count}, setting)
	}
	now := floodStart.Add(time.Second)
	for n := range returning {
		visit(n, 10, floodStart)
	}
	for n := range flooding {
		visit(returning+n, 1, now)
	}

	reports, total := a.Reports(risk.Query{Order: risk.ByRate, Limit: returning + 1}, now)
	assert.Equal(t, kept, total)
	var busiest, want []string
	for n := range returning {
		busiest, want = append(busiest, reports[n].Client), append(want, nth(n).String())
	}
	assert.ElementsMatch(t, want, busiest)
	assert.Less(t, reports[returning].Profile.Rates[0], 0.15*reports[0].Profile.Rates[0], "no newcomer has more than its one request")
}
