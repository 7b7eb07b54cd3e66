package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// RouteThreshold is a route's limits at one moment.
type RouteThreshold struct {
	Name        string        `json:"name"`
	Mode        policy.Mode   `json:"mode"`
	Exempt      bool          `json:"exempt"`
	Period      string        `json:"period"`
	Posture     posture.Level `json:"posture"`
	Learned     bool          `json:"learned" doc:"The client's limit rests on a baseline"`
	ClientRate  float64       `json:"client_rate" doc:"Requests a second from one client"`
	ClientBurst float64       `json:"client_burst"`
	TotalRate   float64       `json:"total_rate" doc:"Requests a second expected from all clients; 0 when the route has no such figure"`
	Why         string        `json:"why"`
}

// Thresholds is every route's limits at one moment.
type Thresholds struct {
	At     time.Time        `json:"at"`
	Routes []RouteThreshold `json:"routes"`
}

// PromoEffect is a promo with the limits that hold as its current or next run starts.
type PromoEffect struct {
	promo.Promo
	At     time.Time        `json:"at"`
	Limits []RouteThreshold `json:"limits"`
}

func describeThreshold(route *policy.Route, t threshold.Threshold) RouteThreshold {
	return RouteThreshold{
		Name: route.Name, Mode: route.Mode, Exempt: route.Exempt, Period: t.Period, Posture: t.Posture, Learned: t.Client != nil,
		ClientRate: t.ClientRate, ClientBurst: t.ClientBurst, TotalRate: t.TotalRate, Why: t.Why(route),
	}
}

func thresholdsAt(rules *control.Rules, at time.Time) []RouteThreshold {
	thresholds := make([]RouteThreshold, len(rules.Routes))
	moment := rules.MomentAt(at)
	for i := range rules.Routes {
		thresholds[i] = describeThreshold(&rules.Routes[i], moment.Of(&rules.Routes[i]))
	}
	return thresholds
}

func effectOf(rules *control.Rules, p promo.Promo, now time.Time) PromoEffect {
	at, _, coming := p.RunAfter(now, rules.Policy.Location())
	if !coming {
		at = p.Start
	}
	return PromoEffect{p, at, coveredBy(p, thresholdsAt(rules, at))}
}

// timeOr reads a time from a query, with a fallback for when it is left out.
func timeOr(field, text string, fallback time.Time) (time.Time, error) {
	if text == "" {
		return fallback, nil
	}
	// The plus of an offset arrives as a space unless it was escaped.
	at, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	if err != nil {
		return at, fault.Invalid(field, "must be a time with an offset, such as 2027-01-31T18:00:00+08:00")
	}
	return at, nil
}

type thresholdsQuery struct {
	At string `query:"at" doc:"RFC 3339, with an offset; by default now"`
}

type promoInput struct {
	ID   string `path:"id" pattern:"^[A-Za-z0-9][A-Za-z0-9._:@-]{0,127}$" patternDescription:"up to 128 letters, digits and ._:@-"`
	Body promo.Promo
}

func (s *server) addThresholds() {
	planners := []access.Role{access.Promos}

	add(s, endpoint{call: "GET /thresholds", summary: "Explain every route's limits at a moment", roles: people},
		func(_ context.Context, in *thresholdsQuery) (*reply[Thresholds], error) {
			rules := s.control.Rules()
			at, err := timeOr("at", in.At, s.control.Now())
			if err != nil {
				return nil, err
			}
			return with(Thresholds{at.In(rules.Policy.Location()), thresholdsAt(rules, at)}, nil)
		})

	add(s, endpoint{call: "GET /promos", summary: "List the promos, latest start first", roles: people},
		func(_ context.Context, in *Paging) (*reply[List[promo.Promo]], error) {
			promos := slices.Clone(s.control.Rules().Promos)
			slices.SortFunc(promos, func(a, b promo.Promo) int { return b.Start.Compare(a.Start) })
			return paged(promos, *in, nil)
		})

	add(s, endpoint{call: "PUT /promos/{id}", summary: "Announce or change a promo", roles: planners},
		func(ctx context.Context, in *promoInput) (*reply[PromoEffect], error) {
			in.Body.ID = in.ID
			rules, err := s.control.PutPromo(ctx, caller(ctx), in.Body)
			if err != nil {
				return nil, err
			}
			return with(effectOf(rules, in.Body, s.control.Now()), nil)
		})

	add(s, endpoint{call: "GET /promos/{id}", summary: "Get a promo", roles: people},
		func(_ context.Context, in *ByID) (*reply[PromoEffect], error) {
			rules := s.control.Rules()
			p, err := rules.Promo(in.ID)
			return with(effectOf(rules, p, s.control.Now()), err)
		})

	add(s, endpoint{call: "DELETE /promos/{id}", summary: "Cancel a promo", roles: planners, status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.DeletePromo(ctx, caller(ctx), in.ID)
		})
}
