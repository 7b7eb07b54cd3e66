package challenge_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestAPassIsGoodOnEveryNodeForItsHolderAloneUntilItExpires(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	other := crowdedNode(t, s, rig.Conf{})
	v := visitor{address: "2001:db8::1", agent: "Mozilla/5.0"}.withPass(t, node, "/")

	assert.Equal(t, 200, v.get(other, "/").Status)
	assert.Equal(t, 200, v.get(other, "/m/feed").Status)
	assert.Equal(t, 200, node.Send(v.request(node, http.MethodPost, "/order")).Status)
	assert.Equal(t, 200, visitor{"2001:db8::2", v.agent, "a=b; " + v.cookie}.get(node, "/").Status, "the same /64")
	assert.Equal(t, 403, visitor{"2001:db8:1::1", v.agent, v.cookie}.get(node, "/").Status)
	assert.Equal(t, 403, visitor{v.address, "Other", v.cookie}.get(node, "/").Status)
	elsewhere := v.request(node, http.MethodGet, "/")
	elsewhere.Host = "other.example"
	assert.Equal(t, 403, node.Send(elsewhere).Status)

	s.Advance(31 * time.Minute)
	assert.Equal(t, 403, v.get(node, "/").Status)
	form := node.Send(v.request(node, http.MethodPost, "/order"))
	assert.Equal(t, 429, form.Status)
	assert.Contains(t, form.Body, "Your form was not sent")
}

func TestAPassIsItselfLimitedAndLiftsNoBan(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	v := newcomer().withPass(t, node, "/")
	assert.Equal(t, statuses{200: 300}, v.statuses(node, "/", 300))
	assert.Positive(t, v.statuses(node, "/", 200)[403])

	v = newcomer().withPass(t, node, "/")
	s.Do(http.MethodPost, "/bans", rig.Object{"target": v.address})
	s.Sync()
	assert.Contains(t, v.get(node, "/").Body, "blocked")
}

func TestAPassOutlivesARestartAndARotationOfTheKey(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	keys := func() []string {
		stored, err := s.Daemon.Control().Store.ChallengeKeys(t.Context())
		require.NoError(t, err)
		return stored.Accepted()
	}
	first := keys()
	s.Advance(23*time.Hour + 50*time.Minute)
	defend(s)
	v := newcomer().withPass(t, node, "/")
	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	assert.Equal(t, first, keys())

	s.Advance(15 * time.Minute)
	second := keys()
	assert.Equal(t, []string{first[2], first[0]}, second[:2])
	assert.NotContains(t, second, first[1])
	assert.Equal(t, 200, v.get(node, "/").Status)
	assert.Equal(t, 403, newcomer().get(node, "/").Status)
	assert.Equal(t, 200, newcomer().withPass(t, node, "/").get(node, "/").Status)

	shown := s.DaemonLog.String() + node.Log.String()
	for _, path := range []string{"/policy", "/posture", "/thresholds", "/nodes", "/audit"} {
		shown += string(s.Do(http.MethodGet, path, nil))
	}
	for _, key := range append(first, second...) {
		assert.NotContains(t, shown, key)
	}
}
