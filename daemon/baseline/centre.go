package baseline

import (
	"slices"
	"time"
)

const (
	// settledSamples is the fewest among which one attack is outvoted.
	settledSamples = 3
	// A sample further from its centre than both of these is an outlier, and has no weight.
	weightlessDeviations = 5
	weightlessDistance   = 0.42
	// weekdayDistance is how far a weekday seen only once may stand above similar days: 3 times.
	weekdayDistance = 1.1
)

// cell is what is learned for one slot of the week, on the table's log scale.
type cell struct {
	centre   float32
	spread   float32 // how far above the centre normal samples reach
	samples  uint16
	outliers uint16
	basis    Basis // empty when nothing is known
	capped   bool
}

// residuals says how far each sample of the table stood from what the other samples predicted.
type residuals [tableDays][slotsPerDay]float32

// centres sets every cell to the median of its samples, or to what similar days suggest.
func (t *table) centres(model *Model, errors *residuals) {
	*errors = t.values
	var buffer [tableDays]float32
	for weekday, rows := range t.like {
		for slot := range slotsPerDay {
			c := &model.cells[weekday][slot]
			own := t.column(buffer[:0], weekday, slot)
			if len(own) >= settledSamples {
				// The lower of two middles: halfway between them may be halfway to an attack.
				sortFew(own)
				*c = cell{centre: own[(len(own)-1)/2], samples: uint16(len(own)), basis: SameWeekday}
			} else {
				*c = t.borrow(own, weekday, slot)
			}
			for _, row := range rows {
				if c.basis == SameWeekday {
					errors[row][slot] -= c.centre
				} else {
					errors[row][slot] = t.roughness(row, slot)
				}
			}
		}
	}
}

// roughness compares a sample with the slots beside it, for want of other weeks.
func (t *table) roughness(row, slot int) float32 {
	if slot == 0 || slot == slotsPerDay-1 {
		return missing
	}
	day := &t.values[row]
	return day[slot] - (day[slot-1]+day[slot+1])/2
}

// borrow estimates a cell that has too few samples of its own.
func (t *table) borrow(own []float32, weekday, slot int) cell {
	var buffer [tableDays]float32
	basis := SimilarDays
	pool := t.pool(buffer[:0], slot, func(other int) bool { return dayOff(other) == dayOff(weekday) })
	if len(pool) == 0 {
		basis = OtherDays
		pool = t.pool(pool, slot, func(int) bool { return true })
	}
	if len(pool) == 0 {
		return cell{}
	}
	c := cell{centre: median(pool), samples: uint16(len(pool)), basis: basis}
	if len(own) > 0 {
		if lowest := slices.Min(own); len(own) > 1 || lowest < c.centre+weekdayDistance {
			c.centre = max(c.centre, lowest)
		}
	}
	return c
}

// pool gathers a slot's samples from the chosen weekdays, and its neighbours' if those are few.
func (t *table) pool(values []float32, slot int, chosen func(weekday int) bool) []float32 {
	for _, step := range []int{0, -1, 1} {
		for weekday := range daysPerWeek {
			if chosen(weekday) {
				values = t.column(values, weekday, (slot+step+slotsPerDay)%slotsPerDay)
			}
		}
		if step == 0 && len(values) >= settledSamples {
			break
		}
	}
	return values
}

func dayOff(weekday int) bool { return weekday == int(time.Saturday) || weekday == int(time.Sunday) }

// refine moves each settled centre from the median to Tukey's biweight mean. It is steadier, and
// an attack, which weighs nothing in it, does not shift it by a rank.
func (t *table) refine(model *Model, errors *residuals, deviation *[slotsPerDay]float32) {
	for weekday, rows := range t.like {
		for slot := range slotsPerDay {
			c := &model.cells[weekday][slot]
			if c.basis != SameWeekday {
				continue
			}
			reach := max(weightlessDeviations*deviation[slot], weightlessDistance)
			var shift, kept float32
			for range 2 {
				var sum, weights float32
				kept = 0
				for _, row := range rows {
					distance := (errors[row][slot] - shift) / reach
					if closeness := 1 - distance*distance; closeness > 0 {
						sum += closeness * closeness * errors[row][slot]
						weights += closeness * closeness
						kept++
					}
				}
				if kept > 0 {
					shift = sum / weights
				}
			}
			if kept < 2 {
				continue
			}
			c.centre += shift
			c.samples, c.outliers = uint16(kept), c.samples-uint16(kept)
			// A sample pulls the mean towards itself; the factor undoes that.
			for _, row := range rows {
				errors[row][slot] = (errors[row][slot] - shift) * kept / (kept - 1)
			}
		}
	}
}
