package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/verdict"
)

// overviewItems is how many of a long list the overview shows.
const overviewItems = 5

// Overview is how the installation stands now.
type Overview struct {
	Now           time.Time        `json:"now"`
	Mode          policy.Mode      `json:"mode"`
	PolicyVersion int              `json:"policy_version"`
	Period        string           `json:"period"`
	Posture       judge.Posture    `json:"posture" doc:"The site's"`
	RoutesRaised  []judge.Posture  `json:"routes_raised" doc:"The routes whose posture is not normal"`
	Trial         bool             `json:"trial"`
	Promos        []promo.Run      `json:"promos" doc:"Running now, or in their lead-in or cool-down"`
	Alerts        List[AlertState] `json:"alerts" doc:"The newest that are open"`
	Anomalies     int              `json:"anomalies" doc:"Keys whose anomaly waits for an admin"`
	Bans          int              `json:"bans"`
	Botnets       int              `json:"botnets"`
	Spend         control.Spend    `json:"spend" doc:"Today's, with the keys that cost most"`
	Nodes         NodeCounts       `json:"nodes"`
	Setup         control.Setup    `json:"setup"`
}

// NodeCounts counts the nodes by their health.
type NodeCounts struct {
	Total   int `json:"total"`
	Healthy int `json:"healthy"`
	Behind  int `json:"behind"`
	Silent  int `json:"silent"`
	Off     int `json:"off"`
}

type trafficQuery struct {
	Route  string `query:"route" maxLength:"100" doc:"By default the whole site"`
	Step   int64  `query:"step" enum:"1,60" default:"1" doc:"Seconds"`
	Points int    `query:"points" minimum:"1" maximum:"1440" default:"300" doc:"At most 900 with a step of 1"`
}

func (s *server) addOverview() {
	add(s, endpoint{call: "GET /overview", summary: "Sum up how the installation stands", roles: readers}, s.overview)
	add(s, endpoint{call: "GET /traffic", summary: "Get the latest traffic by action, against the baseline and the threshold", roles: readers},
		func(_ context.Context, in *trafficQuery) (*reply[control.Traffic], error) {
			return with(s.control.Traffic(in.Route, in.Step, in.Points))
		})
}

func (s *server) overview(ctx context.Context, _ *struct{}) (*reply[Overview], error) {
	c, rules, now := s.control, s.control.Rules(), s.control.Now().UTC()
	o := Overview{Now: now, Mode: cmp.Or(rules.Policy.Mode, policy.Enforce), PolicyVersion: rules.Version, Trial: rules.Trial != nil, Botnets: len(c.Botnets())}
	o.Period, _, _ = rules.Policy.PeriodAt(now)
	o.Posture, o.RoutesRaised = c.Postures()
	o.RoutesRaised = slices.DeleteFunc(o.RoutesRaised, func(p judge.Posture) bool { return p.Level == posture.Normal })
	running, _ := promo.Calendar(rules.Promos, now, now.Add(time.Nanosecond), rules.Policy.Location(), maxCalendarRuns)
	o.Promos = append([]promo.Run{}, running...)

	alerts, alertsErr := s.alerts(ctx, &alertsQuery{Paging: Paging{Limit: overviewItems}, Open: true})
	nodes, nodesErr := c.Nodes(ctx)
	counts := control.CountHealth(nodes)
	o.Alerts = alerts.Body
	o.Nodes = NodeCounts{len(nodes), counts[control.Healthy], counts[control.Behind], counts[control.Silent], counts[control.Off]}

	var errs [4]error
	_, o.Anomalies, errs[0] = c.Anomalies(ctx, store.Page{Limit: 1})
	_, o.Bans, errs[1] = c.Store.Verdicts(ctx, verdict.Ban, store.Page{Limit: 1})
	o.Spend, errs[2] = c.Spend(ctx, "today", store.Page{Limit: overviewItems})
	o.Setup, errs[3] = c.Setup(ctx)
	return with(o, cmp.Or(alertsErr, nodesErr, errors.Join(errs[:]...)))
}
