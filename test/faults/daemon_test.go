package faults_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
)

func TestAKilledDaemonCostsNothingAndBansStillEnd(t *testing.T) {
	t.Parallel()
	const client = "192.0.2.1"
	s := twoNodes(t)
	s.StopDaemon()
	s.SetTime(time.Now())
	daemon := s.Serve()
	s.API = daemon.API
	s.Do(http.MethodPost, "/bans", rig.Object{"target": client, "duration": "2m"})
	s.Sync()
	l := s.startLoad()
	finish := s.hold(s.nodes[0], l.key, "open")

	daemon.Kill()
	l.goesOn()
	assert.Contains(t, finish(), "[DONE]")
	assert.Equal(t, statuses{200: 3, 429: 2}, s.nodes[0].Statuses(visitor, "/tight", 5))
	l.end()
	assert.Equal(t, 403, s.nodes[1].Get(client, "/").Status)
	s.Advance(2 * time.Minute)
	assert.Equal(t, 200, s.nodes[1].Get(client, "/").Status)

	s.API = s.Serve().API
	s.reconcile(l.key)
}
