package synthetic

import (
	"context"
	"math"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
)

const (
	learnedDays = 28
	// countedDays always hold a whole week from Monday, for the weekly report.
	countedDays = 14
)

// peakRates is each route's requests a second at high tide. The live traffic keeps to them too.
var peakRates = map[string]float64{
	policy.DefaultRoute: 2, policy.StaticRoute: 12, "catalog": 4, "search": 1.5, "login": 0.1, "export": 0.05, "parse": 3, "chat": 0.8,
}

// tide returns the share of the peak that comes at a time: a hump at noon and one in the evening, and less at weekends.
func tide(at time.Time) float64 {
	at = at.UTC()
	hour := at.Sub(at.Truncate(24 * time.Hour)).Hours()
	hump := func(centre, width float64) float64 {
		distance := math.Remainder(hour-centre, 24) / width
		return math.Exp(-distance * distance)
	}
	noon := 0.65
	if at.Weekday() == time.Saturday || at.Weekday() == time.Sunday {
		noon = 0.4
	}
	return 0.3 + noon*hump(12, 4) + 0.65*hump(20.5, 2.5)
}

// about returns a value within a share of the given one.
func about(value, share float64) float64 { return value * (1 + share*(2*rand.Float64()-1)) }

// learnTides gives the baselines what `tideweir learn` would from old logs.
func (s *Shop) learnTides(ctx context.Context) error {
	var slots []baseline.Summary
	now := s.control.Now()
	for at := now.AddDate(0, 0, -learnedDays).Truncate(calendar.SlotLength); at.Before(now); at = at.Add(calendar.SlotLength) {
		level := tide(at.Add(calendar.SlotLength / 2))
		for route, peak := range peakRates {
			slots = append(slots, baseline.Summary{Route: route, Start: at, TotalRate: about(peak*level, 0.12), ClientRate: about(0.6+peak*level/4, 0.1)})
		}
	}
	_, err := s.control.Import(ctx, User, slots)
	return err
}

// countHours shows each past hour's events to a judge of its own, and stores what that counts.
func (s *Shop) countHours(ctx context.Context) error {
	now := s.control.Now()
	j := judge.New(&s.control.Rules().Rules, risk.NewAssessor())
	for hour := now.AddDate(0, 0, -countedDays).Truncate(time.Hour); hour.Before(now); hour = hour.Add(time.Hour) {
		seconds := min(time.Hour, now.Sub(hour)).Seconds()
		var events []event.Event
		add := func(route string, outcome event.Outcome, who client.ID, perSecond float64) {
			if count := uint32(about(perSecond*seconds, 0.15)); count > 0 {
				events = append(events, event.Event{Time: hour, Route: policy.RouteID(route), Outcome: outcome, Client: who, Status: 200, Count: count})
			}
		}
		for route, peak := range peakRates {
			add(route, event.Allowed, client.ID{}, peak*tide(hour.Add(time.Hour/2)))
		}
		add("export", event.WouldThrottle, client.Of(netip.MustParseAddr(exporter)), 0.02)
		if rand.IntN(30) == 0 {
			who := client.Of(netip.MustParseAddr(flooder(rand.IntN(flooders))))
			add("search", event.Throttled, who, 0.1)
			add("search", event.BannedAutomatically, who, about(3, 0.7))
		}
		j.Observe(events)
		if err := s.control.Store.AddStats(ctx, j.TakeDelta(hour), hour); err != nil {
			return err
		}
	}
	return nil
}
