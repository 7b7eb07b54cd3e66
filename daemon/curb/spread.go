package curb

import "math"

const (
	stepsPerDoubling = 4
	// Past this many values, all that were seen count half.
	remembered = 2000
)

// spread is the distribution of recent values, to about a fifth of each.
type spread struct {
	counts     [24 * stepsPerDoubling]float32
	count, sum float64
}

func (s *spread) add(value float64) {
	if s.count >= remembered {
		s.count, s.sum = s.count/2, s.sum/2
		for i := range s.counts {
			s.counts[i] /= 2
		}
	}
	s.counts[min(int(math.Ceil(stepsPerDoubling*math.Log2(max(value, 1)))), len(s.counts)-1)]++
	s.count, s.sum = s.count+1, s.sum+value
}

func (s *spread) mean() float64 { return s.sum / max(s.count, 1) }

// quantile returns the upper edge of the step that holds it, or 0 if there are no values.
func (s *spread) quantile(share float64) float64 {
	below := 0.0
	for i, count := range s.counts {
		if below += float64(count); below > 0 && below >= share*s.count {
			return math.Exp2(float64(i) / stepsPerDoubling)
		}
	}
	return 0
}

// Spread sums up a distribution.
type Spread struct {
	Mean   float64 `json:"mean"`
	Median float64 `json:"median"`
	P95    float64 `json:"p95"`
	P99    float64 `json:"p99"`
}

func (s *spread) summary() Spread {
	return Spread{math.Round(s.mean()), math.Round(s.quantile(0.5)), math.Round(s.quantile(0.95)), math.Round(s.quantile(0.99))}
}
