package api

import (
	"context"
	"net/http"

	"github.com/tideweir/tideweir/daemon/curb"
)

type profilesQuery struct {
	Paging
	Owner string `query:"owner" maxLength:"200" doc:"A key's id, or group: and a group's name, for its profiles by model and type too"`
}

func (s *server) addProfiles() {
	add(s, endpoint{call: "GET /profiles", summary: "List the live profiles of keys and groups, the busiest first", roles: readers},
		func(_ context.Context, in *profilesQuery) (*reply[List[curb.LiveProfile]], error) {
			return paged(s.control.Profiles(in.Owner), in.Paging, nil)
		})
	add(s, endpoint{call: "GET /keys/{id}/profile", summary: "Get a key's live profile: of all its calls, then by model and type", roles: readers},
		func(ctx context.Context, in *ByID) (*reply[List[curb.LiveProfile]], error) {
			profiles := s.control.Profiles(in.ID)
			if profiles == nil {
				if _, err := s.control.Key(ctx, in.ID); err != nil {
					return nil, err
				}
			}
			return listed(profiles, len(profiles), nil)
		})
	add(s, endpoint{call: "GET /curbs", summary: "List the live limits on keys and groups", roles: readers},
		func(_ context.Context, in *Paging) (*reply[List[curb.Curb]], error) {
			return paged(s.control.Curbs(), *in, nil)
		})
	add(s, endpoint{call: "DELETE /curbs/{id}", summary: "Lift the curbs on a key or group, and take its present use as usual", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.LiftCurbs(ctx, caller(ctx), in.ID)
		})
}
