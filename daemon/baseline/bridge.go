package baseline

const (
	// Over more than four hours, the traffic on either side says little about what lay between.
	longestBridge = 8
	// bankSlots on each side of a gap tell how its day was running.
	bankSlots = 2
	// bankWeight is how much of that carries into the gap; the rest is taken for chance.
	bankWeight = 0.8
	// A sample is a spike at this distance above its centre, 2 times, unless the series is noisier.
	spikeDistance = 0.7
)

// place is a slot of the table, counted from its oldest.
type place int

const places = tableDays * slotsPerDay

func (p place) split() (row, slot int) {
	return tableDays - 1 - int(p)/slotsPerDay, int(p) % slotsPerDay
}

// spike is a sample that was replaced, with how far it stood above its replacement: missing if it
// had been left out.
type spike struct {
	row, slot int
	excess    float32
}

// bridge replaces short runs of spikes, and of samples that were left out, with what the day would have
// brought: the shape of the other weeks, at the level of the hours on either side. Merely dropping them
// would drop that week's vote, which among four weeks moves a baseline by a quarter of its difference.
func (t *table) bridge() (spikes []spike) {
	var first Model
	var errors residuals
	t.centres(&first, &errors)
	deviation := errors.deviations()
	hidden := func(p place) bool {
		row, slot := p.split()
		c := &first.cells[t.weekdays[row]][slot]
		return t.leftOut[row][slot] ||
			c.basis == SameWeekday && errors[row][slot] > max(spikeDistance, weightlessDeviations*deviation[slot])
	}

	bridged := t.values
	for start := place(0); start < places; start++ {
		end := start
		for end < places && hidden(end) {
			end++
		}
		if end > start && end-start <= longestBridge {
			before, after := t.bank(start-1, -1, hidden), t.bank(end, 1, hidden)
			if !present(before) {
				before = after
			} else if !present(after) {
				after = before
			}
			for p := start; p < end; p++ {
				along := float32(p-start+1) / float32(end-start+1)
				if value := t.others(p, hidden) + bankWeight*(before+(after-before)*along); present(value) {
					row, slot := p.split()
					bridged[row][slot] = value
					spikes = append(spikes, spike{row, slot, t.values[row][slot] - value})
				}
			}
		}
		start = end
	}
	t.values = bridged
	return spikes
}

// bank says how far the slots from a place onwards ran above the other weeks.
func (t *table) bank(from, step place, hidden func(place) bool) float32 {
	var sum, count float32
	for i := range place(bankSlots) {
		if p := from + i*step; p >= 0 && p < places && !hidden(p) {
			row, slot := p.split()
			if difference := t.values[row][slot] - t.others(p, hidden); present(difference) {
				sum, count = sum+difference/float32(i+1), count+1/float32(i+1)
			}
		}
	}
	if count == 0 {
		return missing
	}
	return sum / count
}

// others is the usual value of a place's slot on the other days like it.
func (t *table) others(p place, hidden func(place) bool) float32 {
	var buffer [tableDays]float32
	values := buffer[:0]
	own, slot := p.split()
	for _, row := range t.like[t.weekdays[own]] {
		if value := t.values[row][slot]; row != own && present(value) && !hidden(p+place((own-row)*slotsPerDay)) {
			values = append(values, value)
		}
	}
	if len(values) < settledSamples-1 {
		return missing
	}
	return median(values)
}

// recall puts the spikes back among the residuals, since a series that spikes on most days needs room for
// that, and stops counting their replacements as samples.
func (t *table) recall(spikes []spike, model *Model, errors *residuals) {
	for _, s := range spikes {
		c := &model.cells[t.weekdays[s.row]][s.slot]
		samples := max(c.samples, 2)
		errors[s.row][s.slot] += s.excess * float32(samples) / float32(samples-1) // as refine scales the others
		if c.samples = samples - 1; present(s.excess) {
			c.outliers++
		}
	}
}
