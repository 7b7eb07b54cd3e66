package api

import (
	"context"

	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/control"
)

type callersQuery struct {
	Paging
	Route string `query:"route" maxLength:"200" doc:"Only the callers of this route"`
}

// CallerQuery names a caller. It is not in the path, because an IPv6 client's name holds a slash.
type CallerQuery struct {
	Caller string `query:"caller" required:"true" maxLength:"200" doc:"An address, or a key's id or name"`
}

func (s *server) addAgents() {
	add(s, endpoint{call: "GET /agents/routes", summary: "List the agent routes, with their queues and their rates by score", roles: readers},
		func(_ context.Context, in *Paging) (*reply[List[control.AgentRoute]], error) {
			return paged(s.control.AgentRoutes(), *in, nil)
		})
	add(s, endpoint{call: "GET /agents/routes/{id}/history", summary: "Get an agent route's last hour, in steps of 10 seconds", roles: readers},
		func(_ context.Context, in *ByID) (*reply[List[agent.RoutePoint]], error) {
			points, err := s.control.AgentHistory(in.ID)
			return listed(points, len(points), err)
		})
	add(s, endpoint{call: "GET /agents/callers", summary: "List the callers of agent routes, the most often queued first", roles: readers},
		func(ctx context.Context, in *callersQuery) (*reply[List[agent.CallerSummary]], error) {
			page, _ := paged(s.control.AgentCallers(in.Route), in.Paging, nil)
			return page, s.control.NameCallers(ctx, page.Body.Items)
		})
	add(s, endpoint{call: "GET /agents/report", summary: "Get a caller's heat map and advice", roles: readers},
		func(ctx context.Context, in *CallerQuery) (*reply[*agent.CallerReport], error) {
			return with(s.control.AgentReport(ctx, in.Caller))
		})
	add(s, endpoint{call: "GET /agents/report.txt", summary: "Get the same as text, to hand to the caller's owner", roles: readers},
		func(ctx context.Context, in *CallerQuery) (*file, error) {
			report, err := s.control.AgentReport(ctx, in.Caller)
			if err != nil {
				return nil, err
			}
			return &file{ContentType: "text/plain; charset=utf-8", Body: []byte(report.Text())}, nil
		})
	s.addProfiles()
	s.addScale()
}
