package baseline

// All are on the log scale.
const (
	maxRise   = 0.113 // 12% a week
	peakDecay = 0.02  // a week
	riseSlack = 0.05  // granted once: estimates move in steps, and the cap moves evenly
)

const (
	secondsPerDay  = 24 * 60 * 60
	secondsPerWeek = daysPerWeek * secondsPerDay
)

// peaks remembers how high each settled baseline, and the noise above it, has stood. Without it
// an attack that outlasted the history would be taken for normal all at once. Peaks sink slowly,
// so that the way back from a quiet spell does not count as a rise.
type peaks struct {
	At    int64 // when they were last moved
	Slots [daysPerWeek][slotsPerDay]peak
}

type peak struct {
	Known          bool
	Centre, Spread float32
}

// noteAdded forgets the peaks when older traffic is filled in: they were reached without it.
func (p *peaks) noteAdded(start int64) {
	if p.At != 0 && start < p.At-secondsPerDay {
		*p = peaks{}
	}
}

// restrain lowers the cells that rose too fast. The peaks move once a day, so how often a
// history is learned makes no difference.
func (p *peaks) restrain(model *Model, now int64) {
	weeks := float32(max(0, now-p.At)) / secondsPerWeek
	move := now-p.At >= secondsPerDay
	for weekday := range model.cells {
		for slot := range model.cells[weekday] {
			c, known := &model.cells[weekday][slot], &p.Slots[weekday][slot]
			// A first estimate can be low by chance, so it gets room to be corrected.
			next := peak{c.basis == SameWeekday, c.centre + c.spread/6, c.spread * 1.5}
			if known.Known {
				rise, decay := maxRise*weeks, peakDecay*weeks
				next.Centre = min(max(c.centre, known.Centre-decay), known.Centre+rise)
				next.Spread = min(max(c.spread, known.Spread-decay), known.Spread+rise)
				c.capped = c.capped || c.centre > next.Centre+riseSlack
				c.centre = min(c.centre, next.Centre+riseSlack)
				c.spread = min(c.spread, next.Spread+riseSlack)
			}
			if move {
				*known = next
			}
		}
	}
	if move {
		p.At = now
	}
}
