package ladder_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

const tight = `
routes:
  - {name: slow, prefix: /slow, limit: {rate: 1/h, burst: 8}}
  - {name: later, prefix: /later, limit: {rate: 1/h, burst: 8}}
  - {name: open, prefix: /open}
  - {name: login, prefix: /login, sensitive: true}
  - {name: default, limit: {rate: 1/s, burst: 5}}`

// oneOffence keeps scores out of it, so that only a flood leads to a ban.
const oneOffence = "risk: {weights: {rate: 0}}\n" + tight

func TestProbationFollowsABan(t *testing.T) {
	t.Parallel()
	s, node := start(t, oneOffence)
	v := script(mallory, curl)
	ban := floodUntilBanned(t, s, node, v)
	assert.Equal(t, 5*time.Minute, ban.Expires.Sub(ban.Created))

	s.StopDaemon()
	s.SetTime(ban.Expires.Add(time.Second))
	assert.Equal(t, statuses{200: 4, 429: 1}, v.statuses(node, "/slow", 5))
	s.Advance(5 * time.Minute)
	assert.Equal(t, statuses{200: 8, 429: 1}, v.statuses(node, "/later", 9))
}

func TestACaptchaLiftsAnAutomaticBanButKeepsTheMark(t *testing.T) {
	t.Parallel()
	s, node := start(t, oneOffence)
	other := s.Nginx(rig.Conf{Server: site})
	s.AddCaptchas()
	floodUntilBanned(t, s, node, script(mallory, curl))

	v := browser(mallory)
	page := v.get(node, "/open")
	assert.Equal(t, 403, page.Status)
	assert.NotEmpty(t, page.Header.Get("Retry-After"))
	assert.Equal(t, 403, v.get(node, rig.Answering("/open", rig.SolveWork(t, page)+".0")).Status, "a wrong answer")
	require.Equal(t, 303, v.get(node, rig.Answering("/open", s.SolveCaptcha(v.get(node, "/open")))).Status)
	assert.Equal(t, 200, v.get(node, "/open").Status, "at once on this node")
	rig.Eventually(t, "the ban is gone", func() bool { return len(bans(s)) == 0 })
	s.Settle()
	assert.Equal(t, statuses{200: 4, 429: 1}, v.statuses(other, "/slow", 5), "on probation")

	s.Advance(time.Minute)
	second := floodUntilBanned(t, s, node, v)
	assert.Equal(t, 10*time.Minute, second.Expires.Sub(second.Created))

	s.Do(http.MethodPost, "/bans", rig.Object{"target": mallory})
	s.Sync()
	assert.False(t, rig.IsCaptcha(v.get(node, "/open")), "an admin's ban stands")
}

func TestALongBanClosesTheConnectionUnlessItIsAProxys(t *testing.T) {
	t.Parallel()
	s, node := start(t, "auto_ban: {duration: 5m, max_duration: 10m, close: true}\n"+oneOffence)
	s.AddCaptchas()
	for _, address := range []string{mallory, ""} {
		first := floodUntilBanned(t, s, node, script(address, curl))
		assert.False(t, first.Long)
		s.SetTime(first.Expires.Add(time.Second))
		rig.Eventually(t, "it is banned again", func() bool {
			for range 40 {
				if response, err := node.Client.Do(script(address, curl).request(node, http.MethodGet, "/")); err == nil {
					response.Body.Close()
				}
			}
			return len(bans(s)) > 0
		})
		s.Settle()
		assert.True(t, bans(s)[0].Long)

		if address != "" {
			reply := browser(address).get(node, "/")
			assert.Equal(t, 403, reply.Status)
			assert.False(t, rig.IsCaptcha(reply))
			s.Advance(time.Hour)
		}
	}
	_, err := node.Client.Get(node.URL) //nolint:bodyclose // there is no reply
	assert.ErrorContains(t, err, "EOF")
}

func TestAfterAnUnbanOneMoreFailedLoginIsNoOffence(t *testing.T) {
	t.Parallel()
	s, node := start(t, "auto_ban: {sustain: 1s}\nrisk: {weights: {failed_logins: 100}}\n"+tight)
	v := script(mallory, curl)
	s.StopDaemon()
	v.guess(t, node, 7)
	require.NoError(t, s.StartDaemon())
	rig.Eventually(t, "the guesser is banned", func() bool {
		return v.send(node, http.MethodPost, "/login?status=401").Status == 403
	})
	assert.Contains(t, bans(s)[0].Reason, "failed_logins 100")

	s.Do(http.MethodDelete, "/bans/"+bans(s)[0].ID, nil)
	s.Sync()
	v.guess(t, node, 1)
	awaitRung(t, s, mallory, "allow")
	assert.Empty(t, bans(s))
	assert.Equal(t, statuses{200: 8}, v.statuses(node, "/slow", 8), "nor is there probation")
}
