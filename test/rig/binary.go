package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// builtDir is removed by Main.
var builtDir string

var build = sync.OnceValues(func() (path string, err error) {
	if builtDir, err = os.MkdirTemp("", "tideweir-test-"); err != nil {
		return "", err
	}
	path = filepath.Join(builtDir, "tideweir")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "github.com/tideweir/tideweir/daemon/cmd/tideweir")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, errors.Join(os.Chmod(builtDir, 0o755), os.Chmod(path, 0o755))
})

// Binary returns the path of the real command, which any user may run. It is built once for each package.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}
