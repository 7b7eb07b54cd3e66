package baseline

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/calendar"
)

const (
	// The slot being filled, the one before it for stragglers, and one for a stray timestamp.
	maxOpenSlots = 3
	// A slot that the stream reaches later than this, or leaves earlier, is only partly seen.
	partialSlack = time.Minute
)

// Summary is what one route saw in one slot.
type Summary struct {
	Route     string
	Start     time.Time // the slot's start
	Requests  uint64
	TotalRate float64 // per second

	// A token bucket with this rate and burst would have refused no ordinary client. Both are
	// zero when the clients were too few to tell what is ordinary: learn nothing from that.
	ClientRate  float64 // per second, over the busiest ClientWindow
	ClientBurst float64
	Clients     int // an estimate, when they were many

	// Partial says that the stream began or ended inside the slot, so TotalRate is too low.
	Partial bool
}

// Collector turns a stream of requests into one Summary per route and slot. Its memory depends
// on the number of routes only. It is not safe for concurrent use.
type Collector struct {
	calendar *calendar.Calendar
	ownRate  func(route string) float64
	emit     func(Summary)
	open     []*openSlot // most recently used first
	routes   map[string]struct{}
	// closed remembers the ends of about twelve weeks of slots, by their number.
	closed           [4096]int64
	earliest, latest int64
	late             uint64
}

type openSlot struct {
	start, end int64
	routes     map[string]*routeTally
}

type routeTally struct {
	requests uint64
	clients  clientTable
}

// NewCollector returns a collector that calls emit as each slot closes, for every route seen so
// far: a route that was silent while others were not has a total of zero. ownRate gives what the
// policy allows one client of a route each second.
func NewCollector(cal *calendar.Calendar, ownRate func(route string) float64, emit func(Summary)) *Collector {
	return &Collector{calendar: cal, ownRate: ownRate, emit: emit, routes: map[string]struct{}{}}
}

// Observe counts requests that one client made. The client is any number that tells it from
// others, such as a hash of its address. Totals bear disorder of up to a slot, and client rates
// of up to a minute. The stream may also jump back to older slots, as rotated logs do.
func (c *Collector) Observe(at time.Time, route string, client uint64, count uint32) {
	second := at.Unix()
	if len(c.open) == 0 || !c.open[0].holds(second) {
		if !c.turnTo(at) {
			c.late += uint64(count)
			return
		}
	}
	if c.earliest == 0 || second < c.earliest {
		c.earliest = second
	}
	c.latest = max(c.latest, second)

	slot := c.open[0]
	tally := slot.routes[route]
	if tally == nil {
		route, tally = strings.Clone(route), &routeTally{}
		slot.routes[route], c.routes[route] = tally, struct{}{}
	}
	tally.requests += uint64(count)
	tally.clients.add(client, int32((second-slot.start)/int64(ClientWindow/time.Second)), count)
}

// Refuse notes requests that a client's limit turned away. They are not counted, but tell a flooder that is
// held at its limit from a steady client.
func (c *Collector) Refuse(at time.Time, route string, client uint64, count uint32) {
	for _, slot := range c.open {
		if tally := slot.routes[route]; tally != nil && slot.holds(at.Unix()) {
			tally.clients.refuse(client, count)
		}
	}
}

// CloseBefore closes the slots that ended by t. A live stream calls it as its clock moves, with
// a time far enough back for stragglers to have come.
func (c *Collector) CloseBefore(t time.Time) {
	c.closeWhere(func(slot *openSlot) bool { return slot.end <= t.Unix() }, false)
}

// Flush closes every slot, at the end of the stream.
func (c *Collector) Flush() {
	c.closeWhere(func(*openSlot) bool { return true }, true)
}

// Late returns how many requests were dropped because their slot had closed.
func (c *Collector) Late() uint64 { return c.late }

func (s *openSlot) holds(second int64) bool { return s.start <= second && second < s.end }

// turnTo puts the slot that holds at first, and reports false if it has closed. Slots close when
// they fall out of use, not when a later time is seen, so one wrong timestamp cuts nothing short.
func (c *Collector) turnTo(at time.Time) bool {
	for i, slot := range c.open {
		if slot.holds(at.Unix()) {
			copy(c.open[1:], c.open[:i])
			c.open[0] = slot
			return true
		}
	}
	slot := c.calendar.SlotAt(at)
	if *c.closedEntry(slot.Start.Unix()) == slot.End.Unix() {
		return false
	}
	if len(c.open) == maxOpenSlots {
		c.close(c.open[maxOpenSlots-1], false)
		c.open = c.open[:maxOpenSlots-1]
	}
	c.open = slices.Insert(c.open, 0, &openSlot{slot.Start.Unix(), slot.End.Unix(), map[string]*routeTally{}})
	return true
}

func (c *Collector) closedEntry(start int64) *int64 {
	return &c.closed[uint64(start)/uint64(calendar.SlotLength/time.Second)%uint64(len(c.closed))]
}

func (c *Collector) closeWhere(due func(*openSlot) bool, streamEnded bool) {
	byStart := func(a, b *openSlot) int { return cmp.Compare(a.start, b.start) }
	for _, slot := range slices.SortedFunc(slices.Values(c.open), byStart) {
		if due(slot) {
			c.close(slot, streamEnded)
		}
	}
	c.open = slices.DeleteFunc(c.open, due)
}

func (c *Collector) close(slot *openSlot, streamEnded bool) {
	*c.closedEntry(slot.start) = slot.end
	slack := int64(partialSlack / time.Second)
	partial := c.earliest > slot.start+slack || streamEnded && c.latest < slot.end-slack
	for _, route := range slices.Sorted(maps.Keys(c.routes)) {
		summary := Summary{Route: route, Start: time.Unix(slot.start, 0).In(c.calendar.Location()), Partial: partial}
		if tally := slot.routes[route]; tally != nil {
			summary.Requests = tally.requests
			summary.TotalRate = float64(tally.requests) / float64(slot.end-slot.start)
			summary.Clients = tally.clients.count()
			summary.ClientRate, summary.ClientBurst = tally.clients.ordinaryPeak(c.ownRate(route))
		}
		c.emit(summary)
	}
}
