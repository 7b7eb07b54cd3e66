package api

import (
	"bytes"
	"context"
	"net/http"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/control"
)

// NodeState is a node, and whether it needs a new bundle.
type NodeState struct {
	control.NodeHealth
	Outdated bool `json:"outdated" doc:"Its bundle is of another version than the daemon"`
}

type bundleQuery struct {
	Path string `query:"path" default:"/etc/nginx/tideweir" maxLength:"1000" doc:"The folder into which it will be unpacked"`
}

func (s *server) addFleet() {
	add(s, endpoint{call: "GET /bundle.tar.gz", summary: "Download the Lua and include files; they hold secrets", roles: []access.Role{access.Node}},
		func(ctx context.Context, in *bundleQuery) (*file, error) {
			var archive bytes.Buffer
			if err := bundle.Write(&archive, in.Path, s.edge); err != nil {
				return nil, err
			}
			err := s.control.NoteBundle(ctx, caller(ctx), in.Path)
			return &file{"application/gzip", `attachment; filename="bundle.tar.gz"`, archive.Bytes()}, err
		})

	add(s, endpoint{call: "GET /nodes", summary: "List the Nginx nodes that have reported in the last day", roles: readers},
		func(ctx context.Context, in *Paging) (*reply[List[NodeState]], error) {
			nodes, err := s.control.Nodes(ctx)
			states := make([]NodeState, len(nodes))
			for i, node := range nodes {
				states[i] = NodeState{node, node.Version != s.edge.Version}
			}
			return paged(states, *in, err)
		})

	add(s, endpoint{call: "DELETE /nodes/{id}", summary: "Forget a silent node that has been taken out of service", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.ForgetNode(ctx, caller(ctx), in.ID)
		})
}
