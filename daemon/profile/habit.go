package profile

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/evict"
)

const (
	// HabitLife is how long a habit outlasts its client's last visit.
	HabitLife = 30 * 24 * time.Hour
	maxHabits = 300_000
	// A level is a count on a scale of so many steps to each doubling.
	stepsPerDoubling = 12
	habitFormat      = 1
)

// Hour is an hour of a workday, from 0 to 23, or of a day off, from 24 to 47.
type Hour uint8

// Usual holds, for each Hour, how many requests a client makes in a minute in which it makes any.
type Usual [48]uint8

// At returns the count for an hour, or for the client's busiest if it has not come at this one; 0 if it never has.
func (u *Usual) At(hour Hour) float32 {
	level := u[hour]
	if level == 0 {
		if level = slices.Max(u[:]); level == 0 {
			return 0
		}
	}
	return float32(math.Exp2(float64(level-1) / stepsPerDoubling))
}

// learn moves by a few percent whatever the count, so one wild minute teaches little.
func (u *Usual) learn(hour Hour, count uint32) {
	if count == 0 {
		return
	}
	sample := uint8(min(1+math.Round(stepsPerDoubling*math.Log2(float64(count))), 250))
	level := &u[hour]
	if *level == 0 {
		if *level = slices.Max(u[:]); *level == 0 {
			*level = sample
		}
	}
	if sample > *level {
		*level = min(*level+2, sample)
	} else if sample < *level {
		*level--
	}
}

// Habit is what is usual for one client.
type Habit struct {
	Dynamic, Sensitive Usual
	// seen is in Unix seconds.
	seen    uint32
	unsaved bool
}

// Habits remembers the clients that use sensitive routes, and the busy ones.
type Habits map[client.ID]*Habit

// Learn takes in one calm minute of a client.
func (h Habits) Learn(id client.ID, hour Hour, dynamic, sensitive uint32, millis int64) {
	const busy = 30
	habit := h[id]
	if habit == nil {
		if sensitive == 0 && dynamic < busy {
			return
		}
		habit = &Habit{}
		h.Put(id, habit)
	}
	habit.Dynamic.learn(hour, dynamic)
	habit.Sensitive.learn(hour, sensitive)
	habit.seen, habit.unsaved = uint32(millis/1000), true
}

// Put adds a habit, in the place of an old one if need be.
func (h Habits) Put(id client.ID, habit *Habit) {
	evict.MakeRoom(h, maxHabits, func(habit *Habit) int64 { return int64(habit.seen) })
	h[id] = habit
}

// Forget drops the habits that are past their life.
func (h Habits) Forget(now time.Time) {
	for id, habit := range h {
		if int64(habit.seen) < now.Add(-HabitLife).Unix() {
			delete(h, id)
		}
	}
}

// Shards is how many parts the habits are stored in.
const Shards = 1024

const habitBytes = 1 + 8 + 4 + 2*len(Usual{})

// TakeChanged yields each shard in which a habit has changed since the last call, whole.
func (h Habits) TakeChanged() iter.Seq2[int, []byte] {
	var shards [Shards][]byte
	for id, habit := range h {
		if shard := &shards[id.Hash(0)%Shards]; habit.unsaved {
			*shard, habit.unsaved = []byte{habitFormat}, false
		}
	}
	for id, habit := range h {
		if shard := &shards[id.Hash(0)%Shards]; *shard != nil {
			var address [8]byte
			*shard = append(append(*shard, byte(copy(address[:], id.Bytes()))), address[:]...)
			*shard = append(append(binary.BigEndian.AppendUint32(*shard, habit.seen), habit.Dynamic[:]...), habit.Sensitive[:]...)
		}
	}
	return func(yield func(int, []byte) bool) {
		for number, shard := range shards {
			if shard != nil && !yield(number, shard) {
				return
			}
		}
	}
}

// Load reads a shard that TakeChanged wrote.
func (h Habits) Load(shard []byte) error {
	if len(shard)%habitBytes != 1 || shard[0] != habitFormat {
		return errors.New("the stored habits are damaged or of an unknown format version")
	}
	for record := range slices.Chunk(shard[1:], habitBytes) {
		h.Put(client.FromBytes(record[1:1+min(record[0], 9)]), &Habit{
			seen: binary.BigEndian.Uint32(record[9:]), Dynamic: Usual(record[13:]), Sensitive: Usual(record[13+len(Usual{}):]),
		})
	}
	return nil
}

// Minutes counts a client's requests by its own minutes, which begin with a request.
type Minutes struct {
	start                        int64
	dynamic, sensitive, previous uint32
	hour                         Hour
}

// Close ends the minute if it is over, and lets habits learn from it unless they are nil.
func (m *Minutes) Close(millis int64, id client.ID, habits Habits) {
	age := millis - m.start
	if age < 60_000 || m.start == 0 {
		return
	}
	if habits != nil {
		habits.Learn(id, m.hour, m.dynamic, m.sensitive, m.start)
	}
	*m = Minutes{previous: m.sensitive}
	if age > 90_000 {
		m.previous = 0
	}
}

// Add counts a dynamic request.
func (m *Minutes) Add(r *Request, hour Hour) {
	if m.start == 0 {
		m.start, m.hour = r.Millis, hour
	}
	if m.dynamic += r.Count; r.Sensitive {
		m.sensitive += r.Count
	}
}

// Sensitive returns the requests to sensitive routes in the last 60 seconds.
func (m *Minutes) Sensitive(millis int64) float32 {
	return float32(m.sensitive) + float32(m.previous)*min(max(1-float32(millis-m.start)/60_000, 0), 1)
}
