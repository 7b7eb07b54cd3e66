package api

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// RouteState is a route with its limits and its traffic now.
type RouteState struct {
	RouteThreshold
	control.Rates
	Match     string         `json:"match" doc:"Its methods, hosts and prefix"`
	Guards    []policy.Guard `json:"guards"`
	Sensitive bool           `json:"sensitive"`
	Fixed     bool           `json:"fixed"`
	BuiltIn   bool           `json:"built_in"`
}

// Tides is a route's last week, its usual week, and its next day.
type Tides struct {
	Route    string           `json:"route"`
	Timezone string           `json:"timezone"`
	Week     []threshold.Tide `json:"week" doc:"The seven days from today on, Monday first"`
	Seen     []SeenHour       `json:"seen" doc:"The hours of the last seven days that had traffic"`
	Coming   []ComingLimit    `json:"coming" doc:"The next 24 hours"`
}

// SeenHour counts a route's requests in one hour.
type SeenHour struct {
	Hour        time.Time `json:"hour"`
	Admitted    int64     `json:"admitted"`
	Refused     int64     `json:"refused"`
	WouldRefuse int64     `json:"would_refuse" doc:"Among the admitted, thanks to shadow mode"`
}

// ComingLimit is a route's limits for a stretch of time.
type ComingLimit struct {
	From     time.Time `json:"from"`
	Until    time.Time `json:"until"`
	Baseline float64   `json:"baseline" doc:"The total rate that is expected; 0 when it is not known"`
	Promos   []string  `json:"promos"`
	RouteThreshold
}

func (s *server) addRoutes() {
	add(s, endpoint{call: "GET /routes", summary: "List the routes in matching order, with their limits and traffic", roles: readers},
		func(_ context.Context, in *Paging) (*reply[List[RouteState]], error) {
			rules := s.control.Rules()
			page, _ := paged(rules.Routes, *in, nil)
			moment, states := rules.MomentAt(s.control.Now()), []RouteState{}
			for _, route := range page.Body.Items {
				states = append(states, RouteState{
					RouteThreshold: describeThreshold(&route, moment.Of(&route)), Rates: s.control.Rates(route.Name), Match: matchOf(&route),
					Guards: guardsOf(&route), Sensitive: route.Sensitive, Fixed: route.Limit.Fixed, BuiltIn: route.BuiltIn(),
				})
			}
			return listed(states, page.Body.Total, nil)
		})
	add(s, endpoint{call: "GET /routes/{id}/tides", summary: "Get a route's week, and its limits for the next 24 hours", roles: readers}, s.tides)
}

func matchOf(route *policy.Route) string {
	words := func(list any) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ",") }
	return strings.TrimSpace(words(route.Methods) + " " + words(route.Hosts) + route.Prefix)
}

func guardsOf(route *policy.Route) []policy.Guard {
	guards := append([]policy.Guard{}, route.Guards...)
	if !route.Exempt && !route.Has(policy.FloodGuard) {
		return slices.Insert(guards, 0, policy.FloodGuard)
	}
	return guards
}

func (s *server) tides(ctx context.Context, in *ByID) (*reply[Tides], error) {
	rules := s.control.Rules()
	route, zone := rules.Route(in.ID), rules.Policy.Location()
	if route == nil {
		return nil, fault.Missing("the policy has no route named %q", in.ID)
	}
	now := s.control.Now().In(zone).Truncate(time.Second)
	tides := Tides{Route: route.Name, Timezone: zone.String(), Week: rules.Week(route, now), Seen: []SeenHour{}, Coming: comingLimits(rules, route, now)}
	cells, err := s.control.Store.RouteStats(ctx, route.Name, now.AddDate(0, 0, -7), now.Add(time.Second))
	for cell, counts := range cells {
		tides.Seen = append(tides.Seen, SeenHour{time.Unix(cell.Hour, 0).In(zone), counts[stats.Admitted], counts.Refused(), counts[stats.WouldRefuse]})
	}
	slices.SortFunc(tides.Seen, func(a, b SeenHour) int { return a.Hour.Compare(b.Hour) })
	return with(tides, err)
}

func comingLimits(rules *control.Rules, route *policy.Route, now time.Time) (coming []ComingLimit) {
	end := now.Add(24 * time.Hour)
	for _, moment := range rules.Timeline(now, end) {
		t := moment.Of(route)
		limits := describeThreshold(route, t)
		if n := len(coming) - 1; n >= 0 {
			if coming[n].RouteThreshold == limits {
				continue
			}
			coming[n].Until = moment.At().In(now.Location())
		}
		_, baseline, _ := t.Band()
		coming = append(coming, ComingLimit{moment.At().In(now.Location()), end, baseline, t.Promos(), limits})
	}
	return coming
}
