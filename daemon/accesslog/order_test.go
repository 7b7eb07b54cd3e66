package accesslog

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func byTime(a, b Entry) int { return a.Time.Compare(b.Time) }

func reordered(entries []Entry, capacity int) (out []Entry) {
	source := func(yield func(*Entry) bool) {
		for i := range entries {
			if !yield(&entries[i]) {
				return
			}
		}
	}
	for entry := range InOrder(source, capacity) {
		out = append(out, *entry)
	}
	return out
}

// jittered has ten entries a second, each up to five seconds out of place.
func jittered(seed uint64, start int64) []Entry {
	random := rand.New(rand.NewPCG(seed, 0))
	entries := make([]Entry, 1000)
	for i := range entries {
		entries[i] = Entry{Line: i + 1, Time: time.UnixMilli(start*1000 + int64(i+random.IntN(50))*100)}
	}
	return entries
}

func sorted(entries []Entry) []Entry { return slices.SortedStableFunc(slices.Values(entries), byTime) }

func TestDisorderWithinTheBufferIsUndone(t *testing.T) {
	for seed := range uint64(20) {
		entries := jittered(seed, 1e9)
		require.Equal(t, sorted(entries), reordered(entries, 70))
	}
}

func TestWorseDisorderLosesNothing(t *testing.T) {
	entries := jittered(1, 1e9)
	entries[100].Time, entries[500].Time = time.Unix(2e9, 0), time.Unix(1e8, 0)
	for _, capacity := range []int{0, 3, 70} {
		got := reordered(entries, capacity)
		slices.SortFunc(got, func(a, b Entry) int { return a.Line - b.Line })
		assert.Equal(t, entries, got)
	}
}

func TestLogsJoinedNewestFirstAreNotInterleaved(t *testing.T) {
	today, yesterday := jittered(1, 1e9), jittered(2, 1e9-86400)
	assert.Equal(t, slices.Concat(sorted(today), sorted(yesterday)), reordered(slices.Concat(today, yesterday), 70))
}
