package store

import (
	"cmp"
	"context"
	"slices"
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

	Lag         int64  `json:"lag" doc:"Seconds for which it has failed to take what the daemon published"`
	SnapshotAge int64  `json:"snapshot_age" doc:"Seconds since it took its snapshot; there is a new one only when something changes"`
	Uptime      int64  `json:"uptime" doc:"Seconds from its start to its last report"`
	Workers     int    `json:"workers"`
	Nginx       string `json:"nginx" doc:"Its version"`
	Dicts       []Dict `json:"dicts"`
	LastError   string `json:"last_error,omitempty" doc:"If it was in the past hour"`
}

// Dict is one of a node's areas of shared memory.
type Dict struct {
	Name     string `json:"name"`
	Capacity int64  `json:"capacity" doc:"Bytes"`
	Used     int64  `json:"used" doc:"Bytes, in whole pages, with expired entries that have not yet made room"`
}

// Nodes returns the nodes that have reported, by host.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	var meta struct {
		Revision string `redis:"revision"`
		Verdicts int64  `redis:"verdicts"`
	}
	if err := s.redis.HGetAll(ctx, metaKey).Scan(&meta); err != nil {
		return nil, err
	}
	nodes, err := decodeAll[Node](s.redis.HVals(ctx, nodesKey).Result())
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID)) })
	for i, node := range nodes {
		nodes[i].Dicts = append([]Dict{}, node.Dicts...)
		slices.SortFunc(nodes[i].Dicts, func(a, b Dict) int { return cmp.Compare(a.Name, b.Name) })
		nodes[i].Current = node.Current && node.Revision == meta.Revision && node.Verdicts == meta.Verdicts
	}
	return nodes, err
}

// DropSilentNodes forgets the nodes that have not reported since a time.
func (s *Store) DropSilentNodes(ctx context.Context, since time.Time) error {
	nodes, err := s.Nodes(ctx)
	for _, node := range nodes {
		if err == nil && node.Seen < since.Unix() {
			err = s.DeleteNode(ctx, node.ID)
		}
	}
	return err
}

// DeleteNode forgets a node until it reports again.
func (s *Store) DeleteNode(ctx context.Context, id string) error {
	return s.redis.HDel(ctx, nodesKey, id).Err()
}

// HasEvents reports whether any node has ever sent an event.
func (s *Store) HasEvents(ctx context.Context) (bool, error) {
	found, err := s.redis.Exists(ctx, eventsKey).Result()
	return found > 0, err
}
