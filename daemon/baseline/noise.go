package baseline

import (
	"math"
	"slices"
)

const (
	noiseNeighbours   = 3    // slots on each side that share a measure of noise
	minDeviation      = 0.02 // so that a flat series has a scale
	normalReach       = 3.0  // standard deviations that normal samples stay within
	outlierDeviations = 4
	minTailDays       = 5
)

// deviations estimates the standard deviation at each time of day. Each round drops the
// residuals that the round before shows to be outliers.
func (r *residuals) deviations() (deviation [slotsPerDay]float32) {
	for slot := range deviation {
		deviation[slot] = math.MaxFloat32 / outlierDeviations
	}
	for range 3 {
		var sums, counts [slotsPerDay]float32
		for row := range r {
			for slot, residual := range &r[row] {
				if size := abs(residual); size <= outlierDeviations*deviation[slot] {
					sums[slot] += size
					counts[slot]++
				}
			}
		}
		for slot := range deviation {
			var sum, count float32
			for step := -noiseNeighbours; step <= noiseNeighbours; step++ {
				near := (slot + step + slotsPerDay) % slotsPerDay
				sum, count = sum+sums[near], count+counts[near]
			}
			deviation[slot] = max(minDeviation, sum/max(count, 1)*math.SqrtPi/math.Sqrt2)
		}
	}
	return deviation
}

// reach says how many deviations above the centre normal samples go. It is more than usual for a
// series that spikes on many days. Each day votes once, with its worst slot, and the worst days
// do not count, so that an attack adds nothing however large it is.
func (r *residuals) reach(deviation *[slotsPerDay]float32) float32 {
	worst := make([]float32, 0, tableDays)
	for row := range r {
		var highest float32
		for slot, residual := range &r[row] {
			if residual > highest*deviation[slot] {
				highest = residual / deviation[slot]
			}
		}
		if highest > 0 {
			worst = append(worst, highest)
		}
	}
	if len(worst) < minTailDays {
		return normalReach
	}
	slices.Sort(worst)
	upper := worst[len(worst)*60/100 : len(worst)*85/100]
	var sum float32
	for _, highest := range upper {
		sum += highest
	}
	return max(normalReach, sum/float32(len(upper)))
}
