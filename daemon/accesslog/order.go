package accesslog

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// restartSeconds is a step back so large that it means another log, not a slow request.
const restartSeconds = 3600

// InOrder yields entries by time, and in the log's order where times are equal. It holds back up
// to capacity entries, about 200 bytes and one line each. An entry that is further out of place
// than that is still yielded, late. The Entry is reused: copy it to keep it.
func InOrder(entries iter.Seq[*Entry], capacity int) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		buffer := reorderBuffer{capacity: max(capacity, 1), released: math.MinInt64}
		for entry := range entries {
			if !buffer.makeRoom(entry, yield) {
				return
			}
			buffer.hold(entry)
		}
		buffer.drain(yield)
	}
}

// reorderBuffer is a ring of entries in order of arrival, chained by the second they belong to.
// That costs a constant time for each entry, where a heap would cost more than parsing it.
type reorderBuffer struct {
	capacity int
	ring     []heldEntry
	position int      // where the next entry goes
	seconds  []second // earliest first
	released int64    // the last second that was yielded
	batch    []int
}

type heldEntry struct {
	Entry
	next int // in the same second, or -1
	held bool
}

type second struct {
	unix        int64
	first, last int
}

func (b *reorderBuffer) makeRoom(entry *Entry, yield func(*Entry) bool) bool {
	if entry.Time.Unix()+restartSeconds < b.released {
		more := b.drain(yield)
		b.released = math.MinInt64
		return more
	}
	for b.position < len(b.ring) && b.ring[b.position].held {
		if !b.release(yield) {
			return false
		}
	}
	return true
}

func (b *reorderBuffer) hold(entry *Entry) {
	at := b.position
	if b.position++; b.position == b.capacity {
		b.position = 0
	}
	if at == len(b.ring) {
		b.ring = append(b.ring, heldEntry{})
	}
	slot := &b.ring[at]
	slot.Entry, slot.next, slot.held = *entry, -1, true

	unix := entry.Time.Unix()
	i, found := len(b.seconds)-1, true
	if i < 0 || b.seconds[i].unix != unix {
		i, found = slices.BinarySearchFunc(b.seconds, unix, func(s second, unix int64) int { return cmp.Compare(s.unix, unix) })
	}
	if found {
		b.ring[b.seconds[i].last].next, b.seconds[i].last = at, at
	} else {
		b.seconds = slices.Insert(b.seconds, i, second{unix, at, at})
	}
}

// release yields the entries of the earliest second.
func (b *reorderBuffer) release(yield func(*Entry) bool) bool {
	earliest := b.seconds[0]
	b.seconds, b.released, b.batch = b.seconds[1:], earliest.unix, b.batch[:0]
	for at := earliest.first; at >= 0; at = b.ring[at].next {
		b.batch = append(b.batch, at)
	}
	slices.SortStableFunc(b.batch, func(i, j int) int { return b.ring[i].Time.Nanosecond() - b.ring[j].Time.Nanosecond() })
	for _, at := range b.batch {
		b.ring[at].held = false
		if !yield(&b.ring[at].Entry) {
			return false
		}
	}
	return true
}

func (b *reorderBuffer) drain(yield func(*Entry) bool) bool {
	for len(b.seconds) > 0 {
		if !b.release(yield) {
			return false
		}
	}
	return true
}
