package api

import (
	"context"
	"net/http"
	"time"

	"github.com/tideweir/tideweir/daemon/baseline"
)

// LoggedSlot is what a log showed of one route in one half-hour.
type LoggedSlot struct {
	Route      string    `json:"route"`
	Start      time.Time `json:"start"`
	TotalRate  float64   `json:"total_rate" minimum:"0" maximum:"1e9"`
	ClientRate float64   `json:"client_rate,omitempty" minimum:"0" maximum:"1e9" doc:"Of the busiest ordinary client, over ten seconds"`
	Partial    bool      `json:"partial,omitempty" doc:"The log covers only part of the half-hour, so its total is not used"`
}

// LoggedSlots is a batch of slots to learn from.
type LoggedSlots struct {
	Slots []LoggedSlot `json:"slots" maxItems:"100000"`
}

// Imported says how many slots were recent enough to be learned from.
type Imported struct {
	Slots int `json:"slots"`
}

func (s *server) addBaselines() {
	add(s, endpoint{call: "POST /baselines", summary: "Learn from half-hours of old traffic", maxBody: 32 << 20},
		func(ctx context.Context, in *reply[LoggedSlots]) (*reply[Imported], error) {
			summaries := make([]baseline.Summary, len(in.Body.Slots))
			for i, slot := range in.Body.Slots {
				summaries[i] = baseline.Summary{Route: slot.Route, Start: slot.Start, TotalRate: slot.TotalRate, ClientRate: slot.ClientRate, Partial: slot.Partial}
			}
			slots, err := s.control.Import(ctx, caller(ctx), summaries)
			return with(Imported{slots}, err)
		})

	add(s, endpoint{call: "DELETE /baselines/{id}", summary: "Make the route with this name forget what it has learned", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.ForgetBaseline(ctx, caller(ctx), in.ID)
		})
}
