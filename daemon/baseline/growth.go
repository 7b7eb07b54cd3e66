package baseline

import "slices"

const (
	levelStride   = 3 // every third slot is enough to tell a day's level
	minLevelSlots = 6
	minLevelDays  = 4
)

// level brings every week of the table to the level expected next, so that old weeks still tell
// the shape of a day after traffic has grown. It returns that level over the history's usual
// one, on the log scale, and whether the cap on rises held it down.
func (t *table) level() (growth float32, capped bool) {
	days := t.dayLevels()
	newest := slices.IndexFunc(days[:], present)
	if newest < 0 {
		return 0, false
	}

	var weeks []float32 // newest first
	var rowLevels [tableDays]float32
	for first := newest; first < tableDays; first += daysPerWeek {
		known := slices.DeleteFunc(slices.Clone(days[first:min(first+daysPerWeek, tableDays)]),
			func(level float32) bool { return !present(level) })
		if len(known) >= minLevelDays {
			weeks = append(weeks, median(known))
		}
		if len(weeks) > 0 {
			for row := first; row < tableDays; row++ {
				rowLevels[row] = weeks[len(weeks)-1]
			}
		}
	}
	if len(weeks) < settledSamples {
		return 0, false
	}
	for row := range newest {
		rowLevels[row] = rowLevels[newest]
	}

	// A quiet week or two is more often a holiday than a decline.
	wanted := max(weeks[0], median(slices.Clone(weeks[:min(5, len(weeks))])))
	allowed := median(slices.Clone(weeks[len(weeks)-3:]))
	for i := len(weeks) - 3; i >= 0; i-- {
		allowed = max(allowed, min(weeks[i], allowed+maxRise))
	}
	next := min(wanted, allowed)
	for row := range t.values {
		for slot := range t.values[row] {
			t.values[row][slot] += next - rowLevels[row]
		}
	}
	return next - median(weeks), next < wanted
}

// dayLevels says how far each day ran above the other days like it.
func (t *table) dayLevels() (levels [tableDays]float32) {
	var buffer [tableDays]float32
	for weekday, rows := range t.like {
		var usual [slotsPerDay]float32
		for slot := 0; slot < slotsPerDay; slot += levelStride {
			usual[slot] = missing
			if values := t.column(buffer[:0], weekday, slot); len(values) >= settledSamples {
				usual[slot] = median(values)
			}
		}
		for _, row := range rows {
			excess := buffer[:0]
			for slot := 0; slot < slotsPerDay; slot += levelStride {
				if difference := t.values[row][slot] - usual[slot]; present(difference) {
					excess = append(excess, difference)
				}
			}
			levels[row] = missing
			if len(excess) >= minLevelSlots {
				levels[row] = median(excess)
			}
		}
	}
	return levels
}
