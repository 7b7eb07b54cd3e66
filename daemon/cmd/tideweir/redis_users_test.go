package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/store/acl"
)

func TestTheManualShowsTheUsersThatTheCommandPrints(t *testing.T) {
	const where = "@host/main?sentinel_user=tideweir-watcher&sentinel_password=hunter2"
	manual, err := os.ReadFile("../../../docs/redis.md")
	require.NoError(t, err)
	unwrapped := strings.ReplaceAll(string(manual), "\n    ", " ")
	for forSentinels, count := range map[bool]int{false: 2, true: 1} {
		lines, err := redisUsers("redis+sentinel://tideweir:hunter2"+where, "redis+sentinel://tideweir-edge:hunter3"+where, forSentinels)
		require.NoError(t, err)
		require.Len(t, lines, count)
		for _, line := range lines {
			assert.NotContains(t, line, "hunter")
			shown := regexp.MustCompile(`#\w{64}`).ReplaceAllString(line, "#HASH")
			assert.True(t, strings.Contains(unwrapped, shown+"\n"), "docs/redis.md lacks: %s", shown)
		}
	}
}

func TestADaemonThatLogsInAsTheDefaultUserKeepsIt(t *testing.T) {
	lines, err := redisUsers("redis://:one@host", "redis://edge:two@host", false)
	require.NoError(t, err)
	assert.Equal(t, []string{acl.EdgeUser("edge", "two")}, lines)
}

func TestUsersThatWouldNotKeepNodesApartAreRefused(t *testing.T) {
	for edgeURL, want := range map[string]string{
		"":                             "set redis_url, and edge_redis_url",
		"redis://:two@host":            "a password of its own",
		"redis://default:two@host":     "a password of its own",
		"redis://daemon:two@host":      "a password of its own",
		"redis://edge:one@host":        "a password of its own",
		"redis://edge@host":            "each user needs a password",
		"redis://two%20words:two@host": "a name of letters",
		"host":                         "edge_redis_url: ",
	} {
		_, err := redisUsers("redis://daemon:one@host", edgeURL, false)
		assert.ErrorContains(t, err, want, edgeURL)
	}
}
