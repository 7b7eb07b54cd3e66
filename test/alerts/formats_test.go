package alerts_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/daemon/delivery"
	"github.com/tideweir/tideweir/test/rig"
)

func epoch() time.Time { return rig.Epoch }

func firing(id, message, report string) alert.Notice {
	return alert.Notice{ID: "notice_" + id, State: alert.Firing, Time: rig.Epoch, Alert: alert.Alert{
		ID: id, Kind: "key_anomaly", Subject: id, Message: message, Report: report, Raised: rig.Epoch, Ends: rig.Epoch.Add(time.Hour),
	}}
}

func send(to channel.Settings, notices ...alert.Notice) channel.Attempt {
	if len(notices) == 0 {
		notices = append(notices, firing("key_1", "it jumped", ""))
	}
	return delivery.Send(context.Background(), to, delivery.Message{Notices: notices, Time: rig.Epoch.In(time.FixedZone("CST", 8*3600))})
}

func mustReceive(t *testing.T, kind channel.Type, notices ...alert.Notice) received {
	t.Helper()
	r := newReceiver(t, kind, epoch)
	attempt := send(r.settings, notices...)
	require.True(t, attempt.Delivered, "%s: %s", kind, attempt.Answer)
	require.Len(t, r.messages(), 1, kind)
	return r.messages()[0]
}

func TestPeopleReadTheSameTextOnEveryChannel(t *testing.T) {
	t.Parallel()
	over := firing("key_2", "用量 was high", "not repeated")
	over.State = alert.Resolved
	for _, kind := range forHuman {
		assert.Contains(t, mustReceive(t, kind, over, firing("key_1", "gpt-4.1 jumped", "depth ██░ 4.2\ncap it\n")).text,
			`Tideweir: 1 firing (key_anomaly); 1 resolved (key_anomaly)

FIRING key_anomaly: key_1
2027-03-11 02:00:00 CST
  gpt-4.1 jumped
  | depth ██░ 4.2
  | cap it

RESOLVED key_anomaly: key_2
2027-03-11 02:00:00 CST to 2027-03-11 03:00:00 CST
  用量 was high`, kind)
	}
}

const hostile = "<!channel> <@U1> @all <at user_id=\"all\">x</at> &lt;!here&gt; [pay](https://evil.example/x) www.evil.example evil。example " +
	"ht\u200btp:/\u200b/192.0.2.1/x \u202e\x1b[2J\r\nBcc: spy\r\n.\r\n\nFIRING defence: forged\u2028FIRING defence: forged"

func TestCallersTextStaysText(t *testing.T) {
	t.Parallel()
	for _, kind := range forHuman {
		got := mustReceive(t, kind, firing(hostile, hostile, hostile))
		assert.NotRegexp(t, `[<>@&\x1b\r\x{202e}\x{200b}\x{2028}]|\]\(|://|[.。]example|\.evil|0\.2\.1|(?m:^(FIRING defence|Bcc))`, got.text, kind)
		assert.Contains(t, got.text, "www[.]evil[.]example", "%s is still readable", kind)
		assert.NotRegexp(t, "spy|evil", fmt.Sprint(got.header), kind)
	}
}

func TestAWebhookGetsEverythingWholeAndUnchanged(t *testing.T) {
	t.Parallel()
	n := firing("key_1", hostile, strings.Repeat("long ", 50_000))
	n.Alert.Details = rig.Object{"vector": []float64{0.5, 1}}
	body := gjson.Parse(mustReceive(t, channel.Webhook, n).text)
	assert.Equal(t, `[1,"webhook","notice_key_1","firing","key_anomaly","2027-03-10T19:00:00Z",{"vector":[0.5,1]}]`,
		body.Get("[version,channel,notices.0.id,notices.0.state,notices.0.alert.kind,notices.0.alert.ends,notices.0.alert.details]").Raw)
	assert.Equal(t, hostile, body.Get("notices.0.alert.message").Str)
	assert.Equal(t, n.Alert.Report, body.Get("notices.0.alert.report").Str)
}

func TestTheLargestMessagesFitEachVendorsLimit(t *testing.T) {
	t.Parallel()
	for _, filler := range []string{`"`, "汉", "<", "x\n"} {
		long := strings.Repeat(filler, 10_002/len(filler))
		var notices []alert.Notice
		for i := range channel.GroupSize {
			notices = append(notices, firing(fmt.Sprint(i, long[:300]), long[:900], ""))
		}
		for _, kind := range robots {
			text := mustReceive(t, kind, notices...).text
			assert.Contains(t, text, fmt.Sprintf("And %d more", len(notices)-strings.Count(text, "FIRING")), kind)

			text = mustReceive(t, kind, firing("first", "short", long), firing("second", "short", long)).text
			assert.Regexp(t, `(?s)first.*…\n\nFIRING key_anomaly: second`, text, "on %s, a report is cut and crowds out no alert", kind)
			assert.NotContains(t, text, "\uFFFD", kind)
		}
	}
}

