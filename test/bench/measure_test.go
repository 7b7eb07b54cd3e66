// Package bench_test measures Tideweir beside its baselines; scripts/bench runs it. Its one test checks that
// the hot path is compiled.
package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// rounds of CPU time are taken in turn across the set-ups, and the median stands.
const rounds = 7

// cpuTime returns how long a process has run.
func cpuTime(b *testing.B, pid any) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%v/task/*/schedstat", pid))
	require.NotEmpty(b, threads)
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		nanoseconds, _, _ := strings.Cut(string(stat), " ")
		ran, _ := strconv.ParseInt(nanoseconds, 10, 64)
		total += time.Duration(ran)
	}
	return total
}

// peakMegabytes returns the most memory that a process has held, or 0 if it has ended.
func peakMegabytes(pid int) int { return megabytes(pid, "VmHWM") }

// megabytes reads one of the kernel's figures for a process's memory.
func megabytes(pid any, figure string) int {
	kilobytes := 0
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%v/status", pid))
	if _, rest, found := strings.Cut(string(status), figure+":"); found {
		kilobytes, _ = strconv.Atoi(strings.Fields(rest)[0])
	}
	return kilobytes >> 10
}

// microseconds returns the CPU time that a process takes for each unit of some work.
func microseconds(b *testing.B, pid any, units int, work func()) float64 {
	before := cpuTime(b, pid)
	work()
	return float64(cpuTime(b, pid)-before) / 1e3 / float64(units)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

var callgrindTotal = regexp.MustCompile(`(?m)^(?:summary|totals): (\d+)`)

// instructions runs Nginx under callgrind, and returns what it executes, timers included, for each unit of
// some work. The work is done once beforehand, to warm the JIT compiler.
func instructions(b *testing.B, s *rig.Stack, conf rig.Conf, units int, work func(*rig.Node)) float64 {
	out := filepath.Join(b.TempDir(), "callgrind")
	if keep := os.Getenv("TIDEWEIR_PROFILES"); keep != "" {
		out = filepath.Join(keep, fmt.Sprint("callgrind-", time.Now().UnixMilli()))
	}
	conf.Wrapper = []string{"valgrind", "-q", "--tool=callgrind", "--smc-check=all-non-file", "--callgrind-out-file=" + out}
	node := s.Nginx(conf)
	defer node.Stop()
	node.Log.Expect(`^==\d+==`)
	control := func(flag string) {
		output, err := exec.Command("callgrind_control", flag, strconv.Itoa(node.Process.PID())).CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	work(node)
	control("--zero")
	work(node)
	control("--dump")
	profile, err := os.ReadFile(out + ".1")
	require.NoError(b, err)
	total, err := strconv.ParseFloat(string(callgrindTotal.FindSubmatch(profile)[1]), 64)
	require.NoError(b, err)
	return total / float64(units)
}

// printTable prints rows whose cells are separated by |.
func printTable(title string, rows ...string) {
	fmt.Printf("\n%s\n", title)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, "  "+strings.ReplaceAll(row, "|", "\t"))
	}
	w.Flush()
}
