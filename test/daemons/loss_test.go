package daemons_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/lead"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestAnEmptiedRedisIsRestoredFromTheBackupAndTheJournal(t *testing.T) {
	t.Parallel()
	for name, empty := range map[string]func(*shop){
		"under a running daemon": func(s *shop) { require.NoError(s.t, s.Redis.FlushAll(s.t.Context()).Err()) },
		"while the daemon is stopped": func(s *shop) {
			s.StopDaemon()
			require.NoError(s.t, s.Redis.FlushAll(s.t.Context()).Err())
			require.NoError(s.t, s.StartDaemon())
		},
		"only in the part for keys": func(s *shop) {
			require.NoError(s.t, s.Redis.Del(s.t.Context(), s.Redis.Keys(s.t.Context(), "tw:{llm}:*").Val()...).Err())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t)
			s.fill()
			awaitJournalled(t, s.Settings().DataDir, 3)
			epoch := s.epoch()
			empty(s)
			assert.Equal(t, http.StatusForbidden, s.node.Get(banned, "/").Status)
			s.awaitRestore(epoch)
			s.assertFilled()
			assert.Contains(t, string(s.Do(http.MethodGet, "/alerts?kind=data_restored", nil)), "Redis had lost its data")
		})
	}
}

func TestRoomThatOpenCallsHeldIsFreeAfterARestore(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.fill()
	stream, err := s.node.Client.Do(s.chatRequest(liveSecret, standin.Script{Events: 2, StallAfter: 1, Gate: "never"}, "true"))
	require.NoError(t, err)
	defer stream.Body.Close()
	require.Equal(t, http.StatusOK, stream.StatusCode)
	used := func() int64 {
		windows, _, err := s.Daemon.Control().Store.Standing(t.Context(), s.liveKey(), s.Daemon.Control().Rules().Policy, s.Now())
		require.NoError(t, err)
		return windows[0].Tokens
	}
	require.Greater(t, used(), int64(850))
	s.Do(http.MethodPost, "/backups", nil)
	epoch := s.epoch()
	require.NoError(t, s.Redis.FlushAll(t.Context()).Err())
	s.awaitRestore(epoch)
	assert.EqualValues(t, 750, used())
}

func TestChangesThatRedisLosesInACrashAreMadeAgain(t *testing.T) {
	t.Parallel()
	s, earlier := open(t), filepath.Join(t.TempDir(), "redis")
	s.DaemonLog.Expect(`pausing|reading a feed failed|a job failed|an API call failed.*connection refused`)
	s.fill()
	live := s.liveKey()
	s.RedisProcess.Stop()
	require.NoError(t, os.CopyFS(earlier, os.DirFS(s.RedisServer.Dir)))
	s.StartRedis()
	rig.Eventually(t, "the key is revoked", func() bool { _, err := s.API.Do(t.Context(), http.MethodDelete, "/keys/"+live, nil); return err == nil })
	s.Do(http.MethodPost, "/bans", rig.Object{"target": "192.0.2.1"})

	epoch := s.epoch()
	s.RedisProcess.Stop()
	s.RedisServer.Dir = earlier
	s.StartRedis()
	s.awaitRestore(epoch)
	s.awaitBan("192.0.2.1")
	rig.Eventually(t, "the key is refused", func() bool { return s.chat(liveSecret, 1, 1) == http.StatusUnauthorized })
	assert.EqualValues(t, 3, s.spent().Requests)
	assert.Contains(t, string(s.Do(http.MethodGet, "/alerts?kind=data_restored", nil)), "made again from the journal")
}

func TestADaemonWhoseBackupIsOutdatedNeitherRestoresItNorStartsAfresh(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.DaemonLog.Expect(`pausing`)
	second := s.Peer()
	s.StopDaemon()
	rig.Eventually(t, "the second daemon leads", func() bool { return second.Control() != nil })
	require.NoError(t, s.StartDaemon())
	_, err := s.API.Do(t.Context(), http.MethodPost, "/backups", nil)
	require.NoError(t, err)
	s.fill()
	awaitJournalled(t, second.Settings.DataDir, 3)

	// With no turn for the first daemon in between.
	s.StopDaemon()
	second.Stop()
	epoch := s.epoch()
	require.NoError(t, s.Redis.FlushAll(t.Context()).Err())
	require.ErrorIs(t, s.StartDaemon(), lead.ErrDataLost)
	assert.Empty(t, s.Redis.Keys(t.Context(), "tw:{ctl}:*").Val())
	assert.Equal(t, http.StatusForbidden, s.node.Get(banned, "/").Status)

	s.Peer(func(again *instance.Settings) { again.DataDir = second.Settings.DataDir })
	require.NoError(t, s.StartDaemon())
	s.awaitRestore(epoch)
	s.assertFilled()
}

func TestADaemonWithNoBackupPausesUntilOneIsRestored(t *testing.T) {
	t.Parallel()
	s, file := open(t), filepath.Join(t.TempDir(), "offsite.backup")
	s.DaemonLog.Expect(`pausing`)
	s.fill()
	s.run("backup", file)
	for _, name := range []string{"*.backup", "*.journal"} {
		paths, _ := filepath.Glob(filepath.Join(s.backups(), name))
		for _, path := range paths {
			require.NoError(t, os.Remove(path))
		}
	}
	require.NoError(t, s.Redis.FlushAll(t.Context()).Err())
	rig.Eventually(t, "the API says what to do", func() bool {
		output, _ := command(t, s.Settings().DataDir, "policy")
		return strings.Contains(output, "tideweir restore FILE")
	})
	assert.Equal(t, http.StatusForbidden, s.node.Get(banned, "/").Status)
	s.run("restore", file)
	s.assertFilled()
}
