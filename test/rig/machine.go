package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/local"
)

// Address returns the loopback address with a port.
func Address(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// FreePort returns a TCP port that is the test's until it ends. The port is below those that the kernel
// gives to outgoing connections, and holding its UDP twin tells other test processes that it is taken.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 12000 + rand.IntN(20000)
		claim, err := net.ListenPacket("udp", Address(port))
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if _, err := local.CheckFree(Address(port), "", ""); err == nil {
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}

// OpenDir returns a temporary folder that other users, such as Nginx's workers, can enter.
func OpenDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "tideweir-test-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}

// Data returns the path of a file of real traffic, and skips the test if there is none.
func Data(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("TIDEWEIR_TESTDATA")
	if folder == "" {
		t.Skipf("set TIDEWEIR_TESTDATA to a folder that holds %s", name)
	}
	return filepath.Join(folder, name)
}
