package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/promo"
)

const (
	maxCalendarDays, maxCalendarRuns = 100, 20_000
	previewedRuns                    = 10
)

// PromoPreview is what a promo would do as its current or next run starts.
type PromoPreview struct {
	At     time.Time        `json:"at"`
	Before []RouteThreshold `json:"before" doc:"Under the promos that are saved"`
	Limits []RouteThreshold `json:"limits"`
	Runs   []promo.Run      `json:"runs" doc:"The next ten"`
}

type previewInput struct {
	ID   string `query:"id" maxLength:"128" doc:"Of the promo that this one would replace"`
	Body promo.Promo
}

type runsQuery struct {
	Paging
	From string `query:"from" doc:"RFC 3339; by default now"`
	To   string `query:"to" doc:"RFC 3339; by default 31 days after from, and at most 100"`
}

func (s *server) addPromoCalendar() {
	add(s, endpoint{call: "GET /promo-runs", summary: "List the runs of all promos between two times", roles: people}, s.promoRuns)
	add(s, endpoint{call: "POST /promo-previews", summary: "Show what a promo would do, and save nothing", roles: people}, s.previewPromo)
}

func (s *server) promoRuns(_ context.Context, in *runsQuery) (*reply[List[promo.Run]], error) {
	from, err := timeOr("from", in.From, s.control.Now())
	if err != nil {
		return nil, err
	}
	to, err := timeOr("to", in.To, from.AddDate(0, 0, 31))
	if err != nil {
		return nil, err
	}
	if !to.After(from) || to.After(from.AddDate(0, 0, maxCalendarDays)) {
		return nil, fault.Invalid("to", "must be after from, by at most %d days", maxCalendarDays)
	}
	rules := s.control.Rules()
	runs, whole := promo.Calendar(rules.Promos, from, to, rules.Policy.Location(), maxCalendarRuns)
	if !whole {
		return nil, fault.Invalid("to", "gives more than %d runs; ask for a shorter time", maxCalendarRuns)
	}
	return paged(runs, in.Paging, nil)
}

func (s *server) previewPromo(_ context.Context, in *previewInput) (*reply[PromoPreview], error) {
	p, rules, now := in.Body, s.control.Rules(), s.control.Now()
	p.ID = cmp.Or(in.ID, "(new)")
	changed, err := rules.WithPromo(p, now)
	if err != nil {
		return nil, err
	}
	effect := effectOf(changed, p, now)
	runs, _ := promo.Calendar([]promo.Promo{p}, now, effect.At.AddDate(previewedRuns, 0, 0), rules.Policy.Location(), previewedRuns)
	return with(PromoPreview{effect.At, coveredBy(p, thresholdsAt(rules, effect.At)), effect.Limits, append([]promo.Run{}, runs...)}, nil)
}

func coveredBy(p promo.Promo, thresholds []RouteThreshold) []RouteThreshold {
	return slices.DeleteFunc(thresholds, func(t RouteThreshold) bool { return len(p.Routes) > 0 && !slices.Contains(p.Routes, t.Name) })
}
