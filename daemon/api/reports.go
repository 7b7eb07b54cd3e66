package api

import (
	"context"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
)

const htmlType = "text/html; charset=utf-8"

type reportQuery struct {
	To string `query:"to" doc:"The last of the seven days, as a date in the policy's zone; by default today"`
}

func (s *server) addReports() {
	add(s, endpoint{call: "GET /report", summary: "Draw the report of any seven days, as HTML", roles: readers},
		func(ctx context.Context, in *reportQuery) (_ *file, err error) {
			lastDay := s.control.Now()
			if in.To != "" {
				// At noon, because some days have no midnight.
				if lastDay, err = time.ParseInLocation(time.DateOnly+" 15", in.To+" 12", s.control.Rules().Policy.Location()); err != nil {
					return nil, fault.Invalid("to", "must be a date such as 2027-01-31")
				}
			}
			page, _, err := s.control.Report(ctx, lastDay)
			return &file{ContentType: htmlType, Body: page}, err
		})

	add(s, endpoint{call: "GET /reports", summary: "List the Mondays of the weekly reports that are kept", roles: readers},
		func(ctx context.Context, in *Paging) (*reply[List[string]], error) {
			weeks, err := s.control.Store.ReportWeeks(ctx)
			return paged(weeks, *in, err)
		})

	add(s, endpoint{call: "GET /reports/{id}", summary: "Get the weekly report that starts on a Monday, as HTML", roles: readers},
		func(ctx context.Context, in *ByID) (*file, error) {
			page, err := s.control.Store.Report(ctx, in.ID)
			if page == nil && err == nil {
				err = fault.Missing("there is no report of a week that starts on %q", in.ID)
			}
			return &file{ContentType: htmlType, Body: page}, err
		})
}