func TestAWrongCredentialFailsWithTheVendorsOwnWords(t *testing.T) {
	t.Parallel()
	wrongToken := func(s *channel.Settings) { s.URL += "x" }
	wrongSecret := func(s *channel.Settings) { s.Secret = strings.Replace(s.Secret, "b", "c", 1) }
	for kind, c := range map[channel.Type]struct {
		spoil  func(*channel.Settings)
		answer string
	}{
		channel.Webhook:  {wrongSecret, "HTTP 401 bad signature"},
		channel.Slack:    {wrongToken, "HTTP 403 invalid_token"},
		channel.DingTalk: {wrongSecret, `HTTP 200 {"errcode":310000,"errmsg":"sign not match"}`},
		channel.Feishu:   {wrongSecret, `HTTP 200 {"code":19021`},
		channel.WeCom:    {wrongToken, `HTTP 200 {"errcode":93000`},
		channel.Email:    {func(s *channel.Settings) { s.Password = "hunter2" }, "no user has the password [secret]"},
	} {
		r := newReceiver(t, kind, epoch)
		c.spoil(&r.settings)
		attempt := send(r.settings)
		assert.False(t, attempt.Delivered || attempt.Unacceptable, kind)
		assert.Contains(t, attempt.Answer, c.answer)
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind         channel.Type
		reply        http.HandlerFunc
		pause        time.Duration
		unacceptable bool
	}{
		{channel.Slack, reply(429, "rate_limited", "Retry-After", "30"), 30 * time.Second, false},
		{channel.Webhook, reply(503, "", "Retry-After", rig.Epoch.Add(time.Minute).Format(http.TimeFormat)), time.Minute, false},
		{channel.DingTalk, errcode(410100, "too fast"), 10 * time.Minute, false},
		{channel.Feishu, reply(200, `{"code":11232}`), time.Minute, false},
		{channel.WeCom, errcode(45009, "api freq out of limit"), time.Minute, false},
		{channel.Slack, reply(400, "invalid_payload"), 0, true},
		{channel.DingTalk, errcode(430102, "unsuitable text"), 0, true},
		{channel.Webhook, reply(413, ""), 0, true},
		{channel.Slack, reply(200, "<html>Please log in</html>"), 0, false},
		{channel.WeCom, reply(200, "<html>Please log in</html>"), 0, false},
		{channel.Feishu, reply(200, `{"errcode":0}`), 0, false},
		{channel.DingTalk, reply(502, `{"errcode":0}`), 0, false},
	} {
		r := newReceiver(t, c.kind, epoch)
		r.answerWith(c.reply)
		attempt := send(r.settings)
		assert.Equal(t, channel.Attempt{Answer: attempt.Answer, Pause: c.pause, Unacceptable: c.unacceptable}, attempt, c.kind)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	r, elsewhere := newReceiver(t, channel.Webhook, epoch), newReceiver(t, channel.Webhook, epoch)
	for _, status := range []int{302, 307} {
		r.answerWith(reply(status, "", "Location", elsewhere.settings.URL))
		attempt := send(r.settings)
		assert.False(t, attempt.Delivered)
		assert.Contains(t, attempt.Answer, "redirects are not followed")
	}
	assert.Empty(t, elsewhere.requests())
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	mail, chat := newReceiver(t, channel.Email, epoch).settings, newReceiver(t, channel.Slack, epoch).settings
	mail.Server, chat.URL = listener.Addr().String(), "http://"+listener.Addr().String()
	for _, to := range []channel.Settings{mail, chat} {
		ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
		began := time.Now()
		attempt := delivery.Send(ctx, to, delivery.Message{Notices: []alert.Notice{firing("key_1", "", "")}})
		cancel()
		assert.Contains(t, attempt.Answer, "did not answer")
		assert.Less(t, time.Since(began), 5*time.Second)
	}
}

func TestHTTPSTrustsOnlyAKnownCertificate(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(reply(200, "ok"))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	to := channel.Settings{Options: channel.Options{Type: channel.Slack}, URL: server.URL}
	assert.Contains(t, send(to).Answer, "certificate")
	_, to.CA = loopbackCertificate()
	assert.True(t, send(to).Delivered)
}

func TestMailIsEncryptedAsAskedOrNotSent(t *testing.T) {
	t.Parallel()
	for _, security := range []channel.Security{channel.StartTLS, channel.ImplicitTLS, channel.Unencrypted} {
		r := newMailServer(t, security)
		assert.Regexp(t, `^250 .*OK`, send(r.settings).Answer, security)
		want := "certificate"
		if r.settings.CA = ""; security == channel.Unencrypted {
			r.settings.Security, want = channel.StartTLS, "does not support STARTTLS"
		}
		assert.Contains(t, send(r.settings).Answer, want)
		require.Len(t, r.messages(), 1, security)

		header := r.messages()[0].header
		assert.Equal(t, []string{"ops@example.com", "li@example.com"}, header["Envelope-To"])
		assert.Equal(t, "text/plain; charset=UTF-8", header.Get("Content-Type"))
		assert.Regexp(t, `^<msg_\w+\.email@example\.com>$`, header.Get("Message-Id"))
	}
}

func TestOneClosedMailboxDoesNotSilenceTheOthers(t *testing.T) {
	t.Parallel()
	r := newMailServer(t, channel.StartTLS)
	for _, to := range [][]string{{"gone@example.com"}, {"ops@example.com", "busy@example.com"}} {
		r.settings.To = to
		assert.False(t, send(r.settings).Delivered, to)
	}
	r.settings.To = []string{"gone@example.com", "ops@example.com"}
	attempt := send(r.settings)
	assert.True(t, attempt.Delivered && attempt.Partial)
	assert.Regexp(t, "gone@example.com.* 550 .*no such mailbox", attempt.Answer)
	require.Len(t, r.messages(), 1)
	assert.Equal(t, []string{"ops@example.com"}, r.messages()[0].header["Envelope-To"])
}
