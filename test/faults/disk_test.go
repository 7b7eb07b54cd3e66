package faults_test

import (
	"bytes"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func (s *shop) readState(node *rig.Node, name string) []byte {
	content, _ := os.ReadFile(filepath.Join(node.StateDir(), name))
	return content
}

func (s *shop) writeState(node *rig.Node, name string, content []byte) {
	require.NoError(s.t, os.WriteFile(filepath.Join(node.StateDir(), name), content, 0o644))
}

func (s *shop) linesOnDisk(node *rig.Node, name string) int {
	return bytes.Count(s.readState(node, name), []byte("\n"))
}

// awaitSaved returns the node's copy of the latest snapshot, once it is whole.
func (s *shop) awaitSaved(node *rig.Node) (content []byte) {
	s.t.Helper()
	s.Sync()
	revision := []byte(s.Redis.HGet(s.t.Context(), metaKey, "revision").Val())
	rig.Eventually(s.t, "the snapshot is on disk", func() bool {
		for _, name := range []string{"snapshot.1", "snapshot.2"} {
			if content = s.readState(node, name); bytes.Contains(content, revision) && bytes.HasSuffix(content, []byte(" whole")) {
				return true
			}
		}
		return false
	})
	return content
}

func TestANodeThatStartsWhileRedisIsDownIsProtectedFromItsFirstRequest(t *testing.T) {
	t.Parallel()
	l := twoNodes(t).startLoad()
	spare := l.Nginx(rig.Conf{})
	spare.Log.Expect(redisAway)
	lifted := rig.Call[verdict.Verdict](l.Stack, http.MethodPost, "/bans", rig.Object{"target": "192.0.2.1"})
	l.Do(http.MethodPost, "/bans", rig.Object{"target": "192.0.2.128/25", "duration": "1h"})
	l.Sync()
	l.Do(http.MethodDelete, "/bans/"+lifted.ID, nil)
	l.awaitSaved(spare)

	spare.Stop()
	l.RedisProcess.Stop()
	spare.Start()
	for client, want := range map[string]statuses{mallory: {403: 5}, "192.0.2.200": {403: 5}, "192.0.2.1": {200: 3, 429: 2}} {
		assert.Equal(t, want, spare.Statuses(client, "/tight", 5), client)
	}
	assert.Equal(t, 503, send(spare, chat(spare, l.key, standin.Script{})))
	l.goesOn()

	l.StartRedis()
	rig.Eventually(t, "the node admits calls", func() bool { return send(spare, chat(spare, l.key, standin.Script{})) == 200 })
	l.endExactly()
}

func TestASnapshotOnDiskThatCannotBeUsedGivesWayToTheOneBefore(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	node := s.nodes[0]
	older := s.awaitSaved(node)
	s.Apply(`routes: [{name: all, limit: {rate: 1/h, burst: 1}}]`)
	sound := s.awaitSaved(node)
	s.StopDaemon()
	s.RedisProcess.Stop()
	node.Stop()

	for _, c := range []struct {
		content []byte
		logged  string
		passed  int
	}{
		{sound, "", 1},
		{sound[:len(sound)-len("\n1 00000000 whole")], "", 3},
		{bytes.Replace(sound, []byte(`"burst":1`), []byte(`"burst":9`), 1), "is not used: it is damaged", 3},
		{regexp.MustCompile(`(?m)^1 `).ReplaceAll(sound, []byte("2 ")), "is not used: it has format 2", 3},
	} {
		s.writeState(node, "snapshot.1", older)
		s.writeState(node, "snapshot.2", c.content)
		node.Start()
		assert.Equal(t, c.passed, node.Statuses(visitor, "/tight", 5)[200], c.logged)
		assert.Equal(t, 403, node.Get(mallory, "/").Status)
		if c.logged != "" {
			s.awaitLine(node, "snapshot.2 in the state folder "+c.logged)
		}
		node.Stop()
	}
}

func TestTheBansOnDiskAreWrittenAnewOnceMostHaveEnded(t *testing.T) {
	t.Parallel()
	s := oneNode(t)
	node := s.nodes[0]
	again := slices.Repeat([]verdict.Verdict{verdict.New(verdict.Ban, netip.MustParsePrefix("192.0.2.1/32"), s.Now(), time.Hour)}, 15_000)
	require.NoError(t, s.Daemon.Control().Store.PutVerdicts(t.Context(), again...))
	s.Sync()
	entries := len(regexp.MustCompile(`"m\d+"`).FindAll(s.readState(node, "bans.2"), -1))
	assert.True(t, entries > 0 && entries <= 1+5000, "the copy that was begun after 10,000 changes has %d", entries)

	s.awaitSaved(node)
	node.Stop()
	s.RedisProcess.Stop()
	node.Start()
	assert.Equal(t, []int{403, 403}, []int{node.Get(mallory, "/").Status, node.Get("192.0.2.1", "/").Status})
}
