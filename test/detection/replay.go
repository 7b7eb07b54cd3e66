package detection

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

// stops says of each action whether it stops an attacker, and so disturbs a user.
var stops = map[string]bool{
	"allow": false, "observe": false, "delay": false,
	"challenge": true, "captcha": true, "throttle": true, "degrade": true, "ban": true,
}

// Folder holds the files that the real command is given, and those that it writes.
type Folder struct {
	t   testing.TB
	dir string
}

// NewFolder starts with the shop's policy.
func NewFolder(t testing.TB, dir string) Folder {
	f := Folder{t, dir}
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, os.WriteFile(f.policy(), []byte(traffic.ShopPolicy), 0o644))
	return f
}

func (f Folder) policy() string { return filepath.Join(f.dir, "policy.yaml") }

func (f Folder) path(scene traffic.Scene, ending string) string {
	return filepath.Join(f.dir, strings.ReplaceAll(scene.Name, "/", "-")+ending)
}

func (f Folder) write(path string, format func(io.Writer, []traffic.Request) error, requests []traffic.Request) {
	file, err := os.Create(path)
	require.NoError(f.t, err)
	require.NoError(f.t, format(file, requests))
	require.NoError(f.t, file.Close())
}

// WriteHistory writes some days before a setting, and returns the log's path.
func (f Folder) WriteHistory(shop *traffic.Shop, setting traffic.Setting, days int) string {
	path := filepath.Join(f.dir, "history-"+setting.Start().Format("1504")+".log")
	f.write(path, traffic.WriteLog, shop.History(setting.Start(), days))
	return path
}

// WriteScene writes a scene's log, labels and promos.
func (f Folder) WriteScene(scene traffic.Scene) {
	f.write(f.path(scene, ".log"), traffic.WriteLog, scene.Requests)
	f.write(f.path(scene, ".labels"), traffic.WriteLabels, scene.Requests)
	require.NoError(f.t, os.WriteFile(f.path(scene, ".promos.json"), []byte(scene.Promos()), 0o644))
}

// Replay returns which requests of a written scene are stopped. history is a log's path, or empty.
func (f Folder) Replay(scene traffic.Scene, history string) []bool {
	args, name := []string{"replay", "--policy", f.policy(), "--promos", f.path(scene, ".promos.json")}, ".cold"
	if history != "" {
		args, name = append(args, "--history", history), ""
	}
	decisions := f.path(scene, name+".decisions.jsonl")
	cmd := exec.Command(rig.Binary(f.t), append(args, "--decisions", decisions, f.path(scene, ".log"))...)
	cmd.Env = []string{"GOMAXPROCS=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(f.t, err, "%s", output)
	require.NoError(f.t, os.WriteFile(f.path(scene, name+".txt"), output, 0o644))

	stopped := f.readDecisions(decisions)
	require.Equal(f.t, len(scene.Requests), len(stopped), "every request has a decision")
	return stopped
}

func (f Folder) readDecisions(path string) (stopped []bool) {
	file, err := os.Open(path)
	require.NoError(f.t, err)
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		decision := lines.Text()
		stop, known := stops[gjson.Get(decision, "action").Str]
		if !known || gjson.Get(decision, "line").Int() != int64(len(stopped)+1) {
			f.t.Fatalf("%s: decision %d is %s", path, len(stopped)+1, decision)
		}
		stopped = append(stopped, stop)
	}
	require.NoError(f.t, lines.Err())
	return stopped
}
