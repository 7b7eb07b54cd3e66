package doctor_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/doctor"
	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// patient is an installation with nothing wrong, until a test breaks it.
type patient struct {
	*rig.Stack
	t   *testing.T
	env []string
}

func admit(t *testing.T) patient {
	t.Helper()
	t.Parallel()
	s := rig.Start(t, "{}")
	s.SetTime(time.Now())
	return patient{s, t, []string{
		"PATH=/usr/bin:/bin", "TIDEWEIR_DATA_DIR=" + t.TempDir(),
		"TIDEWEIR_URL=" + s.API.URL, "TIDEWEIR_TOKEN=" + s.API.Token, "TIDEWEIR_REDIS_URL=" + s.RedisServer.URL(),
		"TIDEWEIR_EDGE_REDIS_URL=" + s.RedisServer.EdgeURL(),
	}}
}

func (p patient) run(args ...string) (output string, passed bool) {
	p.t.Helper()
	cmd := exec.Command(rig.Binary(p.t), append([]string{"doctor"}, args...)...)
	cmd.Env = p.env
	printed, err := cmd.Output()
	assert.NotContains(p.t, string(printed), p.RedisServer.Password)
	assert.NotContains(p.t, string(printed), p.API.Token)
	return string(printed), err == nil
}

// problems returns the findings that are not ok, having checked that the exit status agrees with them.
func (p patient) problems(args ...string) []doctor.Finding {
	p.t.Helper()
	output, passed := p.run(append(args, "--json")...)
	var report struct {
		OK       bool
		Findings []doctor.Finding
	}
	require.NoError(p.t, json.Unmarshal([]byte(output), &report), output)
	faulty := slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool { return f.Level == doctor.Fault })
	require.Equal(p.t, []bool{!faulty, !faulty}, []bool{passed, report.OK}, output)
	return slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return f.Level == doctor.OK })
}

// says matches findings in the form "level check: message; fix".
func says(t *testing.T, findings []doctor.Finding, patterns ...string) {
	t.Helper()
	require.Len(t, findings, len(patterns))
	for i, f := range findings {
		assert.Regexp(t, patterns[i], string(f.Level)+" "+string(f.Check)+": "+f.Message+"; "+f.Fix)
	}
}
