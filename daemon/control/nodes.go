package control

import (
	"context"

	"github.com/tideweir/tideweir/daemon/store"
)

// A node reports each second, and follows the daemon ten times as often. These are seconds.
const silentAfter, behindAfter = 5, 5

// Health sums up a node.
type Health string

const (
	Healthy Health = "healthy"
	Behind  Health = "behind"
	Silent  Health = "silent"
	Off     Health = "off"
)

// NodeHealth is a node's last report, and what follows from it now.
type NodeHealth struct {
	store.Node
	Health  Health `json:"health" enum:"healthy,behind,silent,off"`
	Silence int64  `json:"silence" doc:"Seconds since its last report"`
}

// Nodes returns the nodes that have reported in the last day.
func (c *Control) Nodes(ctx context.Context) ([]NodeHealth, error) {
	nodes, err := c.Store.Nodes(ctx)
	judged := make([]NodeHealth, len(nodes))
	for i, node := range nodes {
		n := NodeHealth{node, Healthy, max(c.Now().Unix()-node.Seen, 0)}
		n.SnapshotAge += n.Silence
		switch {
		case n.Silence > silentAfter:
			n.Health = Silent
		case n.Off:
			n.Health = Off
		case n.Lag > behindAfter:
			n.Health = Behind
		}
		judged[i] = n
	}
	return judged, err
}

// CountHealth counts nodes by their health, with an entry for each there is.
func CountHealth(nodes []NodeHealth) map[Health]int {
	counts := map[Health]int{Healthy: 0, Behind: 0, Silent: 0, Off: 0}
	for _, node := range nodes {
		counts[node.Health]++
	}
	return counts
}
