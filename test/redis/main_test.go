// Package redis_test runs the daemon and Nginx on real Redis servers, in each topology.
package redis_test

import (
	"context"
	"net/http"
	"regexp"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestMain(m *testing.M) {
	logging.Disable() // or each attempt to reach a killed server is a line
	rig.Main(m)
}

const policy = `
routes:
  - {name: chat, prefix: /v1/, guards: [llm], limit: {rate: 100000/s, burst: 100000, fixed: true}}
  - {name: site, prefix: /, limit: {rate: 100000/s, burst: 100000, fixed: true}}
models: [{name: gpt-*, price: {input: 1, output: 2}}]
plans: [{name: p, concurrency: 100, tokens: {day: 100000000}}]`

// What the upstream reports for every call.
const inputTokens, outputTokens = 70, 3

// site is an installation with one node.
type site struct {
	*rig.Stack
	t    *testing.T
	node *rig.Node
}

// daemon starts an installation with no node yet.
func (d *deployment) daemon() *site {
	return &site{t: d.t, Stack: rig.Start(d.t, policy, func(s *rig.Stack, settings *instance.Settings) {
		settings.Redis = instance.RedisSettings{URL: d.daemonURL, EdgeURL: d.edgeURL}
		lookAt(d.t, s, d.adminURL)
	})}
}

// lookAt has the rig use another Redis than the one that it started.
func lookAt(t *testing.T, s *rig.Stack, url string) {
	s.Redis.Close()
	s.Redis = parse(t, url).Client()
}

func (d *deployment) site() *site {
	s := d.daemon()
	s.node = s.Nginx(rig.Conf{})
	return s
}

func (s *site) expectOutage() {
	s.node.Log.Expect(`Redis does not answer|no Sentinel answers|Redis holds no Tideweir data|NODATA|closed connection in SSL handshake|(recv|send|connect|SSL_\w+)\(\) failed`)
	s.DaemonLog.Expect("pausing|a job failed|reading a feed failed|an API call failed")
}

func (s *site) issue() control.Issued {
	s.t.Helper()
	return rig.Call[control.Issued](s.Stack, http.MethodPost, "/keys", rig.Object{"name": "someone", "plan": "p"})
}

func (s *site) banOutlaw() {
	s.t.Helper()
	s.Do(http.MethodPost, "/bans", api.NewVerdict{Target: outlaw})
}

// call makes an LLM call, which the upstream counts under the key's id.
func (s *site) call(key control.Issued, script standin.Script) int {
	request := s.node.Request("", http.MethodPost, "/v1/chat/completions",
		`{"model": "gpt-4.1", "max_tokens": 10, "messages": [{"role": "user", "content": "Hi"}]}`)
	request.Header.Set("Authorization", "Bearer "+key.Secret)
	request.Header.Set("Content-Type", "application/json")
	script.Account, script.Input, script.Output = key.ID, inputTokens, outputTokens
	request.Header.Set(script.Header())
	return s.node.Send(request).Status
}

func (s *site) awaitCall(key control.Issued) {
	s.t.Helper()
	rig.Eventually(s.t, "a call passes", func() bool { return s.call(key, standin.Script{}) == http.StatusOK })
}

func (s *site) awaitBan(client string) {
	s.t.Helper()
	rig.Eventually(s.t, client+" is refused", func() bool { return s.node.Get(client, "/").Status == http.StatusForbidden })
}

func (s *site) epoch() string { return s.Redis.HGet(s.t.Context(), controlKey, "epoch").Val() }

// awaitNewEpoch waits until the daemon has put back what Redis lost, and checks something all the while.
func (s *site) awaitNewEpoch(old string, meanwhile func()) {
	s.t.Helper()
	rig.Eventually(s.t, "the data has a new epoch", func() bool {
		meanwhile()
		now := s.epoch()
		return now != "" && now != old
	})
}

// soon repeats an API call until the daemon has found Redis again.
func soon[T any](s *site, method, path string, body any) (reply T) {
	s.t.Helper()
	rig.Eventually(s.t, method+" "+path+" succeeds", func() bool {
		var err error
		reply, err = remote.JSON[T](context.Background(), s.API, method, path, body)
		return err == nil
	})
	return reply
}

func (s *site) ledger(key control.Issued) usage.Totals {
	s.t.Helper()
	return soon[api.KeyUsage](s, http.MethodGet, "/keys/"+key.ID+"/usage", nil).Totals
}

// awaitLedger waits until the ledger holds what the upstream has counted for a key, less at most so many calls, and
// returns how many it lacks. A call whose settlement alone was lost is among them: it is charged by estimate.
func (s *site) awaitLedger(key control.Issued, mayLack int) (lacks int) {
	s.t.Helper()
	served := s.Upstream.Account(key.ID)
	require.Positive(s.t, served.Calls)
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		held, err := s.Redis.Exists(context.Background(), callsKey, "tw:{llm}:leases", "tw:{llm}:slots").Result()
		require.NoError(t, err)
		assert.Zero(t, held, "no call holds a lease or a slot")
		used := s.ledger(key)
		settled := int(used.InputTokens-used.EstimatedInputTokens) / inputTokens
		lacks = served.Calls - settled
		assert.True(t, 0 <= lacks && lacks <= mayLack, "the upstream counted %+v, and the ledger %+v", served, used)
		assert.EqualValues(t, settled*outputTokens, used.OutputTokens-used.EstimatedOutputTokens)
		assert.LessOrEqual(t, int(used.Requests), served.Calls+mayLack)
	}, rigPatience, pollInterval)
	return lacks
}

// works takes a key, a call and a ban through the daemon, Redis and the node.
func (s *site) works(client string) {
	s.t.Helper()
	key := soon[control.Issued](s, http.MethodPost, "/keys", rig.Object{"name": "someone", "plan": "p"})
	s.awaitCall(key)
	s.awaitLedger(key, 0)
	assert.Equal(s.t, http.StatusOK, s.node.Get(client, "/").Status)
	soon[rig.Object](s, http.MethodPost, "/bans", api.NewVerdict{Target: client})
	s.awaitBan(client)
}

// assertNothingDenied checks that the users' lines cover all that the daemon and the node have done.
func (d *deployment) assertNothingDenied() {
	d.t.Helper()
	for _, s := range append(d.running(), d.sentinels...) {
		denied, err := s.Do(d.t.Context(), "acl", "log").Slice()
		require.NoError(d.t, err)
		assert.Empty(d.t, denied)
	}
}

// As Redis 7.0 and Valkey word it.
var deniedInScript = regexp.MustCompile(`script can't access|ACL failure in script`)

func isDenied(err error) bool {
	return redis.IsPermissionError(err) || err != nil && deniedInScript.MatchString(err.Error())
}
