package store

import (
	"context"
	"time"
)

const nodesKey = "tw:nodes"

// Node is what an Nginx last said about itself.
type Node struct {
	ID       string `json:"id"`
	Host     string `json:"host"`
	Version  string `json:"version"`
	Seen     int64  `json:"seen" doc:"Unix time of the last report"`
	Policy   int    `json:"policy" doc:"The policy version that it enforces"`
	Revision string `json:"revision"`
	Verdicts int64  `json:"verdicts" doc:"Its position in the log of verdicts"`
	Rungs    int64  `json:"rungs" doc:"Its position in the log of rungs"`
	Errors   int64  `json:"errors" doc:"Faults in the edge since Nginx started"`
	Off      bool   `json:"off" doc:"The local switch has turned the flood guard off"`
	Current  bool   `json:"current" doc:"Every worker has the latest snapshot and verdicts"`
}

// Nodes returns the nodes that have reported.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	var meta struct {
		Revision string `redis:"revision"`
		Verdicts int64  `redis:"verdicts"`
	}
	if err := s.redis.HGetAll(ctx, metaKey).Scan(&meta); err != nil {
		return nil, err
	}
	nodes, err := decodeAll[Node](s.redis.HVals(ctx, nodesKey).Result())
	for i, node := range nodes {
		nodes[i].Current = node.Current && node.Revision == meta.Revision && node.Verdicts == meta.Verdicts
	}
	return nodes, err
}

// DropSilentNodes forgets the nodes that have not reported since a time.
func (s *Store) DropSilentNodes(ctx context.Context, since time.Time) error {
	nodes, err := s.Nodes(ctx)
	for _, node := range nodes {
		if err == nil && node.Seen < since.Unix() {
			err = s.redis.HDel(ctx, nodesKey, node.ID).Err()
		}
	}
	return err
}
