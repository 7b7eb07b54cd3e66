package redis_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/doctor"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/test/rig"
)

// tryDaemon returns why a daemon does not start, or else stops it.
func tryDaemon(t *testing.T, redis instance.RedisSettings) error {
	daemon, err := instance.Start(t.Context(), instance.Settings{
		Listen: rig.Address(rig.FreePort(t)), DataDir: t.TempDir(), Redis: redis,
		FirstPolicy: []byte("{}"), Now: time.Now, Log: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		daemon.Stop()
	}
	return err
}

// problems returns the doctor's findings that are not ok, as "level check: message".
func problems(t *testing.T, url, edgeURL string) (found []string) {
	for _, f := range doctor.ExamineRedis(t.Context(), url, edgeURL) {
		assert.NotContains(t, f.Message+f.Fix, daemonPassword)
		if f.Level != doctor.OK {
			found = append(found, fmt.Sprintf("%s %s: %s", f.Level, f.Check, f.Message))
		}
	}
	return found
}

func (d *deployment) doctorSays(patterns ...string) {
	d.t.Helper()
	found := problems(d.t, d.daemonURL, d.edgeURL)
	require.Len(d.t, found, len(patterns))
	for i, pattern := range patterns {
		assert.Regexp(d.t, pattern, found[i])
	}
}

var everyTopology = map[string]func(*testing.T) *deployment{
	"standalone":        func(t *testing.T) *deployment { return plainRedis(t).standalone(t) },
	"Sentinel with TLS": func(t *testing.T) *deployment { return redisWithTLS(t).sentinel(t) },
	"Cluster":           func(t *testing.T) *deployment { return plainRedis(t).cluster(t) },
	"Valkey Cluster":    func(t *testing.T) *deployment { return valkey(t).cluster(t) },
}

func TestEachServerIsCheckedByTheDaemonAndTheDoctor(t *testing.T) {
	t.Parallel()
	for name, start := range everyTopology {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(t)
			servers := d.running()
			last := servers[len(servers)-1] // a replica, where there is one
			settings := instance.RedisSettings{URL: d.daemonURL, EdgeURL: d.edgeURL}
			where := ""
			if len(servers) > 1 {
				where = fmt.Sprint(`\S+:`, last.port, ": ")
			}
			d.doctorSays()

			last.must("config", "set", "maxmemory", "1gb", "maxmemory-policy", "volatile-lru")
			assert.ErrorContains(t, tryDaemon(t, settings), fmt.Sprintf("with maxmemory-policy volatile-lru, the Redis at %s would drop", last.address()))
			d.doctorSays("fault eviction: " + where + "with maxmemory-policy volatile-lru")
			last.must("config", "set", "maxmemory", "0")
			d.doctorSays("warning eviction: " + where)
			last.must("config", "set", "maxmemory", "1gb", "maxmemory-policy", "noeviction")
			assert.NoError(t, tryDaemon(t, settings))

			last.must("acl", "setuser", edgeUser, "~tw:{ctl}:*")
			d.doctorSays("warning edge_user: " + where + ".*hset tw:{ctl}:policy-versions")
			last.must("acl", "setuser", edgeUser, "resetkeys")
			d.doctorSays("fault edge_user: " + where + "the nodes' user is denied")
			last.must("acl", "deluser", edgeUser)
			last.must("config", "set", "appendonly", "no")
			d.doctorSays("fault persistence: "+where, "fault edge_user: "+where+".*WRONGPASS")
		})
	}
}

func TestAURLThatDoesNotFitItsServersIsExplained(t *testing.T) {
	t.Parallel()
	k := plainRedis(t)
	watched, cluster := k.sentinel(t), k.cluster(t)
	direct := func(s *server) string { return k.url("", "", adminPassword, s.address()) }
	for want, url := range map[string]string{
		"must begin with redis+cluster://":  direct(cluster.shards[0].primary),
		"must begin with redis+sentinel://": direct(watched.sentinels[0]),
		"the server is a replica":           direct(watched.shards[0].replica),
		"is not a Cluster":                  k.url("+cluster", "", adminPassword, watched.shards[0].primary.address()),
		"watches no primary named other":    strings.Replace(watched.daemonURL, "/main/", "/other/", 1),
		"WRONGPASS":                         strings.Replace(watched.daemonURL, "sentinel_password=", "sentinel_password=wrong", 1),
	} {
		assert.ErrorContains(t, tryDaemon(t, instance.RedisSettings{URL: url}), want)
		found := problems(t, url, url)
		assert.True(t, slices.ContainsFunc(found, func(f string) bool { return strings.HasPrefix(f, "fault redis") && strings.Contains(f, want) }), "%s: %q", want, found)
	}
}

func TestTheDoctorNamesAPrimaryThatNoReplicaCanReplace(t *testing.T) {
	t.Parallel()
	for name, start := range replicated {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(plainRedis(t), t)
			s := d.shardOf(callsKey)
			s.replica.kill()
			rig.Eventually(t, "the primary has noticed", func() bool { return s.primary.replication("connected_slaves") == "0" })
			assert.Contains(t, problems(t, d.daemonURL, d.edgeURL), "warning replicas: "+s.primary.address()+": no replica follows this primary, so none can take over")
		})
	}
}
