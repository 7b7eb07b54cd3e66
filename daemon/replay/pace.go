package replay

import (
	"iter"
	"net/netip"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/daemon/client"
)

// maxPerSecond bounds the lines held back; a second with more is spread in parts.
const maxPerSecond = 200_000

// Line is a request with its place in the logs.
type Line struct {
	Request
	File, Number int
}

// Pace yields the lines of logs in order of time. Where a log has whole seconds only, each client's requests
// are spread over their second: taken as simultaneous, they would overrun a burst that they never touched.
func Pace(entries iter.Seq2[int, *accesslog.Entry]) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var held []Line
		var coarse []int
		release := func() bool {
			spread(held, coarse)
			stopped := slices.ContainsFunc(held, func(line Line) bool { return !yield(line) })
			held, coarse = held[:0], coarse[:0]
			return !stopped
		}
		for file, e := range entries {
			if len(held) > 0 && (held[0].Time.Unix() != e.Time.Unix() || len(held) == maxPerSecond) && !release() {
				return
			}
			if e.WholeSeconds {
				coarse = append(coarse, len(held))
			}
			held = append(held, Line{requestOf(e), file, e.Line})
		}
		release()
	}
}

func spread(lines []Line, coarse []int) {
	if len(coarse) == 0 {
		return
	}
	type tally struct{ total, placed int }
	tallies := make(map[netip.Addr]tally, len(coarse))
	for _, i := range coarse {
		tallies[lines[i].Address] = tally{total: tallies[lines[i].Address].total + 1}
	}
	for _, i := range coarse {
		t := tallies[lines[i].Address]
		// Each client keeps a phase of its own, so that a crowd does not arrive in step.
		phase := float64(client.Of(lines[i].Address).Hash(0)) / client.HashRange
		lines[i].Time = lines[i].Time.Add(time.Duration((float64(t.placed) + phase) / float64(t.total) * float64(time.Second)))
		tallies[lines[i].Address] = tally{t.total, t.placed + 1}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
}
