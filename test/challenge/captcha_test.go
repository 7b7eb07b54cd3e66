package challenge_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// /gate/ asks everyone for a captcha, whatever their risk, and /gate/banned does so as for a banned client.
const gate = rig.CaptchasLocation + `
location /gate/ { default_type text/html; content_by_lua_block {
  local challenge, state = require("tideweir.edge.challenge"), require("tideweir.edge.state")
  local route, client = require("tideweir.edge.flood").route(), require("tideweir.edge.refusal").client()
  local answer = challenge.visitor.answer(route, client, state.now(), ngx.now() - 1798761600)
  ngx.header["X-Answer"] = answer
  if answer == "captcha" then
    challenge.admit(2)
  elseif select(2, challenge.visitor.pass(client, state.now())) == 2 then
    ngx.print("<link rel=icon href=data:,><main>Welcome</main>")
  elseif not (challenge.visitor.can_solve() and challenge.serve_captcha(route, ngx.var.uri == "/gate/banned" and 299.5 or nil)) then
    ngx.status = 429
    ngx.print("Refused")
  end
} }`

func gated(t *testing.T) (*rig.Stack, *rig.Node) {
	t.Helper()
	s, node := defended(t, rig.Conf{Server: gate})
	s.AddCaptchas()
	return s, node
}

func (v visitor) sending(node *rig.Node, answer string) rig.Reply {
	return v.get(node, rig.Answering("/gate/", answer))
}

func (v visitor) withCaptchaPass(t *testing.T, s *rig.Stack, node *rig.Node) visitor {
	t.Helper()
	reply := v.sending(node, s.SolveCaptcha(v.get(node, "/gate/")))
	require.Equal(t, http.StatusSeeOther, reply.Status)
	v.cookie, _, _ = strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	return v
}

// listen asks for a recording as the page's script does.
func (v visitor) listen(node *rig.Node, proven, language string) rig.Reply {
	request := v.request(node, http.MethodGet, rig.Answering("/gate/", proven+"."+language))
	request.Header.Set("Accept", "*/*")
	request.Header.Set("Sec-Fetch-Dest", "empty")
	return node.Send(request)
}

func TestTheCaptchasPageIsSmallAndGivesNothingAway(t *testing.T) {
	t.Parallel()
	s, node := gated(t)
	v := newcomer()
	page := v.get(node, "/gate/?q=<script>alert(1)</script>")
	assert.Equal(t, 403, page.Status)
	assert.Equal(t, "no-store", page.Header.Get("Cache-Control"))
	assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.Contains(t, page.Body, "<code>"+page.Header.Get("X-Tideweir-Reference")+"</code>")
	assert.Empty(t, page.Header.Get("Set-Cookie")+page.Header.Get("Retry-After"))
	assert.Less(t, len(page.Body), 11_000)
	for _, absent := range []string{s.DigitsIn(page), "alert(1)", "{{", "lifts the ban", "was wrong"} {
		assert.NotContains(t, page.Body, absent)
	}
	assert.Empty(t, s.Redis.Keys(t.Context(), "tw:answer:*").Val())

	banned := v.get(node, "/gate/banned")
	assert.Equal(t, 403, banned.Status)
	assert.Equal(t, "300", banned.Header.Get("Retry-After"))
	assert.Contains(t, banned.Body, "lifts the ban")
}

func TestACaptchaPassIsGoodOnEveryNodeAndOutranksAProofOfWork(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{Server: gate})
	other, v := crowdedNode(t, s, rig.Conf{Server: gate}), newcomer()
	s.AddCaptchas()
	slowTab := v.answer(t, node, "/")
	assert.True(t, rig.IsCaptcha(v.withPass(t, node, "/").get(node, "/gate/")), "a proof of work is no captcha")

	answer := s.SolveCaptcha(v.get(node, "/gate/"))
	reply := v.get(other, rig.Answering("/gate/?a=%2f+b", answer))
	require.Equal(t, http.StatusSeeOther, reply.Status)
	assert.Equal(t, "/gate/?a=%2f+b", reply.Header.Get("Location"))
	assert.Equal(t, 403, v.sending(node, answer).Status, "an answer works once in the fleet")

	v.cookie, _, _ = strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	assert.Equal(t, 200, v.get(node, "/gate/").Status)
	assert.Equal(t, 200, v.get(node, "/").Status, "it counts as a proof of work")
	assert.Equal(t, 403, visitor{"203.0.113.10", v.agent, v.cookie}.get(node, "/gate/").Status)
	late := v.get(node, rig.Answering("/", slowTab))
	assert.Equal(t, http.StatusSeeOther, late.Status)
	assert.Empty(t, late.Header.Get("Set-Cookie"))

	s.Advance(1801 * time.Second)
	assert.Equal(t, 403, v.get(node, "/gate/").Status)
}

