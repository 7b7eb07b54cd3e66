package api

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/posture"
)

// Postures is how the site and each route stand.
type Postures struct {
	Site   judge.Posture   `json:"site"`
	Routes []judge.Posture `json:"routes"`
}

// NewOrder forces a posture.
type NewOrder struct {
	Level    posture.Level `json:"level" enum:"normal,alert,defence"`
	Route    string        `json:"route,omitempty" maxLength:"100" doc:"By default the whole site"`
	Duration string        `json:"duration,omitempty" maxLength:"40" doc:"1h by default"`
	Reason   string        `json:"reason,omitempty" maxLength:"500"`
}

// NewSignal is a backend's load, a count of conversions, or both.
type NewSignal struct {
	posture.Signal
	Conversions int64  `json:"conversions,omitempty" minimum:"0" maximum:"1000000000" doc:"Since the last signal"`
	Client      string `json:"client,omitempty" maxLength:"100" doc:"The address that converted, so that a trial can tell its arm"`
}

// SignalTaken is the answer to a signal.
type SignalTaken struct {
	Stale bool `json:"stale" doc:"Its time is over 30 seconds from now, so its load was ignored"`
}

type routeQuery struct {
	Route string `query:"route" maxLength:"100" doc:"By default the whole site"`
}

func (s *server) postures(err error) (*reply[Postures], error) {
	site, routes := s.control.Postures()
	return with(Postures{site, routes}, err)
}

func (s *server) addPosture() {
	add(s, endpoint{call: "GET /posture", summary: "Show the posture of the site and of each route", roles: readers},
		func(context.Context, *struct{}) (*reply[Postures], error) { return s.postures(nil) })

	add(s, endpoint{call: "PUT /posture", summary: "Force a posture for a time"},
		func(ctx context.Context, in *reply[NewOrder]) (*reply[Postures], error) {
			length, err := optionalDuration("duration", in.Body.Duration)
			if err != nil {
				return nil, err
			}
			order := posture.Order{Route: in.Body.Route, Level: in.Body.Level, Reason: in.Body.Reason, By: caller(ctx)}
			return s.postures(s.control.ForcePosture(ctx, order, cmp.Or(length, time.Hour)))
		})

	add(s, endpoint{call: "DELETE /posture", summary: "Hand a forced posture back to the daemon"},
		func(ctx context.Context, in *routeQuery) (*reply[Postures], error) {
			return s.postures(s.control.ForcePosture(ctx, posture.Order{Route: in.Route, By: caller(ctx)}, 0))
		})

	add(s, endpoint{call: "POST /signals", summary: "Report a backend's load, or conversions", roles: []access.Role{access.Promos}},
		func(ctx context.Context, in *reply[NewSignal]) (*reply[SignalTaken], error) {
			var converted client.ID
			if in.Body.Client != "" {
				address, err := netip.ParseAddr(in.Body.Client)
				if err != nil {
					return nil, fault.Invalid("client", "must be one address")
				}
				converted = client.Of(address)
			}
			fresh, err := s.control.Signal(ctx, in.Body.Signal, in.Body.Conversions, converted)
			return with(SignalTaken{!fresh}, err)
		})
}
