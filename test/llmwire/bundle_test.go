package llmwire_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestStreamsOutlastANewBundleAndGoingBackAndEachIsChargedOnce(t *testing.T) {
	t.Parallel()
	var settings *instance.Settings
	stack := rig.Start(t, plans+usualRoutes, func(_ *rig.Stack, s *instance.Settings) { settings = s })
	g := gateway{stack, stack.Nginx(rig.Conf{Server: "location / { " + proxied + " }"})}
	g.node.Resize("tideweir_counters", "3m")
	g.node.Reload()
	g.Do(http.MethodPost, "/bans", api.NewVerdict{Target: "203.0.113.9"})
	g.Sync()

	c := g.caller(t, "roomy")
	var streams []io.Reader
	runs := func(version string) {
		rig.Eventually(t, "the node runs "+version, func() bool {
			return rig.Call[api.List[api.NodeState]](stack, http.MethodGet, "/nodes", nil).Items[0].Version == version
		})
		assert.Equal(t, 403, g.node.Get("203.0.113.9", chatPath).Status)
		for range 3 {
			streams = append(streams, c.open(chatPath, streamChat, standin.Script{Input: 50, Output: 30, Events: 4, StallAfter: 2, Gate: "end"}))
		}
	}
	upgrade := func(version string) {
		g.StopDaemon()
		settings.Version = version
		require.NoError(t, g.StartDaemon())
		g.node.FetchBundle()
		g.node.Reload()
		runs(version)
	}

	runs("test")
	upgrade("second")
	require.NoError(t, bundle.Back(g.node.Bundle))
	g.node.Reload()
	runs("test")
	upgrade("third")
	upgrade("fourth") // which deletes the files that the first streams' workers loaded

	assert.EqualValues(t, 15, get[api.KeyStanding](c, "").Running)
	g.Upstream.Release("end")
	for _, stream := range streams {
		text, err := io.ReadAll(stream)
		require.NoError(t, err)
		assert.Contains(t, string(text), done)
	}
	assert.Equal(t, charge{Input: 15 * 50, Output: 15 * 30}, c.charged(15))
	assert.EqualValues(t, 15, g.Upstream.Account(c.id).Calls)
	assert.Zero(t, get[api.KeyStanding](c, "").Running)
	rig.Eventually(t, "the old workers have gone", func() bool { return len(g.node.Workers()) == 2 })
	sizes, err := os.ReadFile(filepath.Join(g.node.Bundle, "sizes.conf"))
	require.NoError(t, err)
	assert.Contains(t, string(sizes), "tideweir_counters 3m;")
}
