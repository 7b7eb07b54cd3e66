package local_test

import (
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/test/rig"
)

func TestCheckingAPortLeavesItFreeWhileChildrenAreStarted(t *testing.T) {
	address := rig.Address(rig.FreePort(t))
	var finished atomic.Bool
	var forking sync.WaitGroup
	forking.Go(func() {
		defer finished.Store(true)
		for range 200 {
			assert.NoError(t, exec.Command("true").Run())
		}
	})
	defer forking.Wait()
	for !finished.Load() {
		_, err := local.CheckFree(address, "a test", "a flag")
		require.NoError(t, err)
	}
}
