package risk

import (
	"math/rand/v2"
	"slices"

	"github.com/tideweir/tideweir/daemon/evict"
	"github.com/tideweir/tideweir/daemon/rung"
)

const maxSubjects = 150_000

// roster holds the subjects. It samples from a list, since under a flood from many addresses most events push one
// out, and walking a map for that would cost more than scoring them.
type roster struct {
	byID map[rung.Subject]*subject
	all  []*subject
	// worths rank them for staying. Kept apart, a sample of them is mostly in the processor's cache.
	worths []int64
}

// admit adds a blank subject, if need be in the place of one of little worth.
func (r *roster) admit(id rung.Subject, worth int64) *subject {
	place := len(r.all)
	if place < maxSubjects {
		r.all, r.worths = append(r.all, nil), append(r.worths, 0)
	} else {
		place = r.leastWorth()
		delete(r.byID, r.all[place].id)
	}
	// An address is looked up before its devices, so only then is nobody still holding the one that has to go.
	if r.all[place] == nil || id.Device != 0 {
		r.all[place] = new(subject)
	}
	s := r.all[place]
	*s = subject{id: id, place: place}
	r.byID[id], r.worths[place] = s, worth
	return s
}

func (r *roster) rank(s *subject) { r.worths[s.place] = s.worth() }

// leastWorth reads the whole sample before it compares, so that the reads from memory overlap.
func (r *roster) leastWorth() int {
	var places [evict.Sampled]int
	var worths [evict.Sampled]int64
	for i := range places {
		places[i] = rand.IntN(len(r.all))
	}
	for i, place := range places {
		worths[i] = r.worths[place]
	}
	return places[slices.Index(worths[:], slices.Min(worths[:]))]
}

func (r *roster) drop(unwanted func(*subject) bool) {
	kept := 0
	for _, s := range r.all {
		if unwanted(s) {
			delete(r.byID, s.id)
			continue
		}
		r.all[kept], r.worths[kept], s.place = s, r.worths[s.place], kept
		kept++
	}
	r.all, r.worths = slices.Delete(r.all, kept, len(r.all)), r.worths[:kept]
}
