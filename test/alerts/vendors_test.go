package alerts_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/daemon/channel"
)

const (
	token         = "t0ken-in-the-url"
	robotSecret   = "SEC-of-the-robot"
	webhookSecret = "whsec_c2lnbmluZy1rZXktb2YtdGhlLXdlYmhvb2s="
)

var (
	robots   = []channel.Type{channel.Slack, channel.DingTalk, channel.Feishu, channel.WeCom}
	forHuman = append([]channel.Type{channel.Email}, robots...)
	allTypes = append([]channel.Type{channel.Webhook}, forHuman...)
)

// received is a message that a stand-in accepted.
type received struct {
	// text is what a person would see, or a webhook's body.
	text   string
	header http.Header
}

// receiver is a stand-in for one channel's far end. It shares no code with the daemon's senders.
type receiver struct {
	// settings reach it.
	settings channel.Settings

	lock     sync.Mutex
	accepted []received
	tries    []http.Header
	override http.HandlerFunc
}

func (r *receiver) accept(message received) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.accepted = append(r.accepted, message)
}

func (r *receiver) messages() []received {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Clone(r.accepted)
}

func (r *receiver) requests() []http.Header {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Clone(r.tries)
}

// answerWith replaces the vendor's behaviour; nil brings it back.
func (r *receiver) answerWith(handler http.HandlerFunc) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.override = handler
}

// reply makes a handler; headers are names and values in turn.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		io.WriteString(w, body) //nolint:errcheck // the sender may have left
	}
}

// A vendor returns the text of a message that it accepts, and its reply.
type vendor func(r *http.Request, body []byte, now time.Time) (string, http.HandlerFunc)

func newReceiver(t *testing.T, kind channel.Type, now func() time.Time) *receiver {
	t.Helper()
	if kind == channel.Email {
		return newMailServer(t, channel.StartTLS)
	}
	far := map[channel.Type]struct {
		path, secret string
		vendor
	}{
		channel.Webhook:  {"/hooks/" + token, webhookSecret, webhook},
		channel.Slack:    {"/services/T0/B0/" + token, "", slack},
		channel.DingTalk: {"/robot/send?access_token=" + token, robotSecret, dingTalk},
		channel.Feishu:   {"/open-apis/bot/v2/hook/" + token, robotSecret, feishu},
		channel.WeCom:    {"/cgi-bin/webhook/send?key=" + token, "", weCom},
	}[kind]
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.lock.Lock()
		r.tries = append(r.tries, request.Header)
		respond := r.override
		r.lock.Unlock()
		media, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
		if request.Method != http.MethodPost || media != "application/json" || !json.Valid(body) || !utf8.Valid(body) {
			t.Errorf("%s was sent %s %s: %s", kind, request.Method, media, body)
		}
		if respond == nil {
			var text string
			if text, respond = far.vendor(request, body, now()); text != "" {
				r.accept(received{text, request.Header})
			}
		}
		respond(w, request)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.settings = channel.Settings{Options: channel.Options{Name: string(kind), Type: kind}, URL: server.URL + far.path, Secret: far.secret}
	return r
}

func webhook(r *http.Request, body []byte, now time.Time) (string, http.HandlerFunc) {
	verifier, _ := standardwebhooks.NewWebhook(webhookSecret)
	seconds, _ := strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64)
	if verifier.VerifyIgnoringTimestamp(body, r.Header) != nil || now.Sub(time.Unix(seconds, 0)).Abs() > 5*time.Minute {
		return "", reply(401, "bad signature")
	}
	return string(body), reply(204, "")
}

func slack(r *http.Request, body []byte, _ time.Time) (string, http.HandlerFunc) {
	if !strings.HasSuffix(r.URL.Path, token) {
		return "", reply(403, "invalid_token")
	}
	text, blocks := gjson.GetBytes(body, "text").Str, gjson.GetBytes(body, "blocks").Array()
	if text == "" {
		return "", reply(400, "no_text")
	}
	for _, block := range blocks {
		content := block.Get("text.text").Str
		length := utf8.RuneCountInString(content)
		if block.Get("type").Str != "section" || block.Get("text.type").Str != "plain_text" || length < 1 || length > 3000 || len(blocks) > 50 {
			return "", reply(400, "invalid_blocks")
		}
		text += "\n\n" + content
	}
	return text, reply(200, "ok")
}

func errcode(code int, message string) http.HandlerFunc {
	return reply(200, fmt.Sprintf(`{"errcode":%d,"errmsg":%q}`, code, message))
}

func validMAC(signature, key, text string) bool {
	given, _ := base64.StdEncoding.DecodeString(signature)
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return bytes.Equal(given, mac.Sum(nil))
}

func dingTalk(r *http.Request, body []byte, now time.Time) (string, http.HandlerFunc) {
	query := r.URL.Query()
	milliseconds, _ := strconv.ParseInt(query.Get("timestamp"), 10, 64)
	switch {
	case query.Get("access_token") != token:
		return "", errcode(400101, "access_token does not exist")
	case now.Sub(time.UnixMilli(milliseconds)).Abs() > time.Hour:
		return "", errcode(310000, "invalid timestamp")
	case !validMAC(query.Get("sign"), robotSecret, query.Get("timestamp")+"\n"+robotSecret):
		return "", errcode(310000, "sign not match")
	case len(body) > 20000:
		return "", errcode(460101, "message too long, exceed 20000 bytes")
	case gjson.GetBytes(body, "msgtype").Str != "text":
		return "", errcode(400105, "unsupported message type")
	}
	return gjson.GetBytes(body, "text.content").Str, errcode(0, "ok")
}

func feishu(_ *http.Request, body []byte, now time.Time) (string, http.HandlerFunc) {
	message := gjson.ParseBytes(body)
	timestamp, post := message.Get("timestamp"), message.Get("content.post.en_us")
	switch {
	case now.Sub(time.Unix(timestamp.Int(), 0)).Abs() > time.Hour || !validMAC(message.Get("sign").Str, timestamp.Str+"\n"+robotSecret, ""):
		return "", reply(200, `{"code":19021,"msg":"sign match fail or timestamp is not within one hour from current time"}`)
	case len(body) > 20000 || message.Get("msg_type").Str != "post" || post.Get("content.0.0.tag").Str != "text":
		return "", reply(200, `{"code":9499,"msg":"Bad Request","data":{}}`)
	}
	return post.Get("title").Str + "\n\n" + post.Get("content.0.0.text").Str, reply(200, `{"code":0,"data":{},"msg":"success"}`)
}

func weCom(r *http.Request, body []byte, _ time.Time) (string, http.HandlerFunc) {
	text := gjson.GetBytes(body, "text.content").Str
	switch {
	case r.URL.Query().Get("key") != token:
		return "", errcode(93000, "invalid webhook url")
	case gjson.GetBytes(body, "msgtype").Str != "text" || len(text) > 2048:
		return "", errcode(40058, "text.content exceed max length 2048")
	}
	return text, errcode(0, "ok")
}
