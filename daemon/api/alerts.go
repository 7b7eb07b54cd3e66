package api

import (
	"context"

	"github.com/tideweir/tideweir/daemon/alert"
)

// AlertState is an alert, and whether it is still open.
type AlertState struct {
	alert.Alert
	Open bool `json:"open"`
}

func (s *server) addAlerts() {
	add(s, endpoint{call: "GET /alerts", summary: "List the alerts, newest first", roles: readers},
		func(ctx context.Context, in *Paging) (*reply[List[AlertState]], error) {
			alerts, total, err := s.control.Store.Alerts(ctx, in.page())
			states := make([]AlertState, len(alerts))
			for i, a := range alerts {
				states[i] = AlertState{a, a.OpenAt(s.control.Now())}
			}
			return listed(states, total, err)
		})
	s.addChannels()
}
