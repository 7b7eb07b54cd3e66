package redis_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/store/acl"
	"github.com/tideweir/tideweir/test/rig"
)

func TestTheNodesUserCanChangeNothingThatAnAdminHasSet(t *testing.T) {
	t.Parallel()
	for name, servers := range map[string]func(*testing.T) kind{"Redis": plainRedis, "Valkey": valkey} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, ctx := servers(t).standalone(t), t.Context()
			s := d.daemon()
			s.issue()
			s.banOutlaw()
			s.Do(http.MethodPost, "/users", rig.Object{"name": "ops", "role": "admin", "password": "a long enough password"})
			s.Do(http.MethodPost, "/tokens", rig.Object{"name": "ci", "role": "read-only"})
			edge := parse(t, d.edgeURL).Client()
			defer edge.Close()

			// No call has been made, so all that Redis holds is the daemon's. Nodes ask for captchas by writing to them.
			keys := s.Redis.Keys(ctx, "*").Val()
			require.Subset(t, keys, []string{"tw:{ctl}:policy-versions", "tw:{ctl}:snapshot", "tw:{ctl}:users", "tw:{ctl}:tokens", "tw:{llm}:secrets", "tw:{llm}:quotas"})
			for _, key := range keys {
				if key != "tw:{ctl}:captchas" {
					assert.True(t, isDenied(edge.Del(ctx, key).Err()), key)
					assert.True(t, isDenied(edge.HSet(ctx, key, "field", "value").Err()), key)
					assert.True(t, isDenied(edge.Eval(ctx, `return redis.call("DEL", ARGV[1])`, nil, key).Err()), "%s, in a script", key)
				}
			}
			for _, line := range []string{
				"hget tw:{ctl}:users ops", "hscan tw:{ctl}:tokens 0", "hget tw:{ctl}:channels x", "hscan tw:{llm}:secrets 0", "hgetall tw:{llm}:secrets",
				"keys *", "scan 0", "flushall", "config get dir", "acl list", "get another-application",
			} {
				assert.True(t, isDenied(do(t, edge, line)), line)
			}
			assert.NoError(t, do(t, edge, "hget tw:{ctl}:meta epoch"))
		})
	}
}

func TestAPasswordAloneWorksWithAWarningThatNodesShareIt(t *testing.T) {
	t.Parallel()
	d := plainRedis(t).standalone(t)
	d.daemonURL, d.edgeURL = d.adminURL, ""
	s := d.site()
	s.works(outlaw)
	assert.Contains(t, s.DaemonLog.String(), "bundles hold the daemon's own Redis login")
	d.edgeURL = d.daemonURL
	d.doctorSays("warning edge_user: .*whoever has a bundle may run")
}

func do(t *testing.T, client redis.UniversalClient, line string) error {
	var command []any
	for word := range strings.FieldsSeq(line) {
		command = append(command, word)
	}
	return client.Do(t.Context(), command...).Err()
}

func TestTheDaemonsUserHasNoSayOverTheServerOrOtherKeys(t *testing.T) {
	t.Parallel()
	daemon := parse(t, plainRedis(t).standalone(t).daemonURL).Client()
	defer daemon.Close()
	for _, line := range []string{"get another-application", "flushdb", "config get dir", "acl list"} {
		assert.True(t, isDenied(do(t, daemon, line)), line)
	}
}

func TestTransactionsOutliveARestartWithTheDefaultUserOff(t *testing.T) {
	t.Parallel()
	only := plainRedis(t).newServer(t).holdData(acl.NoDefaultUser)
	daemon := parse(t, only.url("", daemonUser, daemonPassword, only.address())).Client()
	defer daemon.Close()
	_, err := daemon.TxPipelined(t.Context(), func(pipe redis.Pipeliner) error {
		pipe.Set(t.Context(), "tw:first", "kept", 0)
		return pipe.Set(t.Context(), "tw:second", "kept", 0).Err()
	})
	require.NoError(t, err)
	require.Error(t, only.Ping(t.Context()).Err(), "the default user cannot log in")

	only.kill()
	only.holdData(acl.NoDefaultUser)
	assert.Equal(t, []any{"kept", "kept"}, daemon.MGet(t.Context(), "tw:first", "tw:second").Val())
}
