package admin_test

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/test/rig"
)

func readDoc(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../docs/" + name)
	require.NoError(t, err)
	return string(content)
}

func TestTheDocsRulesAndDashboardNameOnlyMetricsThatExist(t *testing.T) {
	t.Parallel()
	metricName := regexp.MustCompile(`tideweir_\w+`)
	described := make(chan *prometheus.Desc, 1000)
	rig.Start(t, `{}`).Daemon.Control().Metrics.Registry.Describe(described)
	close(described)
	labels := map[string]string{}
	for description := range described {
		if name := metricName.FindString(description.String()); name != "" {
			_, labels[name], _ = strings.Cut(description.String(), "variableLabels")
			assert.Contains(t, readDoc(t, "metrics.md"), "`"+name+"`")
		}
	}
	for _, file := range []string{"metrics.md", "monitoring/alert-rules.yaml", "monitoring/grafana-dashboard.json"} {
		selectors := regexp.MustCompile(`(tideweir_\w+?)(?:_bucket)?\b(\{[^}]*\})?`).FindAllStringSubmatch(readDoc(t, file), -1)
		assert.Greater(t, len(selectors), 10, file)
		for _, selector := range selectors {
			assert.Contains(t, labels, selector[1], file)
			for _, label := range regexp.MustCompile(`(\w+)!?=`).FindAllStringSubmatch(selector[2], -1) {
				assert.Contains(t, labels[selector[1]], label[1], "%s in %s", selector[0], file)
			}
		}
	}
	assert.True(t, json.Valid([]byte(readDoc(t, "monitoring/grafana-dashboard.json"))))
}

func TestTheListOfAlertKindsAgreesWithTheDocs(t *testing.T) {
	t.Parallel()
	_, table, _ := strings.Cut(readDoc(t, "alerts.md"), "## Kinds")
	table, _, _ = strings.Cut(table, "\n## ")
	var kinds []string
	for _, kind := range alert.Kinds {
		kinds = append(kinds, kind.Kind)
		assert.Contains(t, table, "`"+kind.Kind+"`")
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)`").FindAllStringSubmatch(table, -1) {
		assert.Contains(t, kinds, row[1])
	}
}

func TestMetricsCoverNodesAndOutliveRedis(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{periods: [], routes: [{name: shop, prefix: /shop, limit: {rate: 7/s}}]}`)
	node := s.Nginx(rig.Conf{})
	assert.EqualValues(t, 144<<20, s.Metric("tideweir_node_dict_capacity_bytes", `dict="tideweir_verdicts"`))
	assert.EqualValues(t, 7, s.Metric("tideweir_client_limit_per_second", `route="shop"`))
	s.Apply(`{}`)
	assert.Zero(t, s.Metric("tideweir_client_limit_per_second", `route="shop"`), "a route's gauges go with it")

	for _, path := range []string{"/api/v1/keys/made-up-1", "/api/v1/keys/made-up-2", "/api/v1/made-up", "/made-up"} {
		send(t, http.MethodGet, s.API.URL+path, "")
	}
	assert.EqualValues(t, 2, s.Metric("tideweir_api_requests_total", `path="/keys/:id"`, `status="401"`))
	assert.NotContains(t, send(t, http.MethodGet, s.API.URL+"/metrics", "").Body, "made-up")

	node.Stop()
	s.DaemonLog.Expect(`level=ERROR`)
	assert.EqualValues(t, 1, s.Metric("tideweir_ready"))
	s.RedisProcess.Signal(syscall.SIGKILL)
	rig.Eventually(t, "the daemon says that it is paused", func() bool { return s.Metric("tideweir_ready") == 0 })
	assert.EqualValues(t, 2, s.Metric("tideweir_policy_version"))
}
