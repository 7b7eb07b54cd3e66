package profile_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
)

const start = 1_804_701_600_000

func profileOf(count int, gap func(n int) int64) *profile.Profile {
	p, at := &profile.Profile{}, int64(start)
	for n := range count {
		at += gap(n)
		p.Add(&profile.Request{Event: &event.Event{Count: 1, Duration: 2 * time.Second, Traits: event.Traits{Path: uint32(n % 2), Query: uint32(n) * 64}}, Millis: at})
	}
	return p
}

func TestANewClientsRatesConvergeWithinSeconds(t *testing.T) {
	t.Parallel()
	p := profileOf(80, func(int) int64 { return 250 })
	for _, rate := range p.Rates() {
		assert.InEpsilon(t, 4, rate, 0.1)
	}
	assert.InEpsilon(t, 4, p.Sustained(), 0.01)
	assert.InEpsilon(t, 8, p.InFlight(), 0.2)
	assert.InDelta(t, 1, p.Trail.URLEntropy(), 0.01)
	assert.InDelta(t, 0.25, p.Trail.PathEntropy(), 0.01)

	p.Advance(p.Last + 5*60_000)
	rates := p.Rates()
	assert.Less(t, rates[0], rates[1]/10)
	assert.Zero(t, p.Sustained())
}

func TestRhythmTellsAClockAndAPatternFromNeither(t *testing.T) {
	t.Parallel()
	clock, _ := profileOf(30, func(int) int64 { return 700 }).Trail.Rhythm()
	assert.InDelta(t, 0, clock.Variation+clock.Entropy, 0.01)
	pattern, _ := profileOf(30, func(n int) int64 { return 100 + 3000*int64(n%2) }).Trail.Rhythm()
	assert.Less(t, pattern.Autocorrelation, float32(-0.9))
	assert.Greater(t, pattern.Variation, float32(0.8))
	_, known := profileOf(3, func(int) int64 { return 700 }).Trail.Rhythm()
	assert.False(t, known)
}

func TestHabitsAreKeptByHourAndSurviveBeingStored(t *testing.T) {
	t.Parallel()
	id, habits := client.Of(netip.MustParseAddr("2001:db8::1")), profile.Habits{}
	habits.Learn(id, 9, 200, 4, start)
	for range 60 {
		habits.Learn(id, 27, 40, 0, start)
	}
	habits.Learn(id, 9, 5000, 4, start)

	loaded := profile.Habits{}
	for _, shard := range habits.TakeChanged() {
		require.NoError(t, loaded.Load(shard))
		require.Error(t, profile.Habits{}.Load(shard[:len(shard)-1]))
	}
	assert.InEpsilon(t, 215, loaded[id].Dynamic.At(9), 0.1, "one wild minute teaches little")
	assert.InEpsilon(t, 40, loaded[id].Dynamic.At(27), 0.05)
	assert.InEpsilon(t, 4, loaded[id].Sensitive.At(27), 0.05, "an hour that is not known is taken for the busiest")
	for range habits.TakeChanged() {
		t.Error("nothing has changed")
	}
}
