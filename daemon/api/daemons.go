package api

import (
	"context"
	"io"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

// Daemon is one of those that share the Redis.
type Daemon struct {
	ID      string `json:"id"`
	Host    string `json:"host"`
	Version string `json:"version"`
	URL     string `json:"url" doc:"Where the other daemons reach it"`
	Leads   bool   `json:"leads"`
}

func (s *server) addDaemons() {
	add(s, endpoint{call: "GET /daemons", summary: "List the daemons that are running", roles: readers},
		func(ctx context.Context, in *struct{ Paging }) (*reply[List[Daemon]], error) {
			leader, err := s.control.Store.Leader(ctx)
			if err != nil {
				return nil, err
			}
			running, err := s.control.Store.Daemons(ctx)
			daemons := make([]Daemon, len(running))
			for i, d := range running {
				daemons[i] = Daemon{d.ID, d.Host, d.Version, d.URL, leader != nil && leader.Process == d.Process}
			}
			return paged(daemons, in.Paging, err)
		})

	add(s, endpoint{call: "POST /backups", summary: "Make a backup and download it"},
		func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
			file, err := s.control.BackUp(ctx, caller(ctx))
			if err != nil {
				return nil, err
			}
			return &huma.StreamResponse{Body: func(out huma.Context) {
				defer file.Close()
				out.SetHeader("Content-Type", "application/octet-stream")
				if info, err := file.Stat(); err == nil {
					out.SetHeader("Content-Length", strconv.FormatInt(info.Size(), 10))
				}
				_, _ = io.Copy(out.BodyWriter(), file) // the caller sees a short body
			}}, nil
		})
}
