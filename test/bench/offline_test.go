package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

// command runs the binary on one core, and returns its time and the most memory, in MB, that it was seen to hold.
func command(b *testing.B, s *rig.Stack, args ...string) (time.Duration, int) {
	var output strings.Builder
	cmd := exec.Command(rig.Binary(b), args...)
	cmd.Env, cmd.Stderr = []string{"GOMAXPROCS=1", "TIDEWEIR_URL=" + s.API.URL, "TIDEWEIR_TOKEN=" + s.API.Token}, &output
	began, ended, peak := time.Now(), make(chan error), 0
	require.NoError(b, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			require.NoError(b, err, output.String())
			return time.Since(began), peak
		case <-time.After(10 * time.Millisecond):
			peak = max(peak, peakMegabytes(cmd.Process.Pid))
		}
	}
}

func BenchmarkOffline(b *testing.B) {
	s, dir := rig.Start(b, "{}"), b.TempDir()
	policy := filepath.Join(dir, "policy.yaml")
	require.NoError(b, os.WriteFile(policy, []byte("routes: [{name: login, prefix: /login}, {name: api, prefix: /api/}]"), 0o600))
	command(b, s, "apply", policy)

	rows := []string{"Command|Lines|Lines a second|Peak memory"}
	for _, peak := range []float64{10, 100} {
		log, err := os.Create(filepath.Join(dir, "access.log"))
		require.NoError(b, err)
		lines := 0
		for from := rig.Epoch.Add(-24 * time.Hour); from.Before(rig.Epoch); from = from.Add(time.Hour) {
			requests := traffic.Site{Seed: 7, Peak: peak}.Between(from, from.Add(time.Hour))
			require.NoError(b, traffic.WriteLog(log, requests))
			lines += len(requests)
		}
		require.NoError(b, log.Close())
		for _, args := range [][]string{{"learn", log.Name()}, {"replay", "--policy", policy, log.Name()}} {
			took, held := command(b, s, args...)
			rows = append(rows, fmt.Sprintf("%s|%d|%.0f|%d MB", args[0], lines, float64(lines)/took.Seconds(), held))
		}
	}
	printTable("A day of combined-format log, on one core, from start to exit", rows...)
}
