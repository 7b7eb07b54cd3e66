package api

import (
	"context"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/scale"
)

func (s *server) addScale() {
	add(s, endpoint{call: "GET /scale", summary: "List the scale signals of the agent and llm routes", roles: readers},
		func(_ context.Context, in *Paging) (*reply[List[scale.Demand]], error) {
			return paged(s.control.ScaleSignals(), *in, nil)
		})
	add(s, endpoint{call: "GET /scale/{id}", summary: "Get one route's, as KEDA's metrics-api scaler reads it", roles: readers},
		func(_ context.Context, in *ByID) (*reply[scale.Demand], error) {
			for _, signal := range s.control.ScaleSignals() {
				if signal.Route == in.ID {
					return with(signal, nil)
				}
			}
			return nil, fault.Missing("there is no route of that name with the agent or llm guard")
		})
}
