package curb

import "time"

const (
	beatLength     = 200 * time.Millisecond
	beatsPerSecond = int64(time.Second / beatLength)
	keptBeats      = 4 * beatsPerSecond
)

type measure int

const (
	calls measure = iota
	tokens
	malformed
	ended
	failed
	measures
)

type beat struct {
	number int64
	sums   [measures]float32
}

// pulse holds a source's last few seconds.
type pulse [keptBeats]beat

func beatOf(at time.Time) int64 { return at.UnixMilli() / beatLength.Milliseconds() }

func (p *pulse) add(at time.Time, m measure, amount float64) {
	number := beatOf(at)
	b := &p[number%keptBeats]
	if b.number != number {
		*b = beat{number: number}
	}
	b.sums[m] += float32(amount)
}

// stretch is one measure over some beats.
type stretch struct {
	sum, largest float64
	// beats is how many of them have any.
	beats int
}

func (p *pulse) between(first, last int64, m measure) (s stretch) {
	for i := range p {
		if value := float64(p[i].sums[m]); p[i].number >= first && p[i].number <= last && value > 0 {
			s = stretch{s.sum + value, max(s.largest, value), s.beats + 1}
		}
	}
	return s
}

// last includes the next beat, for a node whose clock is a little ahead.
func (p *pulse) last(seconds int64, now time.Time, m measure) stretch {
	return p.between(beatOf(now)-seconds*beatsPerSecond+1, beatOf(now)+1, m)
}

func (p *pulse) inSecond(second int64, m measure) float64 {
	return p.between(second*beatsPerSecond, (second+1)*beatsPerSecond-1, m).sum
}

// exceeds reports whether calls have kept above a rate for the last second, or come to three seconds' worth.
// One clump, such as a page's parallel calls, does neither.
func (p *pulse) exceeds(rate float64, now time.Time) bool {
	second := p.last(1, now, calls)
	return (second.sum > rate && second.sum-second.largest > 0.8*rate) || p.last(3, now, calls).sum > 3*rate
}
