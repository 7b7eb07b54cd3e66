// Package agent makes sense of what the agent guard saw: who the callers are, what to tell their owners, and
// how many of their requests a backend can take at a time. It does no I/O and reads no clock.
package agent

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
)

const (
	// Retention is how long a caller is remembered after its last request.
	Retention = 7 * 24 * time.Hour
	// A caller's account covers its latest minutes with requests.
	keptMinutes = 60
	maxCallers  = 10_000
	maxRoutes   = 20
)

// Caller is the account of one key, or of one client without a key.
type Caller struct {
	ID      string    `json:"id"`
	Routes  []string  `json:"routes"`
	Last    time.Time `json:"last"`
	Held    bool      `json:"held"` // it has been queued, or would have been
	Minutes []Minute  `json:"minutes"`
}

// Minute holds the sums over a caller's requests in one minute.
type Minute struct {
	Start int64 `json:"start"`
	Counts
	Score   float32         `json:"score"`
	Waited  float32         `json:"waited"`
	Vector  activity.Vector `json:"vector"`
	Depth   Mean            `json:"depth"`
	Retries Mean            `json:"retries"`
	Context Mean            `json:"context"`
}

// Counts says what became of requests.
type Counts struct {
	Requests   int32 `json:"requests"`
	Queued     int32 `json:"queued"`
	Degraded   int32 `json:"degraded" doc:"Of those queued"`
	Left       int32 `json:"left" doc:"Of those queued: the client hung up"`
	Refused    int32 `json:"refused"`
	WouldQueue int32 `json:"would_queue" doc:"In shadow mode"`
}

func countsOf(d activity.Decision) Counts {
	one := func(holds bool) int32 {
		if holds {
			return 1
		}
		return 0
	}
	return Counts{1, one(d.Queued()), one(d == activity.Degrade), one(d == activity.Left), one(d == activity.Refuse), one(d == activity.WouldQueue)}
}

func (c Counts) plus(o Counts) Counts {
	return Counts{c.Requests + o.Requests, c.Queued + o.Queued, c.Degraded + o.Degraded, c.Left + o.Left, c.Refused + o.Refused, c.WouldQueue + o.WouldQueue}
}

// Mean is a sum, and the number of requests that declared the value.
type Mean [2]float32

func meanOf(value int) Mean { return Mean{float32(value), float32(min(value, 1))} }

func (m Mean) plus(o Mean) Mean { return Mean{m[0] + o[0], m[1] + o[1]} }

func (m Mean) value() float64 { return float64(m[0] / max(m[1], 1)) }

func (m *Minute) add(o Minute) {
	m.Counts, m.Score, m.Waited = m.plus(o.Counts), m.Score+o.Score, m.Waited+o.Waited
	m.Depth, m.Retries, m.Context = m.Depth.plus(o.Depth), m.Retries.plus(o.Retries), m.Context.plus(o.Context)
	for i, value := range o.Vector {
		m.Vector[i] += value
	}
}

func (c *Caller) total() (sum Minute) {
	for _, minute := range c.Minutes {
		sum.add(minute)
	}
	return sum
}

// Callers holds a bounded number of accounts.
type Callers struct {
	byID map[string]*Caller
	// changed lists the callers whose stored account is out of date.
	changed map[string]bool
}

// NewCallers starts from the accounts that were stored.
func NewCallers(stored []Caller) *Callers {
	c := &Callers{byID: map[string]*Caller{}, changed: map[string]bool{}}
	for i := range stored {
		c.byID[stored[i].ID] = &stored[i]
	}
	return c
}

// Add books a request.
func (c *Callers) Add(r *activity.Request, route string, at time.Time) {
	id := r.Caller()
	caller := c.byID[id]
	if caller == nil {
		c.makeRoom()
		caller = &Caller{ID: id}
		c.byID[id] = caller
	}
	if !slices.Contains(caller.Routes, route) && len(caller.Routes) < maxRoutes {
		caller.Routes = append(caller.Routes, route)
	}
	if start := at.Truncate(time.Minute).Unix(); len(caller.Minutes) == 0 || caller.Minutes[len(caller.Minutes)-1].Start < start {
		caller.Minutes = append(slices.Delete(caller.Minutes, 0, max(0, len(caller.Minutes)+1-keptMinutes)), Minute{Start: start})
	}
	caller.Minutes[len(caller.Minutes)-1].add(Minute{
		Counts: countsOf(r.Decision), Score: float32(r.Score), Waited: float32(r.Waited.Seconds()), Vector: r.Vector,
		Depth: meanOf(r.Depth), Retries: meanOf(r.Retries), Context: meanOf(r.Context),
	})
	if caller.Last, caller.Held = at, caller.Held || r.Decision != activity.Pass; caller.Held {
		c.changed[id] = true
	}
}

// makeRoom forgets a tenth of the callers when there are too many: first those never held, idlest first.
func (c *Callers) makeRoom() {
	if len(c.byID) < maxCallers {
		return
	}
	worth := func(caller *Caller) time.Time {
		if caller.Held {
			return caller.Last.Add(Retention)
		}
		return caller.Last
	}
	all := slices.SortedFunc(maps.Values(c.byID), func(a, b *Caller) int { return worth(a).Compare(worth(b)) })
	for _, caller := range all[:maxCallers/10] {
		c.drop(caller)
	}
}

func (c *Callers) drop(caller *Caller) {
	if delete(c.byID, caller.ID); caller.Held {
		c.changed[caller.ID] = true
	}
}

// TakeChanged forgets the callers past their retention, and returns what to store and to delete. Only
// callers that have been held are stored.
func (c *Callers) TakeChanged(now time.Time) (changed []Caller, dropped []string) {
	for _, caller := range c.byID {
		if now.Sub(caller.Last) > Retention {
			c.drop(caller)
		}
	}
	for id := range c.changed {
		if caller := c.byID[id]; caller != nil && caller.Held {
			changed = append(changed, Caller{id, slices.Clone(caller.Routes), caller.Last, true, slices.Clone(caller.Minutes)})
		} else {
			dropped = append(dropped, id)
		}
	}
	clear(c.changed)
	return changed, dropped
}

// Summaries lists the callers of a route, or of every route, the most often held first.
func (c *Callers) Summaries(route string) []CallerSummary {
	var all []CallerSummary
	for _, caller := range c.byID {
		if route == "" || slices.Contains(caller.Routes, route) {
			all = append(all, caller.summary(caller.total()))
		}
	}
	slices.SortFunc(all, func(a, b CallerSummary) int {
		return cmp.Or(cmp.Compare(b.Queued+b.Refused+b.WouldQueue, a.Queued+a.Refused+a.WouldQueue), cmp.Compare(b.Score, a.Score), cmp.Compare(a.Caller, b.Caller))
	})
	return all
}
