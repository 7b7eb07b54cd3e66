// Package threshold works out each route's limits for any moment, and says why.
package threshold

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/promo"
)

const (
	// A client's rate is measured over ten seconds, which cannot resolve a limit slower than this.
	minLearnedRate = 1
	// With no floor or ceiling in the policy, learning stays within these multiples of the route's own rate.
	learnedFloor, learnedCeiling = 0.2, 10
	// A bucket of two measuring windows refuses nobody who kept within the rate in each.
	learnedBurst = 2 * baseline.ClientWindow
)

// Inputs is everything that thresholds depend on. Its maps are by route name.
type Inputs struct {
	Policy *policy.Policy
	// Calendar is the policy's.
	Calendar *calendar.Calendar
	Promos   []promo.Promo
	Learned  map[string]baseline.Learned
	Stances  map[string]posture.Stance
}

// Threshold is a route's limits at one moment. Rates are per second.
type Threshold struct {
	ClientRate  float64
	ClientBurst float64
	// TotalRate is the most that is expected of all clients together, with a rush's rise; 0 when it is not known.
	TotalRate float64
	// NewcomerRate is shared by all clients with no history; 0 outside defence.
	NewcomerRate float64
	Period       string
	Posture      posture.Level
	// Client and Total are nil where nothing has been learned.
	Client, Total *baseline.Estimate

	day                         calendar.Day
	periodFactor, postureFactor float64
	clientPromo, totalPromo     boost
	stance                      posture.Stance
	heldBy, clampedTo           string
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

type runningPromo struct {
	*promo.Promo
	strength float64
}

// Moment is the part of the inputs that holds for every route at one time.
type Moment struct {
	in *Inputs
	at time.Time
	// Until is the next time at which any threshold may change.
	Until        time.Time
	slot         calendar.Slot
	period       string
	periodFactor float64
	promos       []runningPromo
}

// MomentAt prepares to give the thresholds at a time.
func (in *Inputs) MomentAt(at time.Time) *Moment {
	m := &Moment{in: in, at: at, slot: in.Calendar.SlotAt(at)}
	m.period, m.periodFactor, m.Until = in.Policy.PeriodAt(at)
	changesAt := func(edge time.Time) {
		if edge.After(at) && edge.Before(m.Until) {
			m.Until = edge
		}
	}
	if len(in.Learned) > 0 {
		changesAt(m.slot.End)
	}
	for i := range in.Promos {
		strength, next := in.Promos[i].StrengthAt(at, in.Policy.Location())
		if changesAt(next); strength > 0 {
			m.promos = append(m.promos, runningPromo{&in.Promos[i], strength})
		}
	}
	for _, stance := range in.Stances {
		changesAt(stance.Since)
		changesAt(stance.Until)
	}
	return m
}

// At returns the time from which the moment holds.
func (m *Moment) At() time.Time { return m.at }

// Slot returns the half-hour that the moment is in.
func (m *Moment) Slot() calendar.Slot { return m.slot }

// Covers reports whether the moment's thresholds hold at a time too.
func (m *Moment) Covers(at time.Time) bool { return !at.Before(m.at) && at.Before(m.Until) }

// At returns the threshold of a route, taken from the policy's AllRoutes, at a time.
func (in *Inputs) At(route *policy.Route, at time.Time) Threshold { return in.MomentAt(at).Of(route) }

// Of returns the threshold of a route, taken from the policy's AllRoutes.
func (m *Moment) Of(route *policy.Route) Threshold {
	t := m.usual(route)
	for _, p := range m.promos {
		total, perClient := p.Multipliers(route, p.strength)
		t.totalPromo.raise(p.ID, total)
		t.clientPromo.raise(p.ID, perClient)
	}
	t.TotalRate *= t.totalPromo.multiplier
	if stance := m.in.Stances[route.Name]; stance.HoldsAt(m.at) {
		t.stance, t.Posture = stance, stance.Level
		if stance.Level == posture.Defence {
			t.postureFactor, t.NewcomerRate = float64(m.in.Policy.PostureRules().DefenceFactor), stance.Newcomers
		} else if t.TotalRate *= stance.Rush; !route.Sensitive {
			t.postureFactor = stance.Rush
		}
	}
	if route.Limit.Fixed {
		return t
	}
	rate := t.ClientRate * t.clientPromo.multiplier * t.postureFactor
	if floor := route.Limit.Floor.PerSecond(); rate < floor {
		rate, t.clampedTo = floor, "raised to the floor"
	}
	if ceiling := route.Limit.Ceiling.PerSecond(); ceiling > 0 && rate > ceiling {
		rate, t.clampedTo = ceiling, "lowered to the ceiling"
	}
	t.ClientRate, t.ClientBurst = rate, max(1, t.ClientBurst*(rate/t.ClientRate))
	return t
}

// Expected returns the total rate above which a route is surging: its TotalRate, but for a rush's rise.
func (t Threshold) Expected() float64 {
	if t.Posture == posture.Alert {
		return t.TotalRate / t.stance.Rush
	}
	return t.TotalRate
}

// Ordinary returns the client rate that has been learned, with promos and a rush but before any floor; or 0.
func (t Threshold) Ordinary() float64 {
	if t.Client == nil {
		return 0
	}
	return t.Client.Limit * t.clientPromo.multiplier * max(t.postureFactor, 1)
}

// Band returns the total rate that is expected with promos, and the least and most that would be no surprise.
// All are 0 where nothing has been learned.
func (t Threshold) Band() (low, expected, high float64) {
	if t.Total == nil {
		return 0, 0, 0
	}
	expected = t.Total.Baseline * t.totalPromo.multiplier
	high = min(t.Total.Baseline+t.Total.Headroom, t.Total.Limit) * t.totalPromo.multiplier
	return max(0, 2*expected-high), expected, high
}

// Promos names those that set the threshold.
func (t Threshold) Promos() []string {
	return slices.DeleteFunc(slices.Compact([]string{t.totalPromo.promo, t.clientPromo.promo}), func(id string) bool { return id == "" })
}

// Promoted reports whether a promo has announced more traffic.
func (t Threshold) Promoted() bool { return t.totalPromo.multiplier > 1 }

// usual returns the threshold before promos, posture and clamps: learned where it can be, and otherwise
// the route's own limit times the period's factor.
func (m *Moment) usual(route *policy.Route) Threshold {
	limit, learned := route.Limit, m.in.Learned[route.Name]
	rate := limit.Rate.PerSecond()
	t := Threshold{
		ClientRate: rate, ClientBurst: float64(limit.Burst), TotalRate: limit.Total.PerSecond() * m.periodFactor,
		Period: m.period, Posture: posture.Normal, day: m.slot.Day, periodFactor: m.periodFactor, postureFactor: 1,
		clientPromo: boost{multiplier: 1}, totalPromo: boost{multiplier: 1},
	}
	if t.Total = m.estimate(learned.Total); t.Total != nil {
		t.TotalRate = t.Total.Limit
	}
	if limit.Fixed {
		return t
	}
	t.ClientRate, t.ClientBurst = rate*m.periodFactor, t.ClientBurst*m.periodFactor
	if rate < minLearnedRate {
		return t
	}
	if t.Client = m.estimate(learned.Client); t.Client == nil {
		return t
	}
	highest := rate * learnedCeiling
	if route.Sensitive {
		highest = t.ClientRate
	}
	lowest, highest := cmp.Or(limit.Floor.PerSecond(), rate*learnedFloor), cmp.Or(limit.Ceiling.PerSecond(), highest)
	switch t.ClientRate = roundUp(t.Client.Limit); {
	case t.ClientRate < lowest:
		t.ClientRate, t.heldBy = lowest, "floor"
	case t.ClientRate > highest:
		t.ClientRate, t.heldBy = highest, "ceiling"
	}
	// Half the route's own burst stays, for the rare page that is heavier than any seen at this hour.
	burst := max(t.ClientRate*learnedBurst.Seconds(), float64(limit.Burst)/2)
	if route.Sensitive {
		burst = min(burst, t.ClientBurst)
	}
	t.ClientBurst = burst
	return t
}

func (m *Moment) estimate(model *baseline.Model) *baseline.Estimate {
	if model != nil {
		if estimate, ok := model.At(m.slot, m.periodFactor); ok {
			return &estimate
		}
	}
	return nil
}

// roundUp keeps two digits, so that slots that differ by a hair share one step of the schedule.
func roundUp(value float64) float64 {
	scale := math.Pow(10, 1-math.Floor(math.Log10(value)))
	return math.Ceil(value*scale) / scale
}
