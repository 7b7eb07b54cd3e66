// Package promo describes announced surges of traffic.
package promo

import (
	"cmp"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
)

const (
	maxMultiplier = 100
	// A crowd is more people, not faster people, so one client's limit rises less than the total.
	maxDefaultClientMultiplier = 3
	maxLength                  = 366 * 24 * time.Hour
)

// Promo raises limits from Start up to, but not including, End.
type Promo struct {
	ID               string    `json:"id" readOnly:"true" required:"false"`
	Start            time.Time `json:"start"`
	End              time.Time `json:"end"`
	Multiplier       float64   `json:"multiplier" doc:"Expected total traffic, as a multiple of the usual"`
	ClientMultiplier float64   `json:"client_multiplier,omitempty" doc:"Rise of one client's limit; by default the multiplier, at most 3"`
	Routes           []string  `json:"routes,omitempty" maxItems:"1000" doc:"By default every route; sensitive ones only if named"`
}

// Check reports what is wrong with a promo under a policy.
func (p Promo) Check(rules *policy.Policy, now time.Time) error {
	switch {
	case !p.End.After(p.Start):
		return fault.Invalid("end", "must be after the start")
	case p.End.Sub(p.Start) > maxLength:
		return fault.Invalid("end", "a promo may last a year at most")
	case p.End.Before(now.Add(-maxLength)):
		return fault.Invalid("end", "is more than a year ago")
	case p.Multiplier < 1 || p.Multiplier > maxMultiplier:
		return fault.Invalid("multiplier", "must be from 1 to %d", maxMultiplier)
	case p.ClientMultiplier != 0 && (p.ClientMultiplier < 1 || p.ClientMultiplier > maxMultiplier):
		return fault.Invalid("client_multiplier", "must be from 1 to %d", maxMultiplier)
	}
	routes := rules.AllRoutes()
	for _, name := range p.Routes {
		if !slices.ContainsFunc(routes, func(route policy.Route) bool { return route.Name == name }) {
			return fault.Invalid("routes", "the policy has no route named %q", name)
		}
	}
	return nil
}

// ActiveAt reports whether the promo runs at a moment.
func (p Promo) ActiveAt(at time.Time) bool { return !at.Before(p.Start) && at.Before(p.End) }

// Multipliers returns by how much the promo raises a route's total and one client's limit; 1 is no change.
func (p Promo) Multipliers(route *policy.Route) (total, perClient float64) {
	named := slices.Contains(p.Routes, route.Name)
	switch {
	case len(p.Routes) > 0 && !named:
		return 1, 1
	case route.Sensitive && !named:
		return p.Multiplier, 1
	}
	return p.Multiplier, cmp.Or(p.ClientMultiplier, min(p.Multiplier, maxDefaultClientMultiplier))
}
