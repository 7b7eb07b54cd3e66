package replay

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
)

// Result is what one policy would have done.
type Result struct {
	Requests int64 `json:"requests"`
	// Actions counts the requests by action.
	Actions   map[string]int64    `json:"actions"`
	Decisions []decision.Decision `json:"decisions"`

	refused map[client.ID]int64
}

// Run replays lines under each setup side by side. Once it knows when the lines begin it lets prepare
// complete each setup, and it tells visit what the first setup did with each line.
func Run(setups []Setup, prepare func(*Setup, time.Time) error, lines iter.Seq[Line], visit func(Line, event.Outcome)) ([]Result, error) {
	var fleets []*Fleet
	results := make([]Result, len(setups))
	var order orderCheck
	for line := range lines {
		if err := order.check(line); err != nil {
			return nil, err
		}
		for i, setup := range setups {
			if len(fleets) == i {
				start := line.Time.Truncate(time.Second)
				if err := prepare(&setup, start); err != nil {
					return nil, err
				}
				fleet, err := NewFleet(setup, start)
				if err != nil {
					return nil, err
				}
				defer fleet.Close()
				fleets, results[i] = append(fleets, fleet), Result{Actions: map[string]int64{}, refused: map[client.ID]int64{}}
			}
			outcome, err := fleets[i].Serve(line.Request)
			if err != nil {
				return nil, err
			}
			results[i].Requests++
			results[i].Actions[outcome.Action()]++
			if outcome.Refusal() {
				results[i].refused[client.Of(line.Address)]++
			}
			if i == 0 {
				visit(line, outcome)
			}
		}
	}
	if fleets == nil {
		return nil, errors.New("the logs hold no request")
	}
	var err error
	for i, fleet := range fleets {
		if results[i].Decisions, err = fleet.Finish(); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Stopped returns how many clients had a request refused.
func (r Result) Stopped() int { return len(r.refused) }

// Difference is a client that two policies treat differently.
type Difference struct {
	Client string `json:"client"`
	// Refused counts its refused requests under each policy.
	Refused [2]int64 `json:"refused"`
}

// Compare lists the clients whose refusals differ, by the size of the difference.
func Compare(a, b Result) []Difference {
	clients := maps.Clone(a.refused)
	maps.Copy(clients, b.refused)
	differences := []Difference{}
	for id := range clients {
		if a.refused[id] != b.refused[id] {
			differences = append(differences, Difference{id.String(), [2]int64{a.refused[id], b.refused[id]}})
		}
	}
	size := func(d Difference) int64 { return max(d.Refused[0]-d.Refused[1], d.Refused[1]-d.Refused[0]) }
	slices.SortFunc(differences, func(x, y Difference) int {
		return cmp.Or(cmp.Compare(size(y), size(x)), cmp.Compare(x.Client, y.Client))
	})
	return differences
}
