package doctor_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
)

func editBundle(t *testing.T, node *rig.Node, file, pattern, with string) {
	t.Helper()
	path := filepath.Join(node.Bundle, file)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, regexp.MustCompile(pattern).ReplaceAll(content, []byte(with)), 0o600))
	node.Reload()
}

func (p patient) awaitNode(what string, holds func(api.NodeState) bool) {
	p.t.Helper()
	rig.Eventually(p.t, what, func() bool {
		return holds(rig.Call[api.List[api.NodeState]](p.Stack, http.MethodGet, "/nodes", nil).Items[0])
	})
}

func TestANodeThatIsAbsentOffOutdatedOrSilent(t *testing.T) {
	p := admit(t)
	says(t, p.problems("--no-nginx"), "fault nodes: no Nginx has reported", "skipped dicts")

	node := p.Nginx(rig.Conf{})
	require.NoError(t, os.WriteFile(filepath.Join(node.Bundle, "off"), nil, 0o644))
	node.Log.Expect("off")
	editBundle(t, node, bundle.SettingsFile, `version = "test"`, `version = "0.0.1"`)
	p.awaitNode("the node reports both", func(n api.NodeState) bool { return n.Outdated && n.Off })
	says(t, p.problems("--no-nginx"), "warning nodes: .*switched off", "fault nodes: .*version 0.0.1.*tideweir bundle")

	node.Stop()
	p.Advance(time.Minute)
	says(t, p.problems("--no-nginx"),
		`fault nodes: .*silent for 1m.*tideweir nodes forget \w+`, "skipped dicts", "warning clock: the daemon's clock is .* ahead of .*NTP")
}

func TestADictThatIsTooSmallForTheBans(t *testing.T) {
	p := admit(t)
	node := p.Nginx(rig.Conf{})
	node.Log.Expect("tideweir_verdicts is full")
	editBundle(t, node, bundle.SizesFile, `tideweir_verdicts \w+`, "tideweir_verdicts 64k")
	var list strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&list, "2001:db8:%x::/64\n", i)
	}
	p.Do(http.MethodPost, "/ban-imports", remote.Raw{ContentType: "text/plain", Content: []byte(list.String())})
	p.awaitNode("the node reports its error", func(n api.NodeState) bool { return n.LastError != "" })
	says(t, p.problems("--no-nginx"),
		"warning nodes: .*tideweir_verdicts is full", "fault dicts: tideweir_verdicts .*bans are not enforced.*lua_shared_dict tideweir_verdicts 1m")
}

func TestANodeThatCannotTakeTheLatestPolicy(t *testing.T) {
	p := admit(t)
	node := p.Nginx(rig.Conf{})
	node.Log.Expect("tideweir_state")
	// Resizing that dict gives the node a new id, and starts within a second cannot be put in order.
	p.awaitNode("it has run for a while", func(n api.NodeState) bool { return n.Uptime >= 2 })
	editBundle(t, node, bundle.SizesFile, `tideweir_state +\w+`, "tideweir_state 128k")
	policy := "routes:\n"
	for i := range 300 {
		policy += fmt.Sprintf("- {name: r%[1]d, prefix: /%[1]d/}\n", i)
	}
	p.Do(http.MethodPut, "/policy", rig.YAML(policy))
	p.awaitNode("the node is behind", func(n api.NodeState) bool { return n.Health == control.Behind })
	says(t, p.problems("--no-nginx")[:1], "fault nodes: .*to take the latest policy")
}

func TestAProxyThatRealipDoesNotCover(t *testing.T) {
	p := admit(t)
	node := p.Nginx(rig.Conf{Server: "set_real_ip_from 192.0.2.1;" + rig.UsualServer})
	for i := range 100 {
		node.Get(fmt.Sprint("203.0.113.", i), "/")
	}
	rig.Eventually(t, "the alert is raised", func() bool {
		return rig.Call[api.List[api.AlertState]](p.Stack, http.MethodGet, "/alerts?kind=realip_missing", nil).Total > 0
	})
	says(t, p.problems("--no-nginx"), "fault realip: .*set_real_ip_from 127.0.0.1;")
}

func TestARedisThatCanLoseDataIsFoundWithOrWithoutTheDaemon(t *testing.T) {
	p := admit(t)
	p.Nginx(rig.Conf{})
	set := func(name, value string) { require.NoError(t, p.Redis.ConfigSet(t.Context(), name, value).Err()) }

	set("maxmemory-policy", "volatile-lru")
	says(t, p.problems("--no-nginx"), "warning eviction: .*volatile-lru")

	set("maxmemory", "1gb")
	set("appendonly", "no")
	p.StopDaemon()
	says(t, p.problems("--no-nginx"), "fault daemon: .*no daemon answers", "fault persistence: .*appendonly yes", "fault eviction: .*noeviction")

	p.env = append(p.env, "TIDEWEIR_REDIS_URL=redis://:wrong@"+p.RedisServer.Address())
	says(t, p.problems("--no-nginx"), "fault daemon", "fault redis: .*WRONGPASS")
}
