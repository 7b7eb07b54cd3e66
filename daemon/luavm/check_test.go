package luavm_test

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/luavm"
)

const passingSpec = `require("spec.harness").test("passes", function() end)`

// withRunner adds the project's real harness and LuaJIT runner to the files.
func withRunner(t *testing.T, files sources) fs.FS {
	t.Helper()
	for _, name := range []string{"spec/harness.lua", "spec/run.lua"} {
		content, err := os.ReadFile("../../lua/" + name)
		require.NoError(t, err)
		files[name] = string(content)
	}
	return files.fs()
}

func check(t *testing.T, dir, specs sources) (report luavm.Report, problems []string) {
	t.Helper()
	report, err := luavm.Check(dir.fs(), withRunner(t, specs))
	require.NoError(t, err)
	for _, problem := range report.Problems {
		problems = append(problems, problem.Error())
	}
	return report, problems
}

func TestSoundCodePassesAsACheckoutAndAsABundle(t *testing.T) {
	for _, root := range []string{"", "lua/"} {
		report, problems := check(t, sources{
			root + "tideweir/init.lua":         `return function() return ngx.now(), jit.version end`,
			root + "tideweir/edge/clock.lua":   `return ngx.now`,
			root + "tideweir/redis/settle.lua": `return redis.call("GET", KEYS[1], ARGV[1], cjson, cmsgpack)`,
			root + "tideweir/flood.lua":        `return {burst = math.max(1, 5)}`,
			"http.conf":                        `not Lua;`,
		}, sources{
			"spec/flood_spec.lua": `
			local t = require("spec.harness")
			t.test("has a burst", function() t.equal(require("tideweir.flood"), {burst = 5}) end)`,
		})
		require.Empty(t, problems)
		require.True(t, report.OK())
		require.Equal(t, "Lua files: 4, tests passed: 1, problems: 0", report.String())
	}
}

func TestEverySyntaxErrorAndMisusedGlobalIsReportedWithItsLine(t *testing.T) {
	report, problems := check(t, sources{
		"lua/tideweir/init.lua":    "local function f()\n  return function() return typo + typo end\nend\ncount = f",
		"lua/tideweir/a.lua":       "\n\nlocal = 1",
		"lua/tideweir/b.lua":       "if true then\n  print(1)\n",
		"lua/tideweir/c.lua":       "\nbreak",
		"lua/tideweir/edge/d.lua":  "return KEYS",
		"lua/tideweir/edgy.lua":    "return ngx",
		"lua/tideweir/redis/e.lua": "print = nil\nfunction leaked() end",
		"lua/settings.lua":         "return bit",
		"bundles/old/a.lua":        "not looked at",
	}, sources{"spec/a_spec.lua": passingSpec})

	require.False(t, report.OK())
	require.Equal(t, []string{
		`lua/settings.lua:1: reads undeclared global "bit"`,
		`lua/tideweir/a.lua:3: syntax error near "="`,
		`lua/tideweir/b.lua:2: syntax error at the end of the file`,
		`lua/tideweir/c.lua:2: no loop to break`,
		`lua/tideweir/edge/d.lua:1: reads undeclared global "KEYS": only scripts in a redis/ folder may use it`,
		`lua/tideweir/edgy.lua:1: reads undeclared global "ngx": only tideweir/init.lua and tideweir/edge/ may use it`,
		`lua/tideweir/init.lua:2: reads undeclared global "typo"`,
		`lua/tideweir/init.lua:4: assigns to global "count": declare it local`,
		`lua/tideweir/redis/e.lua:1: assigns to global "print": declare it local`,
		`lua/tideweir/redis/e.lua:2: assigns to global "leaked": declare it local`,
	}, problems)
}

func TestSpecsSeeOnlyTheModulesUnderTest(t *testing.T) {
	report, problems := check(t, sources{"tideweir/init.lua": ""}, sources{
		"tideweir/flood.lua":  "return {}",
		"spec/flood_spec.lua": `require("tideweir.flood")` + passingSpec,
	})
	require.Equal(t, 1, report.Failed)
	require.Contains(t, problems[0], "module tideweir.flood not found")
}

func TestAFolderWithoutModulesIsAnError(t *testing.T) {
	_, err := luavm.Check(sources{"other.lua": ""}.fs(), withRunner(t, sources{"spec/a_spec.lua": passingSpec}))
	require.ErrorIs(t, err, luavm.ErrNoModules)
}

func TestHavingNoSpecsIsAnError(t *testing.T) {
	_, err := luavm.Check(sources{"tideweir/init.lua": ""}.fs(), withRunner(t, sources{}))
	require.ErrorContains(t, err, "no spec/*_spec.lua")
}
