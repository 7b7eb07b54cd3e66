package main

import "math"

// Weights are whole numbers of 1/unitsPerToken of a token, so that each is one character in the Lua file.
const (
	unitsPerToken = 64
	maxUnits      = 90
	sweeps        = 120
	roundedSweeps = 10
)

// An observation is a piece of text with its true number of tokens.
type observation struct {
	text       string
	tokens     int
	importance float64
}

// A prior holds a weight that the corpus says little about.
type prior struct {
	floor, centre, strength float64
}

func priorOf(feature int) prior {
	switch {
	case feature < firstBucket && feature%columns == columnOf[0]:
		// A control byte is nearly always a token of its own.
		return prior{floor: 0.875, centre: 1, strength: 0.1}
	case feature < firstBucket:
		// A pair that the corpus lacks is rare for the tokenizer too, and so is dear. No byte is free.
		return prior{floor: 1.0 / unitsPerToken, centre: 0.6, strength: 0.1}
	case feature >= firstRepeat+0xe4-0xc0:
		// Han and Hangul: neighbours whose last bytes match by chance would pull the cost of a true run down.
		return prior{floor: 0.625, centre: 1, strength: 1}
	}
	return prior{centre: 0.05, strength: 1}
}

type use struct {
	observation int32
	times       float32
}

// solve fits the weights by bounded ridge regression, one weight at a time. None is negative, so that no text can
// cancel the count of another. The last sweeps round, each making up for the rounding before it.
func solve(observations []observation) []int {
	uses := make([][]use, featureCount)
	residuals := make([]float64, len(observations))
	scales := make([]float64, len(observations))
	for i, seen := range observations {
		for feature, times := range features(seen.text) {
			uses[feature] = append(uses[feature], use{int32(i), float32(times)})
		}
		residuals[i] = float64(seen.tokens)
		scales[i] = seen.importance / float64(seen.tokens+10) // a count's variance grows with it
	}

	weights := make([]float64, len(uses))
	set := func(feature int, weight float64) {
		if change := weight - weights[feature]; change != 0 {
			for _, u := range uses[feature] {
				residuals[u.observation] -= change * float64(u.times)
			}
			weights[feature] = weight
		}
	}
	for feature := range weights {
		set(feature, 0.1)
	}
	for sweep := range sweeps + roundedSweeps {
		for feature, weight := range weights {
			belief := priorOf(feature)
			slope, curvature := belief.strength*(belief.centre-weight), belief.strength
			for _, u := range uses[feature] {
				scaled := scales[u.observation] * float64(u.times)
				slope += scaled * residuals[u.observation]
				curvature += scaled * float64(u.times)
			}
			weight += slope / curvature
			if sweep >= sweeps {
				weight = math.Round(weight*unitsPerToken) / unitsPerToken
			}
			set(feature, min(max(weight, belief.floor), float64(maxUnits)/unitsPerToken))
		}
	}

	units := make([]int, len(weights))
	for feature, weight := range weights {
		units[feature] = int(weight * unitsPerToken)
	}
	return units
}
