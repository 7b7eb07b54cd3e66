package policy

import (
	"cmp"
	"time"
)

// Scale says how a route's demand becomes the number of replicas that its backend should have.
type Scale struct {
	// PerReplica is how many calls one replica serves at a time.
	PerReplica Count    `json:"per_replica,omitzero"`
	Min        Count    `json:"min,omitzero"`
	Max        Count    `json:"max,omitzero"`
	OutAfter   Duration `json:"out_after,omitzero"`
	InAfter    Duration `json:"in_after,omitzero"`
}

// Scales reports whether the route has scale signals.
func (r *Route) Scales() bool { return r.Has(AgentGuard) || r.Has(LLMGuard) }

// ScaleRules returns the route's scale settings with their defaults filled in.
func (r *Route) ScaleRules() Scale {
	s := r.Scale
	return Scale{
		cmp.Or(s.PerReplica, 10), cmp.Or(s.Min, 1), cmp.Or(s.Max, max(s.Min, 100)),
		cmp.Or(s.OutAfter, Duration(3*time.Second)), cmp.Or(s.InAfter, Duration(time.Minute)),
	}
}

func (r *reader) checkScale(at string, route Route) {
	if rules := route.ScaleRules(); route.Scale != (Scale{}) && !route.Scales() {
		r.fail(at, "has no effect without guards: [agent] or [llm]")
	} else if rules.Min > rules.Max {
		r.fail(at+".min", "is above the max, %d", rules.Max)
	}
}
