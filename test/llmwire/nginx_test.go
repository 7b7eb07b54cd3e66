package llmwire_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

var (
	fiftyAndThirty = standin.Script{Input: 50, Output: 30}
	chargedExactly = charge{Input: 50, Output: 30}
)

func TestTheGuardAndNginxsOwnAccessRulesBothApply(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{Files: map[string]string{"users": "ann:{PLAIN}pw\n"}, Server: `
auth_basic_user_file FOLDER/users;
location /basic/   { auth_basic staff; ` + proxied + ` }
location /any/     { satisfy any; deny all; auth_basic staff; ` + proxied + ` }
location /request/ { auth_request /check; ` + proxied + ` }
location /open/    { satisfy any; allow all; ` + proxied + ` }
location = /check  { internal; if ($http_authorization = "") { return 401; } return 204; }`})

	each(t, g, "roomy", map[string]string{"auth_basic": "/basic", "satisfy any": "/any", "auth_request": "/request"}, func(t *testing.T, c caller, prefix string) {
		request := func(key, password bool) *http.Request {
			request := c.request(http.MethodPost, prefix+chatPath, streamChat, fiftyAndThirty)
			request.Header.Del("Authorization")
			if key {
				request.Header.Set("Api-Key", c.secret)
			}
			if password {
				request.SetBasicAuth("ann", "pw")
			}
			return request
		}
		assert.Equal(t, 401, c.send(request(false, true)).Status, "no key")
		assert.Equal(t, 401, c.send(request(true, false)).Status, "no password")
		assert.Equal(t, charge{Failed: 1}, c.charged(1))
		assert.Zero(t, c.Upstream.Account(c.id).Calls)

		assert.Equal(t, 200, c.send(request(true, true)).Status)
		assert.Equal(t, charge{Input: 50, Output: 30, Failed: 1}, c.charged(2))
	})
	t.Run("allow all does not lift a refusal", func(t *testing.T) {
		c := g.caller(t, "listed")
		assert.Equal(t, 403, c.post("/open"+chatPath, `{"model":"dear",`+hi+`}`, standin.Script{}).Status)
		c.requireNothingSpent()
	})
}

func TestACallIsMeteredOnceAcrossInternalRedirects(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{Files: map[string]string{"sorry": "Sorry"}, Server: `
root FOLDER;
location /try/      { ` + guarded + ` try_files $uri @llm; }
location /late/     { try_files $uri @llm; }
location /fallback/ { ` + guarded + ` proxy_pass http://` + rig.Address(rig.FreePort(t)) + `; error_page 502 = @llm; }
location /rewritten { rewrite ^/rewritten(.*) $1 last; }
location /v1/       { ` + proxied + ` }
location @llm       { ` + proxied + ` }
location /masked/   { ` + proxied + ` proxy_intercept_errors on; error_page 401 500 =200 /sorry; }`})
	g.node.Log.Expect(`Connection refused`)

	each(t, g, "roomy", map[string]string{
		"try_files": "/try", "guarded only after try_files": "/late", "error_page": "/fallback", "rewrite": "/rewritten",
	}, func(t *testing.T, c caller, prefix string) {
		reply := c.post(prefix+chatPath, streamChat, fiftyAndThirty)
		assert.Equal(t, 200, reply.Status)
		assert.NotContains(t, reply.Body, "prompt_tokens")
		assert.Equal(t, chargedExactly, c.charged(1))
		assert.Equal(t, 401, c.send(g.node.Request("", http.MethodPost, prefix+chatPath, streamChat)).Status)
	})
	t.Run("an error page with status 200 is still a failure", func(t *testing.T) {
		c := g.caller(t, "roomy")
		assert.Equal(t, "Sorry", c.post("/masked"+chatPath, plainChat, standin.Script{Status: 500}).Body)
		assert.Equal(t, charge{Failed: 1}, c.charged(1))
		assert.Equal(t, 401, c.send(g.node.Request("", http.MethodPost, "/masked"+chatPath, plainChat)).Status)
	})
}

func TestNginxCompressesWhatWasMeteredAndTheUpstreamDoesNot(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{HTTP: `gzip on; gzip_types *;`})

	each(t, g, "roomy", map[string]string{"plain": plainChat, "streamed": streamChat}, func(t *testing.T, c caller, body string) {
		request := c.request(http.MethodPost, chatPath, body, fiftyAndThirty)
		request.Header.Set("Accept-Encoding", "gzip, deflate")
		unzipped, err := gzip.NewReader(strings.NewReader(c.send(request).Body))
		require.NoError(t, err)
		text, err := io.ReadAll(unzipped)
		require.NoError(t, err)
		assert.Contains(t, string(text), standin.DefaultText)
		assert.Empty(t, c.received().Header.Get("Accept-Encoding"))
		assert.Equal(t, chargedExactly, c.charged(1))
	})
}

