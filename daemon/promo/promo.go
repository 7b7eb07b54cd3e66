// Package promo describes announced surges of traffic.
package promo

import (
	"cmp"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// A crowd is more people, not faster people, so one client's limit rises less than the total.
const maxDefaultClientMultiplier = 3

// Promo raises limits from Start up to, but not including, End. With Cron it does so for Duration each time
// that fires between the two.
type Promo struct {
	ID               string    `json:"id" readOnly:"true" required:"false"`
	Start            time.Time `json:"start,omitzero" required:"false" doc:"Required unless the promo recurs"`
	End              time.Time `json:"end,omitzero" required:"false" doc:"Required unless the promo recurs"`
	Multiplier       float64   `json:"multiplier" doc:"Expected total traffic, as a multiple of the usual"`
	ClientMultiplier float64   `json:"client_multiplier,omitempty" doc:"Rise of one client's limit; by default the multiplier, at most 3"`
	Routes           []string  `json:"routes,omitempty" maxItems:"1000" doc:"By default every route; sensitive ones only if named"`
	Cron             string    `json:"cron,omitempty" maxLength:"200" doc:"Five fields, in the policy's time zone, such as 0 20 * * FRI"`
	Duration         string    `json:"duration,omitempty" maxLength:"40" doc:"Of each run of a recurring promo"`
	LeadIn           string    `json:"lead_in,omitempty" maxLength:"40" doc:"Limits rise in steps over this time before the start"`
	CoolDown         string    `json:"cool_down,omitempty" maxLength:"40" doc:"Limits fall in steps over this time after the end"`
}

// Multipliers returns by how much the promo raises a route's total and one client's limit, at a strength
// from 0 to 1. A multiplier of 1 is no change.
func (p Promo) Multipliers(route *policy.Route, strength float64) (total, perClient float64) {
	if !p.Covers(route) {
		return 1, 1
	}
	perClient = cmp.Or(p.ClientMultiplier, min(p.Multiplier, maxDefaultClientMultiplier))
	if route.Sensitive && len(p.Routes) == 0 {
		perClient = 1
	}
	return 1 + (p.Multiplier-1)*strength, 1 + (perClient-1)*strength
}

// Covers reports whether the promo is for a route.
func (p Promo) Covers(route *policy.Route) bool {
	return len(p.Routes) == 0 || slices.Contains(p.Routes, route.Name)
}

// Touches reports whether the promo raises a route at any time from one moment to another.
func (p Promo) Touches(route *policy.Route, from, to time.Time, location *time.Location) bool {
	if !p.Covers(route) {
		return false
	}
	strength, next := p.StrengthAt(from, location)
	return strength > 0 || (!next.IsZero() && next.Before(to))
}