func TestACaptchaHasOneTryWhichNeedsItsProofOfWork(t *testing.T) {
	t.Parallel()
	s, node := gated(t)
	v := newcomer()
	page := v.get(node, "/gate/")
	proven, digits := rig.SolveWork(t, page), s.DigitsIn(page)
	wrong := func(who visitor, answer, why string) rig.Reply {
		reply := who.sending(node, answer)
		assert.Equal(t, "wrong", reply.Header.Get("X-Answer"), why)
		assert.Empty(t, reply.Header.Get("Set-Cookie"), why)
		return reply
	}
	wrong(v, proven[:64]+"."+digits, "no proof")
	wrong(v, proven, "no digits")
	wrong(visitor{address: "203.0.113.10", agent: v.agent}, proven+"."+digits, "another address")
	wrong(v, v.answer(t, node, "/")+"."+digits, "the ticket of a proof of work")
	assert.Empty(t, s.Redis.Keys(t.Context(), "tw:answer:*").Val(), "none of those used anything up")

	again := wrong(v, proven+"."+digits[:5], "wrong digits")
	assert.Contains(t, again.Body, "was wrong")
	wrong(v, proven+"."+digits, "a second try")

	late := s.SolveCaptcha(again)
	s.Advance(301 * time.Second)
	wrong(v, late, "too late")
}

func TestARecordingIsSentOnlyForAProvenTicketAndAnswersIt(t *testing.T) {
	t.Parallel()
	s, node := gated(t)
	v := newcomer()
	proven := rig.SolveWork(t, v.get(node, "/gate/"))
	assert.Equal(t, 429, v.listen(node, proven[:64], "en").Status)
	assert.Equal(t, 429, visitor{address: "203.0.113.10", agent: v.agent}.listen(node, proven, "en").Status)

	english, chinese := v.listen(node, proven, "en"), v.listen(node, proven, "zh")
	for _, recording := range []rig.Reply{english, chinese} {
		require.Equal(t, 200, recording.Status)
		assert.Equal(t, "audio/wave", http.DetectContentType([]byte(recording.Body)))
		assert.Equal(t, "no-store", recording.Header.Get("Cache-Control"))
		assert.Empty(t, recording.Header.Get("X-Answer"))
	}
	assert.NotEqual(t, english.Body, chinese.Body)
	assert.Equal(t, 200, v.listen(node, proven, "en").Status)
	assert.Equal(t, 429, v.listen(node, proven, "en").Status, "a ticket has three")
	assert.Equal(t, http.StatusSeeOther, v.sending(node, proven+"."+s.DigitsIn(chinese)).Status)
}

func TestAFlooderGetsFewPagesAndLeavesSomeForItsNeighbours(t *testing.T) {
	t.Parallel()
	_, node := gated(t)
	flooder := newcomer()
	assert.Equal(t, statuses{403: 10, 429: 90}, flooder.statuses(node, "/gate/", 100))
	assert.Equal(t, 403, visitor{address: flooder.address, agent: "Other"}.get(node, "/gate/").Status)

	disguised := statuses{}
	for i := range 200 {
		disguised[visitor{address: flooder.address, agent: fmt.Sprint(i)}.get(node, "/gate/").Status]++
	}
	assert.InDelta(t, 55, disguised[403], 6)
}

func TestCaptchasWorkWithoutTheDaemonAndRedisAndThroughAReload(t *testing.T) {
	t.Parallel()
	s, node := gated(t)
	node.Log.Expect(`Redis does not answer|(recv|send)\(\) failed.*ngx.timer`)
	s.StopDaemon()
	assert.Equal(t, 200, newcomer().withCaptchaPass(t, s, node).get(node, "/gate/").Status)

	s.RedisProcess.Stop()
	node.Reload()
	v := newcomer()
	proven := rig.SolveWork(t, v.get(node, "/gate/"))
	recording := v.listen(node, proven, "en")
	require.Equal(t, 200, recording.Status)
	batch := rig.SharedBatch()
	assert.Equal(t, statuses{303: 1, 403: 2},
		v.statuses(node, rig.Answering("/gate/", proven+"."+batch.Captchas[batch.ID+"en"].Answer), 3))
}
