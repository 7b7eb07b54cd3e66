package activity

import (
	"maps"
	"time"
)

// silence is how long a worker's last word on what it has open stands. A busy one speaks ten times a
// second, and once a second after a reload has replaced it.
const silence = 1500 * time.Millisecond

// Fleet holds each worker's latest batch.
type Fleet map[string]Batch

// Add replaces what a worker last said.
func (f Fleet) Add(b Batch) {
	b.Requests = nil
	f[b.Worker] = b
}

// Forget drops the workers that have fallen silent.
func (f Fleet) Forget(now time.Time) {
	maps.DeleteFunc(f, func(_ string, b Batch) bool { return now.Sub(b.Time).Abs() > silence })
}

// Loads returns what is open on each route, over all nodes.
func (f Fleet) Loads() map[string]Load {
	loads := map[string]Load{}
	add := func(route string, l Load) {
		sum := loads[route]
		loads[route] = Load{sum.Waiting + l.Waiting, sum.Running + l.Running, sum.QueuedRunning + l.QueuedRunning}
	}
	for _, b := range f {
		for route, load := range b.Routes {
			add(route, load)
		}
		for _, tally := range b.Calls {
			if _, counted := b.Routes[tally.Route]; !counted {
				add(tally.Route, Load{Running: tally.Running})
			}
		}
	}
	return loads
}
