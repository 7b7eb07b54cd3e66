package api

import (
	"context"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/store"
)

// AlertState is an alert, and whether it is still open.
type AlertState struct {
	alert.Alert
	Open bool `json:"open"`
}

type alertsQuery struct {
	Paging
	Open bool   `query:"open" doc:"Only those that have not ended"`
	Kind string `query:"kind" maxLength:"100"`
}

func (s *server) alerts(ctx context.Context, in *alertsQuery) (*reply[List[AlertState]], error) {
	alerts, total, err := s.control.Store.Alerts(ctx, store.AlertFilter{Kind: in.Kind, Open: in.Open}, in.page())
	states := make([]AlertState, len(alerts))
	for i, a := range alerts {
		states[i] = AlertState{a, a.OpenAt(s.control.Now())}
	}
	return listed(states, total, err)
}

func (s *server) addAlerts() {
	add(s, endpoint{call: "GET /alerts", summary: "List the alerts, newest first", roles: readers}, s.alerts)
	add(s, endpoint{call: "GET /alert-kinds", summary: "List the kinds of alert and notice", roles: readers},
		func(_ context.Context, in *Paging) (*reply[List[alert.Kind]], error) {
			return paged(alert.Kinds, *in, nil)
		})
	s.addChannels()
}
