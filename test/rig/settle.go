package rig

import (
	"context"

	"github.com/stretchr/testify/require"
)

// Settle waits until the nodes act on all that the daemon has concluded so far.
func (s *Stack) Settle() {
	s.t.Helper()
	require.NoError(s.t, s.Daemon.Control.ActOnFindings(context.Background()))
	s.Sync()
}
