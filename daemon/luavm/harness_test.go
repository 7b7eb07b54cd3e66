package luavm_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func runOnLuaJIT(t *testing.T, files sources, specs ...string) (output string, exitCode int) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, withRunner(t, files)))
	luajit := exec.CommandContext(t.Context(), "luajit", append([]string{"spec/run.lua"}, specs...)...)
	luajit.Dir = dir
	printed, err := luajit.CombinedOutput()
	require.NotNil(t, luajit.ProcessState, "start luajit: %v", err)
	return string(printed), luajit.ProcessState.ExitCode()
}

func TestBothVMsGiveTheSameVerdictOnEachAssertion(t *testing.T) {
	for body, failure := range map[string]string{
		`t.equal({1, {a = false}}, {1, {a = false}})`: "",
		`t.truthy(0)`:                          "",
		`t.near(1.04, 1, 0.05)`:                "",
		`t.equal(t.vectors("v"), {n = {1}})`:   "",
		`t.equal({a = {1}}, {a = {2}}, "why")`: `a_spec.lua:2: why: at ["a"][1]: got 1, want 2`,
		`t.equal({extra = false}, {})`:         `a_spec.lua:2: at ["extra"]: got false, want nil`,
		`t.equal({}, {"lost"})`:                `a_spec.lua:2: at [1]: got nil, want "lost"`,
		`t.equal(0.1 + 0.2, 0.25 + 0.05)`:      `a_spec.lua:2: got 0.30000000000000004, want 0.3`,
		`t.truthy(false)`:                      "a_spec.lua:2: got false, want a true value",
		`t.near(1.06, 1, 0.05)`:                "a_spec.lua:2: got 1.06, want 1 within 0.05",
		`t.near(0 / 0, 1, 0.05)`:               "want 1 within 0.05",
		`t.vectors("broken")`:                  "a_spec.lua:2: vectors/broken.json: ",
		`t.vectors("absent")`:                  "vectors/absent.json",
		`error("boom")`:                        "boom",
	} {
		t.Run(body, func(t *testing.T) {
			files := sources{
				"tideweir/init.lua":        "",
				"spec/vectors/v.json":      `{"n": [1]}`,
				"spec/vectors/broken.json": `{`,
				"spec/a_spec.lua": "local t = require('spec.harness')\nt.test('first', function() " + body + " end)\n" +
					passingSpec,
			}
			report, _ := check(t, files, files)
			output, exitCode := runOnLuaJIT(t, files, "spec/a_spec.lua")
			if failure == "" {
				require.True(t, report.OK(), report)
				require.Equal(t, "2 passed, 0 failed\n", output)
				require.Zero(t, exitCode)
				return
			}
			require.Equal(t, []int{1, 1}, []int{report.Passed, report.Failed})
			require.Contains(t, report.String(), failure)
			require.Contains(t, output, failure)
			require.Contains(t, output, "1 passed, 1 failed")
			require.Equal(t, 1, exitCode)
		})
	}
}

func TestEachSpecFileGetsFreshModules(t *testing.T) {
	const spec = `
		local t, module = require("spec.harness"), require("tideweir")
		t.test("is the first user", function() t.equal(module.used, nil); module.used = true end)`
	files := sources{"tideweir/init.lua": "return {}", "spec/a_spec.lua": spec, "spec/b_spec.lua": spec}

	report, _ := check(t, files, files)
	require.Equal(t, 2, report.Passed)
	output, _ := runOnLuaJIT(t, files, "spec/a_spec.lua", "spec/b_spec.lua")
	require.Equal(t, "2 passed, 0 failed\n", output)
}

func TestRunningNoTestFails(t *testing.T) {
	files := sources{"tideweir/init.lua": "", "spec/a_spec.lua": ""}

	_, problems := check(t, files, files)
	require.Equal(t, []string{"spec/a_spec.lua: loading: the file declares no test"}, problems)
	_, exitCode := runOnLuaJIT(t, files, "spec/a_spec.lua")
	require.Equal(t, 1, exitCode)
	_, exitCode = runOnLuaJIT(t, files)
	require.Equal(t, 1, exitCode)
}
