package detection

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/test/traffic"
)

// Limit is a token bucket for each client of a route. The zero Limit refuses nothing.
type Limit struct{ PerSecond, Burst float64 }

var (
	candidateRates  = []float64{1. / 600, 1. / 120, 1. / 60, 1. / 30, 1. / 15, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 4, 6, 8, 12, 20, 30, 50}
	candidateBursts = []float64{1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 400}
)

// arrival is a request, with what refusing it is worth.
type arrival struct {
	index int
	at    float64 // seconds from the onset
	gain  float64 // its share of its attack
	cost  int     // 1 for a user's request after the onset
}

// Buckets are a scene's requests, by route and then by client: an IPv4 address or an IPv6 /64.
type Buckets struct {
	byRoute         map[string][][]arrival
	requests, users int
}

// SortIntoBuckets sorts a scene by a policy's routes.
func SortIntoBuckets(p *policy.Policy, scene traffic.Scene) Buckets {
	type bucket struct {
		route  string
		client client.ID
	}
	sizes := map[string]int{}
	for _, r := range scene.Requests {
		sizes[r.Attack]++
	}
	b := Buckets{byRoute: map[string][][]arrival{}, requests: len(scene.Requests)}
	matcher, places := policy.NewMatcher(p), map[bucket]int{}
	for i, r := range scene.Requests {
		a := arrival{index: i, at: r.Time.Sub(scene.Onset).Seconds()}
		if r.Label == traffic.Attacker {
			a.gain = 1 / float64(sizes[r.Attack])
		} else if a.at >= 0 {
			a.cost = 1
			b.users++
		}
		path, _, _ := strings.Cut(r.Path, "?")
		route := matcher.Routes[matcher.Match("", r.Method, path)].Name
		key := bucket{route, client.Of(r.Client)}
		if _, seen := places[key]; !seen {
			places[key], b.byRoute[route] = len(b.byRoute[route]), append(b.byRoute[route], nil)
		}
		b.byRoute[route][places[key]] = append(b.byRoute[route][places[key]], a)
	}
	return b
}

func (l Limit) apply(clients [][]arrival, refuse func(arrival)) {
	if l == (Limit{}) {
		return
	}
	for _, arrivals := range clients {
		tokens, last := l.Burst, arrivals[0].at
		for _, a := range arrivals {
			if tokens, last = min(l.Burst, tokens+(a.at-last)*l.PerSecond), a.at; tokens >= 1 {
				tokens--
			} else {
				refuse(a)
			}
		}
	}
}

// Stopped returns which of the scene's requests a limit for each route refuses.
func (b Buckets) Stopped(limits map[string]Limit) []bool {
	stopped := make([]bool, b.requests)
	for route, clients := range b.byRoute {
		limits[route].apply(clients, func(a arrival) { stopped[a.index] = true })
	}
	return stopped
}

// choice is a limit for each of some routes, and what they achieve together.
type choice struct {
	limits []Limit
	gain   float64
	cost   int
}

// BestFixedLimits finds, with hindsight, the one limit for each route that stops the most over all the scenes while
// disturbing at most MostDisturbed of their users' requests. Each attack weighs the same, whatever its size.
func BestFixedLimits(scenes []Buckets) map[string]Limit {
	clients, users := map[string][][]arrival{}, 0
	for _, scene := range scenes {
		users += scene.users
		for route, more := range scene.byRoute {
			clients[route] = append(clients[route], more...)
		}
	}
	routes, budget := slices.Sorted(maps.Keys(clients)), int(MostDisturbed*float64(users))
	best := []choice{{}}
	for _, route := range routes {
		var joined []choice
		for _, next := range worthwhile(tryLimits(clients[route]), budget) {
			for _, sofar := range best {
				joined = append(joined, choice{slices.Concat(sofar.limits, next.limits), sofar.gain + next.gain, sofar.cost + next.cost})
			}
		}
		best = worthwhile(joined, budget)
	}
	limits := map[string]Limit{}
	for i, route := range routes {
		limits[route] = best[len(best)-1].limits[i]
	}
	return limits
}

func tryLimits(clients [][]arrival) []choice {
	choices := []choice{{limits: []Limit{{}}}}
	for _, rate := range candidateRates {
		for _, burst := range candidateBursts {
			c := choice{limits: []Limit{{rate, burst}}}
			c.limits[0].apply(clients, func(a arrival) { c.gain, c.cost = c.gain+a.gain, c.cost+a.cost })
			choices = append(choices, c)
		}
	}
	return choices
}

// worthwhile keeps the choices within the budget that gain more than any cheaper one, cheapest first.
func worthwhile(choices []choice, budget int) (kept []choice) {
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(b.gain, a.gain)) })
	for _, c := range choices {
		if c.cost <= budget && (len(kept) == 0 || c.gain > kept[len(kept)-1].gain) {
			kept = append(kept, c)
		}
	}
	return kept
}
