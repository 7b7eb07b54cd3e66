package api

import (
	"context"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/usage"
)

type spendQuery struct {
	Period string `query:"period" maxLength:"40" default:"today" doc:"today, month, or a date (2027-01-31) or month (2027-01) in the policy's zone"`
	Offset int    `query:"offset" minimum:"0" maximum:"1000000000" doc:"Of the keys"`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" default:"10"`
}

func (s *server) addSpend() {
	add(s, endpoint{call: "GET /spend", summary: "Show where a day's or a month's money went, by key and by model", roles: readers},
		func(ctx context.Context, in *spendQuery) (*reply[control.Spend], error) {
			return with(s.control.Spend(ctx, in.Period, store.Page{Offset: in.Offset, Limit: in.Limit}))
		})

	add(s, endpoint{call: "GET /anomalies", summary: "List the keys whose anomaly waits to be confirmed or cleared", roles: readers},
		func(ctx context.Context, in *Paging) (*reply[List[key.Key]], error) {
			return listed(s.control.Anomalies(ctx, in.page()))
		})

	add(s, endpoint{call: "GET /keys/{id}/accuracy", summary: "Compare the estimates of a key's latest calls with the provider's counts", roles: readers},
		func(ctx context.Context, in *ByID) (*reply[List[usage.Accuracy]], error) {
			if err := s.keyExists(ctx, in.ID); err != nil {
				return nil, err
			}
			models, err := s.control.Accuracy(ctx, in.ID)
			return listed(models, len(models), err)
		})
}
