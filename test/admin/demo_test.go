package admin_test

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
)

func TestTheDemoFillsEveryPageAndLeavesNothing(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	assert.Contains(t, sh.fail("tideweir up --demo --site-listen 0.0.0.0:0"), "must be on loopback")
	assert.Contains(t, sh.fail("tideweir up --demo --upstream http://127.0.0.1:1"), "upstream")

	other := rig.Start(t, `{}`)
	daemon := remote.Daemon{URL: "http://" + sh.api, Token: "the-admin-token-of-the-demo"}
	sh.env = append(sh.env, "TIDEWEIR_ADMIN_TOKEN="+daemon.Token, "TIDEWEIR_REDIS_URL="+other.RedisServer.URL())
	up := sh.up("--demo")
	password := regexp.MustCompile(`as demo, with the password (\w+)`).FindStringSubmatch(up.output.String())[1]
	login := browserOf(t, send(t, http.MethodPost, daemon.URL+"/api/v1/session", `{"name": "demo", "password": "`+password+`"}`, "Content-Type", "application/json"))
	assert.True(t, login.Site.Demo)

	for _, path := range strings.Fields(`/anomalies /alerts?kind=budget_80 /promo-runs /reports /policy/versions /nodes /audit /keys /allows
		/clients /profiles /agents/callers /refusals?shadow=true /bans?automatic=true /botnets`) {
		rig.Eventually(t, path+" has items", func() bool {
			list, err := remote.JSON[api.List[json.RawMessage]](context.Background(), daemon, http.MethodGet, path, nil)
			require.NoError(t, err)
			return list.Total > 0
		})
	}
	rig.Eventually(t, "the key with the anomaly is refused", func() bool {
		why, err := daemon.Do(context.Background(), http.MethodGet, "/decisions?q=demo-nightly-batch", nil)
		require.NoError(t, err)
		return strings.Contains(string(why), `"action":"refuse"`)
	})
	overview, err := remote.JSON[api.Overview](context.Background(), daemon, http.MethodGet, "/overview", nil)
	require.NoError(t, err)
	assert.True(t, overview.Trial && overview.Setup.Baseline && overview.Spend.Total.Cost > 0 && len(overview.Promos) > 0, "%+v", overview)
	assert.Equal(t, 1, overview.Anomalies)
	for _, a := range overview.Alerts.Items {
		assert.True(t, slices.ContainsFunc(alert.Kinds, func(k alert.Kind) bool { return k.Kind == a.Kind }), a.Kind)
	}
	assert.NotRegexp(t, `203\.0\.113|192\.0\.2|key_[0-9a-f]{16}|demo-`, send(t, http.MethodGet, daemon.URL+"/metrics", "").Body, "no label names a client, key or model")

	children := descendants(up.pid)
	up.interrupt(t)
	assert.False(t, slices.ContainsFunc(children, running))
	assert.NotRegexp(t, `\[(warn|error|crit|alert|emerg)\]|level=ERROR`, up.output.String())
	assert.Empty(t, sh.run("ls -A"), "no folder is left")
	assert.False(t, get[api.Overview](other, "/overview").Setup.Key, "the Redis in the settings is not touched")
}
