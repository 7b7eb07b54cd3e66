package baseline

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/calendar"
)

type request struct {
	after  time.Duration
	client uint64
}

// visits has each client load a few pages of 10 to 19 files within the first slot.
func visits(seed uint64, clients int) (requests []request) {
	random := rand.New(rand.NewPCG(seed, 0))
	for client := range uint64(clients) {
		at := time.Duration(random.Int64N(int64(20 * time.Minute)))
		for range 1 + random.IntN(5) {
			at += time.Duration(11+random.IntN(60)) * time.Second
			for range 10 + random.IntN(10) {
				at += time.Duration(random.IntN(200)) * time.Millisecond
				requests = append(requests, request{at, client})
			}
		}
	}
	slices.SortFunc(requests, func(a, b request) int { return int(a.after - b.after) })
	return requests
}

func thirty(string) float64 { return 30 }

func collect(requests []request) (summaries []Summary) {
	collector := NewCollector(utc, thirty, func(summary Summary) { summaries = append(summaries, summary) })
	for _, r := range requests {
		collector.Observe(monday.Add(r.after), "shop", r.client, 1)
	}
	collector.Flush()
	return summaries
}

func TestBucketSetFromASummaryRefusesNoOrdinaryClient(t *testing.T) {
	for seed := range uint64(20) {
		requests := visits(seed, 10+int(seed)*20)
		summary := collect(requests)[0]
		require.Less(t, summary.ClientRate, 3.0)

		owed, last := map[uint64]float64{}, map[uint64]time.Duration{}
		for _, r := range requests {
			owed[r.client] = max(0, owed[r.client]-(r.after-last[r.client]).Seconds()*summary.ClientRate) + 1
			last[r.client] = r.after
			require.LessOrEqual(t, owed[r.client], summary.ClientBurst, "seed %d", seed)
		}
	}
}

func TestOneFlooderDoesNotMoveTheClientRate(t *testing.T) {
	for _, clients := range []int{5, 40, 1500} {
		requests := visits(1, clients)
		calm := collect(requests)[0]
		for at := time.Duration(0); at < time.Minute; at += time.Second / 40 {
			requests = append(requests, request{at, 1 << 40})
		}
		flooded := collect(requests)[0]
		assert.Positive(t, calm.ClientRate)
		assert.Equal(t, calm.ClientRate, flooded.ClientRate)
		assert.Equal(t, calm.ClientBurst, flooded.ClientBurst)
		assert.Equal(t, calm.Requests+2400, flooded.Requests)
	}
}

func TestOnlyASteadyClientWithinItsLimitsCountsThoughItStandsApart(t *testing.T) {
	for name, c := range map[string]struct {
		perSecond int
		length    time.Duration
		refused   uint32
		counts    bool
	}{
		"an office":                 {20, 20 * time.Minute, 0, true},
		"a short scrape":            {20, 2 * time.Minute, 0, false},
		"over the route's own rate": {40, 20 * time.Minute, 0, false},
		"held at its limit":         {20, 20 * time.Minute, 1, false},
	} {
		// So many visitors are sampled, and only some addresses fall in the sample.
		for _, visitors := range []int{40, 6000} {
			crowd := visits(1, visitors)
			for id := uint64(1 << 40); id < 1<<40+3; id++ {
				requests := slices.Clone(crowd)
				for at := time.Duration(0); at < c.length; at += time.Second / time.Duration(c.perSecond) {
					requests = append(requests, request{at, id})
				}
				slices.SortFunc(requests, func(a, b request) int { return int(a.after - b.after) })
				var rate float64
				collector := NewCollector(utc, thirty, func(summary Summary) { rate = summary.ClientRate })
				for _, r := range requests {
					if collector.Observe(monday.Add(r.after), "shop", r.client, 1); r.client == id {
						collector.Refuse(monday.Add(r.after), "shop", id, c.refused)
					}
				}
				collector.Flush()
				assert.Equal(t, c.counts, rate >= 20, "%s among %d: %v", name, visitors, rate)
			}
		}
	}
}

func TestTooFewClientsGiveNoClientRate(t *testing.T) {
	assert.Zero(t, collect(visits(1, 4))[0].ClientRate)
}

func TestDisorderWithinAMinuteChangesNothing(t *testing.T) {
	requests := visits(1, 300)
	for i := range requests {
		requests[i].after += 20 * time.Minute
	}
	want := collect(requests)
	require.Len(t, want, 2)
	random := rand.New(rand.NewPCG(1, 0))
	random.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	slices.SortStableFunc(requests, func(a, b request) int { return int(a.after/time.Minute - b.after/time.Minute) })
	assert.Equal(t, want, collect(requests))
}

func TestManyClientsAreSampledInBoundedMemory(t *testing.T) {
	var got Summary
	collector := NewCollector(utc, thirty, func(summary Summary) { got = summary })
	for client := range uint64(900_000) {
		collector.Observe(monday, "shop", client, 20)
	}
	assert.LessOrEqual(t, len(collector.open[0].routes["shop"].clients.positions), maxTrackedClients)
	collector.Flush()
	assert.InEpsilon(t, 900_000, got.Clients, 0.1)
	assert.Equal(t, []float64{10_000, 2, 20}, []float64{got.TotalRate, got.ClientRate, got.ClientBurst})
}

func TestEachSlotIsSummarisedOnce(t *testing.T) {
	var got []Summary
	collector := NewCollector(utc, thirty, func(summary Summary) { got = append(got, summary) })
	second := monday.Add(calendar.SlotLength)
	collector.Observe(monday.Add(10*time.Minute), "login", 1, 9)
	collector.Observe(second, "shop", 1, 9)
	collector.Observe(monday.Add(100*week), "shop", 1, 1) // a wrong clock
	collector.Observe(second.Add(time.Minute), "shop", 1, 9)
	collector.CloseBefore(second.Add(calendar.SlotLength))
	collector.Observe(second, "shop", 1, 4)

	assert.Equal(t, []Summary{
		{Route: "login", Start: monday, Requests: 9, TotalRate: 0.005, Clients: 1, Partial: true},
		{Route: "shop", Start: monday, Partial: true},
		{Route: "login", Start: second},
		{Route: "shop", Start: second, Requests: 18, TotalRate: 0.01, Clients: 1},
	}, got)
	assert.EqualValues(t, 4, collector.Late())
}

func BenchmarkObserve(b *testing.B) {
	collector := NewCollector(utc, thirty, func(Summary) {})
	routes := []string{"default", "static", "login", "search", "checkout"}
	random := rand.New(rand.NewPCG(1, 0))
	for at := monday; b.Loop(); at = at.Add(5 * time.Millisecond) {
		collector.Observe(at, routes[random.IntN(len(routes))], random.Uint64N(2000), 1)
	}
}
