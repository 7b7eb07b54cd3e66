package challenge_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestARightAnswerLeadsBackToTheSameURLOnTheSameSite(t *testing.T) {
	t.Parallel()
	_, node := defended(t, rig.Conf{})
	v := newcomer()
	for _, target := range []string{"/a%20b?x=1&y=%2f+z&next=javascript:alert(1)", "//other.example/x", `/\other.example`} {
		request := v.request(node, http.MethodGet, "/")
		request.URL.Opaque = "//" + request.Host + rig.Answering(target, v.answer(t, node, "/"))
		request.Header.Set("X-Original-URI", "https://other.example/")
		reply := node.Send(request)
		require.Equal(t, http.StatusSeeOther, reply.Status, target)
		assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
		assert.Regexp(t, `^tideweir_pass=\w{64}; Path=/; Max-Age=1800; HttpOnly; SameSite=Lax$`, reply.Header.Get("Set-Cookie"))

		location := reply.Header.Get("Location")
		assert.Equal(t, target, strings.TrimPrefix(location, "/."))
		resolved, err := url.Parse(strings.ReplaceAll(location, `\`, "/"))
		require.NoError(t, err)
		assert.Empty(t, resolved.Host)
	}
}

func TestAWrongAnswerGetsAFreshChallengeAndUsesNothingUp(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	v := newcomer()
	right := v.answer(t, node, "/")
	ticket, forged := right[:64], "f"+right[1:64]
	refused := func(who visitor, target, why string) {
		reply := who.get(node, target)
		assert.Equal(t, 403, reply.Status, why)
		assert.Empty(t, reply.Header.Get("Set-Cookie"), why)
		assert.NotEqual(t, ticket, rig.TicketIn(t, reply), why)
	}
	for why, answer := range map[string]string{
		"empty": "", "nonsense": strings.Repeat("%00z", 32), "no proof": ticket, "too few numbers": right[:120],
		"easier work": ticket + rig.Prove(ticket, 8, 1), "one number eight times": ticket + strings.Repeat(right[64:72], 8),
		"a later expiry": forged + right[64:],
	} {
		refused(v, rig.Answering("/?bits=8&count=1", answer), why)
	}
	refused(visitor{address: "203.0.113.10", agent: v.agent}, rig.Answering("/", right), "another address")
	refused(visitor{address: v.address, agent: "Other"}, rig.Answering("/", right), "another browser")
	refused(v, rig.Answering("/login", right), "another route")
	refused(visitor{v.address, v.agent, "tideweir_pass=" + ticket}, "/", "a challenge is no pass")
	assert.Equal(t, http.StatusSeeOther, v.get(node, rig.Answering("/", right)).Status)

	late := v.answer(t, node, "/")
	s.Advance(301 * time.Second)
	refused(v, rig.Answering("/", late), "too late")
}

func TestASolutionWorksOnceInTheWholeFleet(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	other, v := crowdedNode(t, s, rig.Conf{}), newcomer()
	target := rig.Answering("/", v.answer(t, node, "/"))
	assert.Equal(t, statuses{303: 1, 403: 3}, v.statuses(other, target, 4))
	assert.Equal(t, 403, v.get(node, target).Status)
}

func TestChallengesWorkWithoutTheDaemonAndRedis(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	node.Log.Expect(`Redis does not answer|(recv|send)\(\) failed.*ngx.timer`)
	s.StopDaemon()
	assert.Equal(t, 200, newcomer().withPass(t, node, "/").get(node, "/").Status)

	s.RedisProcess.Stop()
	v := newcomer()
	assert.Equal(t, 200, v.withPass(t, node, "/").get(node, "/").Status)
	assert.Equal(t, statuses{303: 1, 403: 2}, v.statuses(node, rig.Answering("/", v.answer(t, node, "/")), 3))
}

func TestAChallengedVisitCostsOneTokenOfTheClientsOwnLimit(t *testing.T) {
	t.Parallel()
	_, node := defended(t, rig.Conf{})
	v := newcomer().withPass(t, node, "/login")
	assert.Equal(t, statuses{200: 1, 429: 2}, v.statuses(node, "/login", 3), "defence halves the burst of 2")
}
