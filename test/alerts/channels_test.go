package alerts_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
)

func TestSecretsAreNeverShownLoggedOrAudited(t *testing.T) {
	s := start(t)
	for _, kind := range allTypes {
		r := s.addChannel(string(kind), kind)
		r.answerWith(func(w http.ResponseWriter, request *http.Request) {
			http.Error(w, "cannot POST "+request.RequestURI+" with "+r.settings.Secret, http.StatusNotFound)
		})
	}
	dead := "http://" + rig.Address(rig.FreePort(t))
	seen := string(s.Do(http.MethodPost, "/alert-channels", rig.Object{"name": "dead", "type": "slack", "url": dead + "/" + token}))
	seen += string(s.Do(http.MethodPatch, "/alert-channels/email", rig.Object{"password": mailPassword + "!"}))
	s.defend("1h")
	s.Advance(channel.GroupWait)
	for _, name := range append([]channel.Type{"dead"}, allTypes...) {
		s.failed(string(name), 1)
		seen += s.test(string(name)).Answer
	}
	for _, body := range []string{`{"url": "` + token + `"}`, `{"url": "` + token + `",}`, `{"uri": "` + token + `"}`, `{"url": ["` + token + `"]}`} {
		problem := s.Refused(http.MethodPatch, "/alert-channels/slack", remote.Raw{ContentType: "application/json", Content: []byte(body)})
		seen += fmt.Sprint(problem, problem.Errors[0].Value)
	}
	audit := s.Do(http.MethodGet, "/audit", nil)
	seen += string(audit) + string(s.Do(http.MethodGet, "/alert-channels", nil)) + s.DaemonLog.String()

	for _, secret := range []string{token, robotSecret, webhookSecret, mailPassword} {
		assert.NotContains(t, seen, secret)
	}
	for _, want := range []string{"connection refused", "HTTP 404 cannot POST", "an alert channel failed", dead} {
		assert.Contains(t, seen, want)
	}
	assert.Regexp(t, `^email at .*; set password$`, gjson.GetBytes(audit, `items.#(action=="channel.change").detail`).Str)
	assert.Len(t, gjson.GetBytes(audit, `items.#(action=="channel.add")#`).Array(), 7)
}

func TestBadSettingsAreRefusedByField(t *testing.T) {
	s := start(t)
	local := "https://" + rig.Address(rig.FreePort(t))
	hook := rig.Object{"name": "ops", "type": "webhook", "url": local}
	mail := rig.Object{"name": "ops", "type": "email", "server": "mail.invalid:25", "from": "a@example.com", "to": []string{"b@example.com"}}
	for want, parts := range map[string][2]rig.Object{
		"name: must be":           {hook, {"name": "a/b"}},
		"type: must be":           {hook, {"type": "pager"}},
		"kinds: each must":        {hook, {"kinds": []string{"Budget 80"}}},
		"kinds: must be a list":   {hook, {"kinds": "defence"}},
		`unknown field "kind"`:    {hook, {"kind": "defence"}},
		"url: is required":        {hook, {"url": ""}},
		"url: is not of the form": {hook, {"url": "ftp://files.invalid"}},
		"url: must start with":    {hook, {"type": "slack", "url": "http://chat.invalid/x"}},
		"url: has no access_":     {hook, {"type": "dingtalk"}},
		"url: has no key":         {hook, {"type": "wecom"}},
		"secret: must be whsec_":  {hook, {"secret": "short"}},
		"secret: does not apply":  {hook, {"type": "slack", "secret": "x"}},
		"ca: holds no":            {hook, {"ca": "x"}},
		"server: must be":         {mail, {"server": "mail.invalid"}},
		"security: must be":       {mail, {"security": "ssl"}},
		"security: none would":    {mail, {"security": "none", "username": "u", "password": "p"}},
		"password: and username":  {mail, {"username": "u"}},
		"from: must be one line":  {mail, {"from": "a@example.com\r\nBcc: c@example.com"}},
		"to: must have":           {mail, {"to": []string{}}},
		`to: "b" is not`:          {mail, {"to": []string{"b"}}},
	} {
		body := maps.Clone(parts[0])
		maps.Copy(body, parts[1])
		problem := s.Refused(http.MethodPost, "/alert-channels", body)
		assert.Equal(t, 422, problem.Status, want)
		assert.Contains(t, problem.Detail, want)
	}
	s.Do(http.MethodPost, "/alert-channels", mail)
	assert.Equal(t, channel.StartTLS, s.channel("ops").Security)
	assert.Equal(t, 409, s.Refused(http.MethodPost, "/alert-channels", hook).Status)
	assert.Contains(t, s.Refused(http.MethodPatch, "/alert-channels/ops", hook).Detail, "type: cannot be changed")
	assert.Equal(t, 404, s.Refused(http.MethodPost, "/alert-channels/other/test", nil).Status)

	schema := gjson.GetBytes(s.Do(http.MethodGet, "/openapi.json", nil), `paths./api/v1/alert-channels.post.requestBody.content.application/json.schema`)
	assert.Equal(t, `[["name","type"],true]`, schema.Get("[required,properties.url.writeOnly]").Raw)
}

