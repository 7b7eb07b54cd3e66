package rig

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"
)

// Settle waits until the nodes act on all that the daemon has concluded so far.
func (s *Stack) Settle() {
	s.t.Helper()
	require.NoError(s.t, s.Daemon.Control().ActOnFindings(context.Background()))
	s.Sync()
}

// AwaitFleet waits until the nodes have all heard of each other, and so count together.
func (s *Stack) AwaitFleet() {
	s.t.Helper()
	Eventually(s.t, "every node has answered the roll call", func() bool {
		return s.Redis.ZCard(context.Background(), "tw:{rate}:buckets").Val() == int64(len(s.nodes))
	})
	time.Sleep(500 * time.Millisecond) // until each worker's next one
}
