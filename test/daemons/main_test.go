// Package daemons_test checks that the data outlives daemons and Redis: standbys, backups, the journal and migrations.
package daemons_test

import (
	"cmp"
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/backup"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	shopPolicy = `periods: []
routes:
  - {name: chat, prefix: /v1/, guards: [llm], limit: {rate: 1000/s, burst: 1000, fixed: true}}
  - {name: tight, prefix: /tight, limit: {rate: 1/h, burst: 1, fixed: true}}
plans: [{name: small, tokens: {day: 1000}, budget: {month: 5}}]
models: [{name: gpt-*, price: {input: 1, output: 2}}]
`
	banned, allowed, visitor = "203.0.113.9", "203.0.113.10", "198.51.100.7"
	liveSecret, deadSecret   = "sk-test-the-key-that-is-in-use", "sk-test-the-key-that-is-revoked"
	password                 = "a password for tests"

	dataAway = `Redis holds no Tideweir data|Redis refused the call script|Redis does not answer|recv\(\) failed`
)

// shop is an installation with one node.
type shop struct {
	*rig.Stack
	node *rig.Node
	t    *testing.T
}

func open(t *testing.T) *shop {
	s := rig.Start(t, "{}")
	node := s.Nginx(rig.Conf{})
	node.Log.Expect(dataAway)
	return &shop{s, node, t}
}

func (s *shop) chatRequest(secret string, script standin.Script, stream string) *http.Request {
	request := s.node.Request(visitor, http.MethodPost, "/v1/chat/completions",
		`{"model": "gpt-4.1", "max_tokens": 100, "stream": `+cmp.Or(stream, "false")+`, "messages": [{"role": "user", "content": "Hi"}]}`)
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Header.Set(script.Header())
	return request
}

func (s *shop) chat(secret string, input, output int) int {
	return s.node.Send(s.chatRequest(secret, standin.Script{Input: input, Output: output}, "")).Status
}

func (s *shop) liveKey() string {
	return rig.Call[api.List[struct{ ID string }]](s.Stack, http.MethodGet, "/keys?q=live", nil).Items[0].ID
}

func (s *shop) spent() usage.Totals {
	return rig.Call[usage.Totals](s.Stack, http.MethodGet, "/keys/"+s.liveKey()+"/usage", nil)
}

// fill stores one of everything.
func (s *shop) fill() {
	s.t.Helper()
	s.Apply(shopPolicy)
	s.Do(http.MethodPost, "/keys", rig.Object{"name": "live", "plan": "small", "secret": liveSecret})
	dead := rig.Call[control.Issued](s.Stack, http.MethodPost, "/keys", rig.Object{"name": "dead", "plan": "small", "secret": deadSecret})
	s.Do(http.MethodDelete, "/keys/"+dead.ID, nil)
	s.Do(http.MethodPost, "/bans", rig.Object{"target": banned, "reason": "stuffing"})
	s.Do(http.MethodPost, "/allows", rig.Object{"target": allowed})
	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": rig.Epoch.Add(48 * time.Hour), "end": rig.Epoch.Add(50 * time.Hour), "multiplier": 3})
	s.Do(http.MethodPost, "/users", rig.Object{"name": "ops", "role": "admin", "password": password})
	s.Do(http.MethodPost, "/tokens", rig.Object{"name": "shop", "role": "promos"})
	s.Do(http.MethodPost, "/alert-channels", rig.Object{"name": "hook", "type": "webhook", "url": "http://" + s.UpstreamAddress + "/hook", "kinds": []string{"scale_in"}})
	s.Do(http.MethodPut, "/trial?share=0.01", rig.YAML(strings.Replace(shopPolicy, "1/h", "2/h", 1)))
	s.Do(http.MethodPut, "/posture", rig.Object{"level": "alert", "route": "tight", "duration": "2h"})
	s.Sync()
	for range 3 {
		require.Equal(s.t, http.StatusOK, s.chat(liveSecret, 200, 50))
	}
	rig.Eventually(s.t, "the calls are settled", func() bool { return s.spent().Requests == 3 })
}

// assertFilled checks all that fill stored, as admins and clients see it.
func (s *shop) assertFilled() {
	t := s.t
	t.Helper()
	for path, want := range map[string]string{
		"/policy": shopPolicy, "/policy/versions": `"total":2`, "/bans?q=203.0.113": "stuffing", "/allows": allowed, "/promos/sale": `"multiplier":3`,
		"/users": `"ops"`, "/tokens": `"shop"`, "/alert-channels": `"hook"`, "/trial": `"share":0.01`, "/posture": `"alert"`,
		"/audit?q=stuffing": banned, "/spend?period=2027-03": `"live"`, "/keys/" + s.liveKey() + "/calls": `"total":3`,
	} {
		assert.Contains(t, string(s.Do(http.MethodGet, path, nil)), want, path)
	}
	s.Do(http.MethodPost, "/session", rig.Object{"name": "ops", "password": password})
	assert.Equal(t, usage.Totals{Requests: 3, InputTokens: 600, OutputTokens: 150, Cost: 900_000}, s.spent())

	s.awaitBan(banned)
	s.Sync()
	assert.Equal(t, map[int]int{200: 3}, s.node.Statuses(allowed, "/tight", 3))
	rig.Eventually(t, "the revoked key is refused", func() bool { return s.chat(deadSecret, 1, 1) == http.StatusUnauthorized })
	rig.Eventually(t, "the key works", func() bool { return s.chat(liveSecret, 150, 50) == http.StatusOK })
	rig.Eventually(t, "the call is settled", func() bool { return s.spent().Requests == 4 })
	status := http.StatusServiceUnavailable // as a worker says until it has heard that the data is back
	rig.Eventually(t, "Redis decides", func() bool { status = s.chat(liveSecret, 1, 1); return status != http.StatusServiceUnavailable })
	assert.Equal(t, http.StatusTooManyRequests, status, "950 of the day's 1,000 tokens are spent")
}

// awaitBan is for restored bans, which Sync cannot tell from those that the node had before.
func (s *shop) awaitBan(client string) {
	s.t.Helper()
	rig.Eventually(s.t, client+" is banned", func() bool { return s.node.Get(client, "/").Status == http.StatusForbidden })
}

func (s *shop) backups() string { return filepath.Join(s.Settings().DataDir, "backups") }

func awaitJournalled(t *testing.T, dataDir string, calls int) {
	t.Helper()
	vault, err := backup.Open(filepath.Join(dataDir, "backups"))
	require.NoError(t, err)
	rig.Eventually(t, "the calls are in the journal", func() bool {
		found := 0
		current, err := vault.Current()
		return err == nil && current != nil && current.ReadJournals(func(entry backup.Entry) error {
			for _, command := range entry.Commands {
				if command[0] == "lpush" {
					found++
				}
			}
			return nil
		}) == nil && found >= calls
	})
}

func (s *shop) epoch() string { return s.Redis.HGet(s.t.Context(), "tw:{ctl}:meta", "epoch").Val() }

// awaitRestore waits until the daemon leads data with another epoch.
func (s *shop) awaitRestore(epoch string) {
	s.t.Helper()
	rig.Eventually(s.t, "the data is back", func() bool {
		if now := s.epoch(); now == "" || now == epoch {
			return false
		}
		_, err := s.API.Do(context.Background(), http.MethodGet, "/policy", nil)
		return err == nil
	})
}

// command runs the real program beside the daemon of a data folder.
func command(t *testing.T, dir string, args ...string) (string, error) {
	cmd := exec.Command(rig.Binary(t), append(args, "--data-dir", dir)...)
	cmd.Env = []string{}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (s *shop) run(args ...string) string {
	s.t.Helper()
	output, err := command(s.t, s.Settings().DataDir, args...)
	require.NoError(s.t, err, output)
	return output
}
