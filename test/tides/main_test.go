// Package tides_test checks limits that move, and the ways to try a policy, through real Nginx and the real command.
package tides_test

import (
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

func TestMain(m *testing.M) { rig.Main(m) }

const day = 24 * time.Hour

// today is midnight before the rig's clock starts.
var today = rig.Epoch.Truncate(day)

type statuses = map[int]int

type output struct {
	stdout, stderr string
	err            error
}

// try runs the command, against a stack's daemon if there is one.
func try(t *testing.T, s *rig.Stack, stdin string, args ...string) output {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(rig.Binary(t), append(args, "--data-dir", t.TempDir())...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = strings.NewReader(stdin), &stdout, &stderr, []string{"TZ=UTC"}
	if s != nil {
		cmd.Env = append(cmd.Env, "TIDEWEIR_URL="+s.API.URL, "TIDEWEIR_TOKEN="+s.API.Token)
	}
	err := cmd.Run()
	return output{stdout.String(), stderr.String(), err}
}

func run(t *testing.T, s *rig.Stack, args ...string) output {
	t.Helper()
	out := try(t, s, "", args...)
	require.NoError(t, out.err, out.stderr)
	return out
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func logText(t *testing.T, requests ...[]traffic.Request) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, traffic.WriteLog(&text, traffic.Merge(requests...)))
	return text.String()
}

func logFile(t *testing.T, requests ...[]traffic.Request) string {
	t.Helper()
	return file(t, logText(t, requests...))
}

func thresholdAt(t *testing.T, s *rig.Stack, route string, at time.Time) api.RouteThreshold {
	t.Helper()
	routes := rig.Call[api.Thresholds](s, http.MethodGet, "/thresholds?at="+url.QueryEscape(at.Format(time.RFC3339Nano)), nil).Routes
	i := slices.IndexFunc(routes, func(r api.RouteThreshold) bool { return r.Name == route })
	require.GreaterOrEqual(t, i, 0, route)
	return routes[i]
}

// play sends requests at their own pace, and returns the status of each.
func play(node *rig.Node, requests []traffic.Request) []int {
	got, began, slots := make([]int, len(requests)), time.Now(), make(chan struct{}, 64)
	var sending sync.WaitGroup
	for i, r := range requests {
		time.Sleep(time.Until(began.Add(r.Time.Sub(requests[0].Time))))
		slots <- struct{}{}
		sending.Go(func() {
			got[i] = node.Get(r.Client.String(), r.Path).Status
			<-slots
		})
	}
	sending.Wait()
	return got
}

func count(got []int) statuses {
	counts := statuses{}
	for _, status := range got {
		counts[status]++
	}
	return counts
}
