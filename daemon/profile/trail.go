package profile

import (
	"math"
	"math/bits"

	"github.com/tideweir/tideweir/daemon/event"
)

const steps = 16

// Trail holds the last few dynamic requests: where they went, and how far apart they came.
type Trail struct {
	// Route and Shape are those of the last one.
	Route, Shape uint32

	at                     int64
	urls, paths, intervals [steps]uint16
	next, length           uint8
	page                   bool
}

func (t *Trail) add(r *Request) {
	t.urls[t.next], t.paths[t.next] = fold(r.Path*31+r.Query), fold(r.Path)
	t.intervals[t.next] = uint16(min(max(r.Millis-t.at, 0)/int64(r.Count), math.MaxUint16))
	t.at, t.Route, t.Shape, t.page = max(t.at, r.Millis), r.Route, r.Shape, r.Is(event.Page)
	t.next, t.length = (t.next+1)%steps, min(t.length+1, steps)
}

func fold(hash uint32) uint16 { return uint16(hash * 2654435761 >> 16) }

// Idle returns the milliseconds from the last request to a time.
func (t *Trail) Idle(millis int64) int64 { return millis - t.at }

// Loading reports whether the last request was for a page, and only just.
func (t *Trail) Loading(millis int64) bool { return t.page && t.Idle(millis) < 2500 }

// URLEntropy is 0 when the requests were all for one URL, and 1 when no two were.
func (t *Trail) URLEntropy() float32 { return entropy(t.urls[:t.length]) }

// PathEntropy is the same with queries left out.
func (t *Trail) PathEntropy() float32 { return entropy(t.paths[:t.length]) }

var log2 = func() (table [steps + 1]float32) {
	for n := 1; n <= steps; n++ {
		table[n] = float32(math.Log2(float64(n)))
	}
	return table
}()

func entropy(samples []uint16) float32 {
	if len(samples) < 2 {
		return 1
	}
	var sum float32
	for _, sample := range samples {
		alike := 0
		for _, other := range samples {
			if other == sample {
				alike++
			}
		}
		sum += log2[alike]
	}
	return max(1-sum/float32(len(samples))/log2[len(samples)], 0)
}

// Rhythm describes the intervals between requests.
type Rhythm struct {
	Variation       float32 `json:"variation" doc:"Standard deviation over mean"`
	Autocorrelation float32 `json:"autocorrelation" doc:"Of each interval with the next, from -1 to 1"`
	Entropy         float32 `json:"entropy" doc:"0 when all are about as long, 1 when no two are"`
}

// Rhythm reports false while there are under three intervals.
func (t *Trail) Rhythm() (Rhythm, bool) {
	count := int(t.length) - 1
	if count < 3 {
		return Rhythm{}, false
	}
	var intervals [steps]float32
	var lengths [steps]uint16
	var mean, variance, covariance float32
	for i := range count {
		interval := t.intervals[(int(t.next)+steps-count+i)%steps]
		intervals[i], mean = float32(interval), mean+float32(interval)/float32(count)
		lengths[i] = uint16(bits.Len32(uint32(interval) * uint32(interval))) // in half octaves
	}
	for i := range count {
		if variance += (intervals[i] - mean) * (intervals[i] - mean); i > 0 {
			covariance += (intervals[i] - mean) * (intervals[i-1] - mean)
		}
	}
	return Rhythm{
		Variation:       float32(math.Sqrt(float64(variance)/float64(count))) / max(mean, 1),
		Autocorrelation: covariance / max(variance, 1), Entropy: entropy(lengths[:count]),
	}, true
}
