package agent

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/policy"
)

const (
	firstSlots, mostSlots = 2, 1024
	// personScore is the score under which a request that passed is taken for a person's.
	personScore = 0.25
	// People and nodes count as present for this long after their last request.
	presence = 30 * time.Second
	// A trial that goes wrong slows people for a second, so it is rare while they are there.
	patienceAlone, patienceShared, longestPatience = 5 * time.Second, 30 * time.Second, 10 * time.Minute

	keptReplies, minReplies, judgedReplies = 200, 5, 30
	// A reply is slow if it takes slowFactor times the usual 95th percentile, and slowMargin more.
	slowFactor, slowMargin = 1.25, 5 * time.Millisecond
	minSlow, slowShare     = 3, 0.15
)

// Slots holds each route's bound.
type Slots map[string]Bound

// Bound is how many queued requests a route has been found to take at a time, and how many nodes share that.
type Bound struct{ Learned, Nodes int }

// Total returns the bound of a route over all nodes.
func (s Slots) Total(r *policy.Route) int {
	return cmp.Or(int(r.Agent.Concurrency), s[r.Name].Learned, firstSlots)
}

// OnNode returns one node's share, rounded up.
func (s Slots) OnNode(r *policy.Route) int {
	nodes := max(s[r.Name].Nodes, 1)
	return (s.Total(r) + nodes - 1) / nodes
}

// climb raises a bound while requests wait for it and replies are as fast as usual, and halves it when they
// are not.
type climb struct {
	slots int
	// usual holds reply times from while the bound was not what slowed them, and recent those since it changed.
	usual, recent []time.Duration
	// harmless is for how long the present bound has been fully used without harm.
	harmless time.Duration
	setbacks int
}

func keep(list []time.Duration, most int, added ...time.Duration) []time.Duration {
	list = append(list, added...)
	return slices.Delete(list, 0, max(0, len(list)-most))
}

func (c *climb) harmed() bool {
	line := time.Duration(slowFactor*float64(slices.Sorted(slices.Values(c.usual))[len(c.usual)*95/100])) + slowMargin
	slow := 0
	for _, served := range c.recent {
		if served > line {
			slow++
		}
	}
	return slow >= minSlow && float64(slow) >= slowShare*float64(len(c.recent))
}

// step takes the replies since the last step. With no request in the queue's slots, they show what is usual.
func (c *climb) step(replies []time.Duration, load activity.Load, elapsed, patience time.Duration) {
	known := len(c.usual) >= minReplies
	if load.QueuedRunning == 0 || c.slots == 1 || len(c.usual) < judgedReplies {
		defer func() { c.usual = keep(c.usual, keptReplies, replies...) }()
	}
	if load.QueuedRunning == 0 || !known {
		return
	}
	c.recent = keep(c.recent, max(judgedReplies, len(replies)), replies...)
	if c.harmed() {
		if c.slots > 1 {
			replies, c.setbacks = nil, c.setbacks+1
		}
		c.slots, c.recent, c.harmless = max(1, min(c.slots, load.QueuedRunning)/2), nil, 0
		return
	}
	if load.Waiting > 0 && load.QueuedRunning >= c.slots {
		c.harmless += elapsed
	}
	if c.harmless >= min(patience<<min(c.setbacks, 8), longestPatience) && len(c.recent) >= minReplies {
		c.slots, c.recent, c.harmless = min(mostSlots, c.slots+max(1, c.slots/2)), nil, 0
		c.setbacks = max(0, c.setbacks-1)
	}
}

// Governor finds a route's bound. While people use the route it goes by their replies, and otherwise by the
// agents' own, each with a bound of its own.
type Governor struct {
	shared, alone  climb
	people, agents []time.Duration
	personAt       time.Time
	steppedAt      time.Time
	nodes          map[string]time.Time
}

// NewGovernor returns a governor that knows nothing of the backend.
func NewGovernor() *Governor {
	return &Governor{shared: climb{slots: firstSlots}, alone: climb{slots: firstSlots}, nodes: map[string]time.Time{}}
}

// Add takes in a request that has ended on a node.
func (g *Governor) Add(r *activity.Request, node string, at time.Time) {
	switch {
	case r.Decision.Ran():
		g.agents, g.nodes[node] = keep(g.agents, keptReplies, r.Served), at
	case r.Decision == activity.Pass && r.Score < personScore:
		g.people, g.personAt = keep(g.people, keptReplies, r.Served), at
	}
}

// Step returns the bound for now.
func (g *Governor) Step(load activity.Load, now time.Time) Bound {
	elapsed := min(max(now.Sub(g.steppedAt), 0), time.Second)
	maps.DeleteFunc(g.nodes, func(_ string, at time.Time) bool { return now.Sub(at) > presence })
	current, replies, patience := &g.alone, g.agents, patienceAlone
	if now.Sub(g.personAt) < presence {
		current, replies, patience = &g.shared, g.people, patienceShared
	}
	current.step(replies, load, elapsed, patience)
	g.people, g.agents, g.steppedAt = nil, nil, now
	return Bound{current.slots, max(len(g.nodes), 1)}
}

// forget is for a route with a fixed bound, under which nothing can be learned.
func (g *Governor) forget() { g.shared, g.alone = climb{slots: firstSlots}, climb{slots: firstSlots} }
