package redis_test

import (
	"bytes"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestSlotsMigrateUnderLoad(t *testing.T) {
	t.Parallel()
	for name, servers := range map[string]func(*testing.T) kind{"Redis with TLS": redisWithTLS, "Valkey": valkey} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := servers(t).cluster(t)
			s := d.site()
			s.expectOutage()
			l := s.startLoad()

			d.migrate(callsKey, []string{callsKey, "tw:{llm}:fence"}, l.goesOn)
			l.flows()
			d.migrate(controlKey, []string{"tw:{ctl}:snapshot"}, l.goesOn)
			d.migrate("tw:events", nil, func() {
				last := func() string { return s.Redis.XRevRangeN(t.Context(), "tw:events", "+", "-", 1).Val()[0].ID }
				before := last()
				rig.Eventually(t, "the node follows the stream of events to its new server", func() bool { return last() != before })
			})
			l.finish(0)
			s.works("192.0.2.1")
			d.assertNothingDenied()
		})
	}
}

func TestLeasesAreNotReapedWhileTheirKeysAreOnTwoServers(t *testing.T) {
	t.Parallel()
	d := plainRedis(t).cluster(t)
	s := d.site()
	s.expectOutage()
	key := s.issue()
	var open sync.WaitGroup
	open.Go(func() { assert.Equal(t, http.StatusOK, s.call(key, standin.Script{Gate: "open"})) })
	rig.Eventually(t, "the call is running", func() bool { return s.Upstream.Total().InFlight == 1 })
	data, err := store.Open(t.Context(), d.daemonURL)
	require.NoError(t, err)
	defer data.Close()

	d.migrate(callsKey, []string{callsKey}, func() {
		assert.Error(t, data.ReapLeases(t.Context(), s.Now().Add(time.Minute)))
		assert.EqualValues(t, 1, s.Redis.ZCard(t.Context(), "tw:{llm}:leases").Val())
	})
	s.Upstream.Release("open")
	open.Wait()
	s.awaitLedger(key, 0)
}

func TestAnEmptiedShardIsRestored(t *testing.T) {
	t.Parallel()
	d := plainRedis(t).cluster(t)
	s := d.site()
	s.expectOutage()
	revoked, kept := s.issue(), s.issue()
	s.awaitCall(kept)
	s.awaitLedger(kept, 0)
	s.Do(http.MethodPost, "/backups", nil)
	// These are in the journal alone.
	s.Do(http.MethodDelete, "/keys/"+revoked.ID, nil)
	s.banOutlaw()
	s.Sync()

	for i, key := range []string{callsKey, controlKey} {
		epoch := s.epoch()
		d.shardOf(key).primary.must("flushall")
		s.awaitNewEpoch(epoch, func() {
			require.Equal(t, http.StatusForbidden, s.node.Get(outlaw, "/").Status)
			require.NotEqual(t, http.StatusOK, s.call(revoked, standin.Script{}))
		})
		s.awaitLedger(kept, 0)
		s.works([]string{"192.0.2.1", "192.0.2.2"}[i])
	}
	s.node = s.Nginx(rig.Conf{})
	assert.Equal(t, http.StatusForbidden, s.node.Get(outlaw, "/").Status)
	assert.Equal(t, http.StatusUnauthorized, s.call(revoked, standin.Script{}))
	assert.Equal(t, http.StatusOK, s.call(kept, standin.Script{}))
	d.assertNothingDenied()
}

func TestABackupOfAClusterIsRestoredOnOneServer(t *testing.T) {
	t.Parallel()
	d := plainRedis(t).cluster(t)
	s := d.site()
	key := s.issue()
	s.awaitCall(key)
	s.awaitLedger(key, 0)
	s.banOutlaw()
	file := s.Do(http.MethodPost, "/backups", nil)

	other := &site{t: t, Stack: rig.Start(t, "{}", func(_ *rig.Stack, settings *instance.Settings) {
		_, _, err := instance.Restore(t.Context(), settings.DataDir, bytes.NewReader(file))
		require.NoError(t, err)
	})}
	other.node = other.Nginx(rig.Conf{})
	assert.Equal(t, s.ledger(key), other.ledger(key))
	assert.Equal(t, http.StatusOK, other.call(key, standin.Script{}))
	assert.Equal(t, http.StatusForbidden, other.node.Get(outlaw, "/").Status)
}

// A command whose keys are in two slots fails on a Cluster alone.
func TestEveryJobAndListWorksOnACluster(t *testing.T) {
	t.Parallel()
	d := plainRedis(t).cluster(t)
	s := d.site()
	s.Nginx(rig.Conf{})
	s.AwaitFleet()
	l := s.startLoad()
	l.finish(0)
	s.Advance(8 * 24 * time.Hour)
	s.Settle()

	description := rig.Call[struct {
		Paths map[string]map[string]any
	}](s.Stack, http.MethodGet, "/openapi.json", nil)
	require.Greater(t, len(description.Paths), 40)
	for path, methods := range description.Paths {
		if methods["get"] != nil {
			getAnyhow(s, path, l.key.ID)
		}
	}
	assert.Len(t, rig.Call[api.List[rig.Object]](s.Stack, http.MethodGet, "/nodes", nil).Items, 2)
	d.assertNothingDenied()
}

// getAnyhow accepts any answer but a server's error, since not every path's id is a key's.
func getAnyhow(s *site, path, id string) {
	path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimPrefix(path, "/api/v1"), id)
	if path == "/why" {
		path += "?q=" + outlaw
	}
	if _, err := s.API.Do(s.t.Context(), http.MethodGet, path, nil); err != nil {
		problem, refused := errors.AsType[*remote.Problem](err)
		assert.True(s.t, refused && problem.Status < http.StatusInternalServerError, "%s: %v", path, err)
	}
}
