package lua_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/luavm"
	"github.com/tideweir/tideweir/lua"
)

func TestTheModulesPassTheirChecksOnGopherLua(t *testing.T) {
	t.Parallel()
	report, err := luavm.Check(os.DirFS("."), lua.Specs)
	require.NoError(t, err)
	require.True(t, report.OK(), "%s", report)
	t.Log(report)
}

func TestTheSpecsPassOnLuaJIT(t *testing.T) {
	t.Parallel()
	args := []string{"spec/run.lua"}
	for _, pattern := range []string{"spec/*_spec.lua", "spec/edge/*_spec.lua"} {
		specs, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, specs, pattern)
		args = append(args, specs...)
	}
	output, err := exec.Command("luajit", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Logf("%s", output)
}