func TestAHalfFinishedSetUpNeverGivesCallsAway(t *testing.T) {
	t.Parallel()
	g := start(t, `routes:
  - {name: unmetered, prefix: /unmetered/, guards: [llm]}
  - {name: named, prefix: /named/}`, rig.Conf{Server: `
location /unmetered/ { include BUNDLE/guard.conf; proxy_pass http://upstream; }
location /           { ` + proxied + ` }`})

	t.Run("under guard.conf a call is charged its reservation, and the log says why", func(t *testing.T) {
		c := g.caller(t, "roomy")
		g.node.Log.Expect(`location without llm.conf`)
		assert.Equal(t, 401, c.send(g.node.Request("", http.MethodPost, "/unmetered"+chatPath, plainChat)).Status)
		assert.Equal(t, 200, c.post("/unmetered"+chatPath, plainChat, fiftyAndThirty).Status)
		assert.Equal(t, charge{Input: hiTokens, EstimatedInput: hiTokens, Output: 400, EstimatedOutput: 400}, c.charged(1))
		rig.Eventually(t, "the log says why", func() bool { return strings.Contains(g.node.Log.String(), "without llm.conf") })
	})
	each(t, g, "roomy", map[string]string{"llm.conf with no route": "", "llm.conf on a route without the guard": "/named"}, func(t *testing.T, c caller, prefix string) {
		assert.Equal(t, 401, c.send(g.node.Request("", http.MethodPost, prefix+chatPath, plainChat)).Status)
		c.post(prefix+chatPath, streamChat, fiftyAndThirty)
		assert.Equal(t, chargedExactly, c.charged(1))
	})
	t.Run("only a named route opens other paths", func(t *testing.T) {
		assert.Equal(t, 200, g.node.Get("", "/named/health").Status)
		assert.Equal(t, 401, g.node.Get("", "/health").Status)
	})
}

func TestRateLimitHeadersComeInTheCallersDialect(t *testing.T) {
	t.Parallel()
	c := start(t, usualRoutes, rig.Conf{}).caller(t, "images")

	reply := c.post("/v1/messages", plainChat, standin.Script{Headers: map[string]string{"X-Ratelimit-Limit-Tokens": "9"}})
	_, reserved := estimateOf(t, reply)
	assert.Equal(t, []string{"50000"}, reply.Header.Values("X-Ratelimit-Limit-Tokens"), "ours, not the provider's")
	assert.Equal(t, strconv.FormatInt(50000-reserved, 10), reply.Header.Get("Anthropic-Ratelimit-Tokens-Remaining"))
	assert.Regexp(t, `^2027-03-11T00:00:0\dZ$`, reply.Header.Get("Anthropic-Ratelimit-Tokens-Reset"))
	assert.Regexp(t, `^(6h0m|5h59m)\d+s$`, reply.Header.Get("X-Ratelimit-Reset-Tokens"))
}

func TestAnAddressOverItsRateIsToldWhenToRetryInItsDialect(t *testing.T) {
	t.Parallel()
	c := start(t, `routes: [{name: llm, prefix: /, guards: [llm], limit: {rate: 1/m, burst: 1, fixed: true}}]`, rig.Conf{}).caller(t, "roomy")
	var reply rig.Reply
	for range 2 {
		request := c.request(http.MethodPost, "/v1/messages", plainChat, fiftyAndThirty)
		request.Header.Set(rig.ClientHeader, "198.51.100.1")
		reply = c.send(request)
	}

	assert.Equal(t, 429, reply.Status)
	assert.Contains(t, reply.Body, `"type":"rate_limit_error"`)
	assert.Regexp(t, `^\d+$`, reply.Header.Get("Retry-After-Ms"))
	assert.Empty(t, reply.Header.Get("X-Should-Retry"))
	assert.Equal(t, chargedExactly, c.charged(1))
}

func TestAnOpenStreamHoldsLittleLuaMemory(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{Workers: 1, Server: `
location /         { ` + proxied + ` }
location = /memory { content_by_lua_block { collectgarbage() collectgarbage() ngx.print(collectgarbage("count") * 1024) } }`})
	c := g.caller(t, "roomy")
	prompt := `{"model":"cheap","stream":true,"messages":[{"role":"user","content":"` + strings.Repeat(word, 4000) + `"}]}`
	const streams = 200
	memoryAfterMore := func() float64 {
		for i := range streams {
			script := standin.Script{Events: 30, Text: word + strconv.Itoa(i), StallAfter: 20, Gate: "never"}
			readWords(t, c.open(chatPath, prompt, script), 20)
		}
		bytes, err := strconv.ParseFloat(g.node.Get("", "/memory").Body, 64)
		require.NoError(t, err)
		return bytes
	}

	warm := memoryAfterMore()
	perStream := (memoryAfterMore() - warm) / streams
	t.Logf("%.0f bytes a stream", perStream)
	assert.Less(t, perStream, 8192.0)
}