func TestAChangeKeepsSecretsButNeverHandsThePasswordToAnotherServer(t *testing.T) {
	s := start(t)
	r, other := s.addChannel("ops", channel.Email), newMailServer(t, channel.StartTLS)
	s.Do(http.MethodPatch, "/alert-channels/ops", rig.Object{"to": []string{"new@example.com"}})
	require.True(t, s.test("ops").Delivered)
	assert.Equal(t, []string{"new@example.com"}, r.messages()[0].header["Envelope-To"])

	for _, body := range []rig.Object{{"server": other.settings.Server}, {"server": other.settings.Server, "password": nil}, {"security": "none"}} {
		assert.Contains(t, s.Refused(http.MethodPatch, "/alert-channels/ops", body).Detail, "password: must be given again")
	}
	s.Do(http.MethodPatch, "/alert-channels/ops", rig.Object{"server": other.settings.Server, "password": mailPassword})
	require.True(t, s.test("ops").Delivered)
	assert.Contains(t, other.messages()[0].text, "This is a test, sent by admin.")
}

func TestMendingAChannelSendsWhatWaitedAndRemovingItLeavesNothing(t *testing.T) {
	s := start(t)
	broken, mended := s.addChannel("ops", channel.Slack), newReceiver(t, channel.Slack, s.Now)
	broken.answerWith(reply(429, "", "Retry-After", "3000"))
	s.defend("1h")
	s.Advance(channel.GroupWait)
	s.failed("ops", 1)
	s.Do(http.MethodPatch, "/alert-channels/ops", rig.Object{"url": mended.settings.URL})
	s.drained("ops")
	assert.Len(t, mended.messages(), 1)

	s.standDown()
	keys := func() []string { return s.Redis.Keys(context.Background(), "*:ops").Val() }
	assert.NotEmpty(t, keys())
	s.Do(http.MethodDelete, "/alert-channels/ops", nil)
	assert.Empty(t, keys())
	assert.Equal(t, 404, s.Refused(http.MethodGet, "/alert-channels/ops", nil).Status)
}

func TestCommandsManageChannelsWithNoSecretOnTheCommandLine(t *testing.T) {
	s := start(t)
	run := func(stdin, line string) (string, error) {
		cmd := exec.Command(rig.Binary(t), strings.Fields("alerts "+line)...)
		cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir(), "TIDEWEIR_URL=" + s.API.URL, "TIDEWEIR_TOKEN=" + s.API.Token}, strings.NewReader(stdin)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	r, mail, ca := newReceiver(t, channel.Webhook, s.Now), newMailServer(t, channel.StartTLS), filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, []byte(mail.settings.CA), 0o600))
	for _, step := range []struct {
		stdin, line, want string
		fails             bool
	}{
		{r.settings.URL + "\n", "channels add ops --type webhook --url-file - --kinds defence,scale_out", `(?m)^whsec_\S{44}$`, false},
		{"", "test ops", "not delivered: HTTP 401 bad signature", true},
		{"", "test ops --json", `"delivered": false`, true},
		{webhookSecret, "channels set ops --secret-file -", `^Saved[^\n]*\n$`, false},
		{"", "test ops", "Delivered: HTTP 204", false},
		{"", "channels", `ops +webhook +http://127.0.0.1:\d+ +defence,scale_out +0 +0 +2027.*HTTP 401`, false},
		{mailPassword, "channels add mail --type email --username tideweir --password-file - --from a@example.com --to b@example.com --ca-file " +
			ca + " --server " + mail.settings.Server, "Saved", false},
		{"", "test mail", "Delivered: 250", false},
		{"", "channels set ops --url " + r.settings.URL, "--url-file", true},
		{"", "channels set ops --url-file " + r.settings.URL, "--url-file: no such file", true},
		{"", "channels set ops --url-file - --secret-file -", "only one flag", true},
		{"", "channels remove ops", "Removed", false},
	} {
		output, err := run(step.stdin, step.line)
		assert.Equal(t, step.fails, err != nil, step.line)
		assert.Regexp(t, step.want, output)
		assert.NotContains(t, output, token)
	}
	assert.Len(t, r.requests(), 3, "a mistaken --url was not called")
}
