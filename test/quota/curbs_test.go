package quota_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/curb"
	"github.com/tideweir/tideweir/test/rig"
)

func (g *gateway) profiles(id string) []curb.LiveProfile {
	return rig.Call[api.List[curb.LiveProfile]](g.Stack, http.MethodGet, "/keys/"+id+"/profile", nil).Items
}

func (g *gateway) curbs() []curb.Curb {
	return rig.Call[api.List[curb.Curb]](g.Stack, http.MethodGet, "/curbs", nil).Items
}

// withBaselines makes keys that have each been seen to make about two calls a second.
func (g *gateway) withBaselines(count int) (keys []control.Issued) {
	for range count {
		keys = append(keys, g.issue(""))
	}
	// Profiles follow the calls as they come, so a clock that jumps would teach them nothing.
	pace := time.NewTicker(time.Second / 2)
	defer pace.Stop()
	rig.Eventually(g.t, "the keys have baselines", func() bool {
		<-pace.C
		learning := false
		for _, k := range keys {
			g.send(k.Secret, using(100, 20))
			profiles := g.profiles(k.ID)
			learning = learning || len(profiles) == 0 || profiles[0].Learning
		}
		return !learning
	})
	return keys
}

// untilCurbed sends a call again and again, and returns the first 429.
func (g *gateway) untilCurbed(send func() rig.Reply) (reply rig.Reply) {
	g.t.Helper()
	rig.Eventually(g.t, "the key is curbed", func() bool {
		reply = send()
		return reply.Status == http.StatusTooManyRequests
	})
	return reply
}

func TestAKeyThatSpikesIsHeldAloneAndThenReleased(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	keys := g.withBaselines(3)
	spiking, accepted, other := keys[0], keys[1], keys[2]
	shape := g.profiles(other.ID)[1]
	assert.Equal(t, curb.Source{Owner: other.ID, Model: "gpt-4.1", Type: "chat"}, shape.Source)
	assert.Equal(t, []float64{120, 100}, []float64{shape.Tokens.Mean, shape.Prompts.Mean})
	assert.InDelta(t, 2, shape.Baseline, 0.5)

	refusal := g.untilCurbed(func() rig.Reply { return g.send(spiking.Secret, chat{}) })
	assert.Contains(t, refusal.Body, "after a sudden rise in its use")
	assert.NotEmpty(t, refusal.Header.Get("retry-after-ms"))
	require.Len(t, g.curbs(), 1)
	rate, began := g.curbs()[0].Rate, time.Now()
	assert.InDelta(t, 3, rate, 0.8)
	admitted := g.statuses(4, 200, func(int) (string, chat) { return spiking.Secret, chat{} })[http.StatusOK]
	assert.LessOrEqual(t, float64(admitted), 1+rate*time.Since(began).Seconds())
	g.spend(other.Secret, chat{})
	g.spend(spiking.Secret, chat{Model: "another"})
	rig.Eventually(t, "there is an alert", func() bool { return len(g.alerts("key_spike", spiking.ID)) == 1 })
	assert.Contains(t, string(g.Do(http.MethodGet, "/decisions?q="+spiking.ID, nil)), "calls in a second, against a usual")

	g.untilCurbed(func() rig.Reply { return g.send(accepted.Secret, chat{}) })
	g.Do(http.MethodDelete, "/curbs/"+accepted.ID, nil)
	g.spendSoon(accepted.Secret, chat{})
	assert.Equal(t, http.StatusNotFound, g.Refused(http.MethodDelete, "/curbs/"+other.ID, nil).Status)

	g.Advance(20 * time.Second)
	rig.Eventually(t, "the alert ends", func() bool { return len(g.curbs()) == 0 && !g.alerts("key_spike", spiking.ID)[0].Open })
	assert.Empty(t, g.Redis.Keys(t.Context(), llmKeys+"curbs:*").Val())
}

func TestBadRequestsAndSlowCallsAreCurbedAndCurbsLapseWithoutTheDaemon(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	keys := g.withBaselines(3)
	sloppy, slow, other := keys[0], keys[1], keys[2]

	for range 10 {
		g.hold(slow.Secret, "slow", chat{})
	}
	rig.Eventually(t, "the storm is seen", func() bool {
		time.Sleep(200 * time.Millisecond) // any faster, and this key would spike
		assert.Equal(t, http.StatusOK, g.send(other.Secret, chat{}).Status)
		return len(g.curbs()) > 0
	})
	assert.Contains(t, g.untilCurbed(func() rig.Reply { return g.send(slow.Secret, chat{}) }).Body, "a pile-up of slow calls")

	refusal := g.untilCurbed(func() rig.Reply { return g.send(sloppy.Secret, chat{Cap: 1e9}) })
	assert.Contains(t, refusal.Body, "a burst of bad requests. 'max_tokens' must be")
	assert.Equal(t, http.StatusOK, g.send(sloppy.Secret, chat{}).Status, "good calls have room of their own")

	g.StopDaemon()
	g.refuse(slow.Secret, chat{}, http.StatusTooManyRequests, "slow calls")
	g.Advance(31 * time.Second)
	g.Upstream.Release("slow")
	g.spendSoon(slow.Secret, chat{})
}
