// Package threshold works out each route's limits for any moment, and says why.
package threshold

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/promo"
)

// Inputs is everything that thresholds depend on.
type Inputs struct {
	Policy *policy.Policy
	Promos []promo.Promo
}

// Threshold is a route's limits at one moment. Rates are per second.
type Threshold struct {
	ClientRate  float64
	ClientBurst float64
	// TotalRate is 0 when the route has no figure for all clients together.
	TotalRate float64
	Period    string

	periodFactor  float64
	client, total boost
	clampedTo     string
}

// boost is the largest multiplier among the running promos.
type boost struct {
	promo      string
	multiplier float64
}

func (b *boost) raise(id string, multiplier float64) {
	if multiplier > b.multiplier {
		*b = boost{id, multiplier}
	}
}

// moment is the part of the inputs that holds for every route at one time.
type moment struct {
	at           time.Time
	period       string
	periodFactor float64
	promos       []promo.Promo
}

// momentAt also returns the next time at which any of it may change.
func (in Inputs) momentAt(at time.Time) (m moment, until time.Time) {
	m.at = at
	m.period, m.periodFactor, until = in.Policy.PeriodAt(at)
	for _, p := range in.Promos {
		if p.ActiveAt(at) {
			m.promos = append(m.promos, p)
		}
		for _, edge := range [...]time.Time{p.Start, p.End} {
			if edge.After(at) && edge.Before(until) {
				until = edge
			}
		}
	}
	return m, until
}

// At returns the threshold of a route, taken from the policy's AllRoutes, at a moment.
func (in Inputs) At(route *policy.Route, at time.Time) Threshold {
	m, _ := in.momentAt(at)
	return m.threshold(route)
}

func (m *moment) threshold(route *policy.Route) Threshold {
	limit := route.Limit
	t := Threshold{
		ClientRate: limit.Rate.PerSecond(), ClientBurst: float64(limit.Burst), TotalRate: limit.Total.PerSecond(),
		Period: m.period, periodFactor: m.periodFactor, client: boost{multiplier: 1}, total: boost{multiplier: 1},
	}
	if limit.Fixed {
		return t
	}
	for _, p := range m.promos {
		total, perClient := p.Multipliers(route)
		t.total.raise(p.ID, total)
		t.client.raise(p.ID, perClient)
	}
	rate := t.ClientRate * t.periodFactor * t.client.multiplier
	if floor := limit.Floor.PerSecond(); rate < floor {
		rate, t.clampedTo = floor, "raised to the floor"
	}
	if ceiling := limit.Ceiling.PerSecond(); ceiling > 0 && rate > ceiling {
		rate, t.clampedTo = ceiling, "lowered to the ceiling"
	}
	t.ClientBurst = max(1, t.ClientBurst*(rate/t.ClientRate))
	t.ClientRate = rate
	t.TotalRate *= t.periodFactor * t.total.multiplier
	return t
}

// Why explains the threshold of a route in words and numbers.
func (t Threshold) Why(route *policy.Route) string {
	switch {
	case route.Exempt:
		return "exempt: no limit applies"
	case route.Limit.Fixed:
		return fmt.Sprintf("fixed at %s with a burst of %d", route.Limit.Rate, route.Limit.Burst)
	}
	var why strings.Builder
	fmt.Fprintf(&why, "%s per client × %s (period %s)", route.Limit.Rate, number(t.periodFactor), t.Period)
	if t.client.promo != "" {
		fmt.Fprintf(&why, " × %s (promo %s)", number(t.client.multiplier), t.client.promo)
	}
	if t.clampedTo != "" {
		why.WriteString(", " + t.clampedTo)
	}
	fmt.Fprintf(&why, " = %s with a burst of %d", FormatRate(t.ClientRate), int(t.ClientBurst))
	if t.total.promo != "" {
		fmt.Fprintf(&why, "; promo %s expects %s times the usual total", t.total.promo, number(t.total.multiplier))
	}
	return why.String()
}

// FormatRate writes a rate per second in the unit that reads best.
func FormatRate(perSecond float64) string {
	switch {
	case perSecond >= 1:
		return number(perSecond) + "/s"
	case perSecond*60 >= 1:
		return number(perSecond*60) + "/m"
	}
	return number(perSecond*3600) + "/h"
}

func number(value float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 2, 64), "0"), ".")
}
