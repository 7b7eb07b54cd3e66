package api

import (
	"context"
	"net/http"

	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/risk"
)

type clientsQuery struct {
	Offset int        `query:"offset" minimum:"0" maximum:"10000"`
	Limit  int        `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Order  risk.Order `query:"order" enum:"score,rate" default:"score"`
	Botnet string     `query:"botnet" maxLength:"100" doc:"The id of a botnet, to list its members only"`
}

func (s *server) addClients() {
	add(s, endpoint{call: "GET /clients", summary: "Rank the clients of the last half hour, with their scores and profiles", roles: readers},
		func(_ context.Context, in *clientsQuery) (*reply[List[risk.Report]], error) {
			reports, total := s.control.Clients(risk.Query{Order: in.Order, Botnet: in.Botnet, Offset: in.Offset, Limit: in.Limit})
			return listed(reports, total, nil)
		})

	add(s, endpoint{call: "GET /botnets", summary: "List the botnets that are being held back, newest first", roles: readers},
		func(_ context.Context, in *Paging) (*reply[List[botnet.Botnet]], error) {
			return paged(s.control.Botnets(), *in, nil)
		})

	add(s, endpoint{call: "DELETE /botnets/{id}", summary: "Let a botnet go, and take its traffic as usual", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.ReleaseBotnet(ctx, caller(ctx), in.ID)
		})
}
