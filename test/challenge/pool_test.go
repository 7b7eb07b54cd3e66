package challenge_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/challenge"
	"github.com/tideweir/tideweir/test/rig"
)

func TestTheDaemonMakesCaptchasWhenANodeNeedsThem(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{Server: gate})
	v := newcomer()
	s.RunJobs()
	assert.Equal(t, 429, v.get(node, "/gate/").Status, "there is none yet")
	rig.Eventually(t, "the daemon makes some", func() bool {
		s.RunJobs()
		return s.Redis.HExists(t.Context(), rig.CaptchasKey, "batches").Val()
	})
	s.AwaitCaptchas()
	assert.Equal(t, 200, v.withCaptchaPass(t, s, node).get(node, "/gate/").Status)
}

func TestThePoolTurnsOverWithinItsRoomAndOpenPagesOutlastTheirBatch(t *testing.T) {
	t.Parallel()
	s, node := gated(t)
	added := 0
	add := func(batches int) {
		for range batches {
			added++
			batch := challenge.Batch{ID: fmt.Sprintf("%06x", added), Captchas: map[string]challenge.Captcha{}}
			for name, captcha := range rig.SharedBatch().Captchas {
				batch.Captchas[batch.ID+name[6:]] = captcha
			}
			require.NoError(t, s.Daemon.Control().Store.AddCaptchas(t.Context(), batch))
		}
		s.AwaitCaptchas()
	}
	v := newcomer()
	first, second := s.SolveCaptcha(v.get(node, "/gate/")), s.SolveCaptcha(v.get(node, "/gate/"))

	add(challenge.BatchesKept - 1)
	assert.Equal(t, http.StatusSeeOther, v.sending(node, first).Status)
	add(challenge.BatchesKept / 2)
	assert.Equal(t, 403, v.sending(node, second).Status)
	add(challenge.BatchesKept)
	assert.InDelta(t, challenge.BatchesKept*len(rig.SharedBatch().Captchas), s.Redis.HLen(t.Context(), rig.CaptchasKey).Val(), 3)
}
