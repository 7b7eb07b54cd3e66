package control

import (
	"context"
	"slices"

	"github.com/tideweir/tideweir/daemon/fault"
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
	return withoutReplaced(judged), err
}

// withoutReplaced leaves out a silent node whose host has started another since: Nginx gets a new id at each restart.
func withoutReplaced(nodes []NodeHealth) []NodeHealth {
	lastStart := map[string]int64{}
	for _, n := range nodes {
		lastStart[n.Host] = max(lastStart[n.Host], n.Seen-n.Uptime)
	}
	return slices.DeleteFunc(nodes, func(n NodeHealth) bool {
		// A start is known to within a second.
		return n.Health == Silent && lastStart[n.Host] > n.Seen-n.Uptime && lastStart[n.Host] >= n.Seen-1
	})
}

// ForgetNode drops a node that has been taken out of service.
func (c *Control) ForgetNode(ctx context.Context, by, id string) error {
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(nodes, func(n NodeHealth) bool { return n.ID == id })
	if i < 0 {
		return fault.Missing("there is no such node")
	}
	if nodes[i].Health != Silent {
		return fault.Conflict("the node is still reporting; stop its Nginx first")
	}
	// Those that it replaced go too, or they would show again.
	stored, err := c.Store.Nodes(ctx)
	for _, node := range stored {
		replaced := node.Host == nodes[i].Host && !slices.ContainsFunc(nodes, func(n NodeHealth) bool { return n.ID == node.ID })
		if err == nil && (node.ID == id || replaced) {
			err = c.Store.DeleteNode(ctx, node.ID)
		}
	}
	if err != nil {
		return err
	}
	return c.audit(ctx, by, "node.forget", id, nodes[i].Host)
}

// CountHealth counts nodes by their health, with an entry for each there is.
func CountHealth(nodes []NodeHealth) map[Health]int {
	counts := map[Health]int{Healthy: 0, Behind: 0, Silent: 0, Off: 0}
	for _, node := range nodes {
		counts[node.Health]++
	}
	return counts
}
