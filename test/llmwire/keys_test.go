package llmwire_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const providerKey = "sk-of-the-provider"

// keyIn returns a call whose only key is in a header, or in the query under a name that starts with "?".
func (c caller) keyIn(place, path string) *http.Request {
	request := c.request(http.MethodPost, path, plainChat, standin.Script{})
	if place == "Authorization" {
		return request
	}
	request.Header.Del("Authorization")
	if name, ok := strings.CutPrefix(place, "?"); ok {
		request.URL.RawQuery = "a=1&" + name + "=" + c.secret + "&b=2"
	} else {
		request.Header.Set(place, c.secret)
	}
	return request
}

var keyPlaces = map[string]string{
	"bearer": "Authorization", "anthropic": "X-Api-Key", "azure": "Api-Key", "gemini": "X-Goog-Api-Key",
	"query": "?key", "escaped query": "?%4Bey",
}

func TestOurKeyIsSwappedForTheProvidersAndNeitherLeaks(t *testing.T) {
	t.Parallel()
	g := start(t, `routes:
  - {name: forwarded, prefix: /forwarded/, guards: [llm], llm: {forward_key: true}}
  - {name: llm, prefix: /, guards: [llm]}`, rig.Conf{
		Files: map[string]string{"openai-key.conf": `proxy_set_header Authorization "Bearer ` + providerKey + `";`},
		HTTP:  `log_format line '$request $request_uri $args';`,
		Server: `
access_log FOLDER/access.log line;
location /           { include FOLDER/openai-key.conf; ` + proxied + ` }
location /forwarded/ { ` + proxied + ` }
location /raw/       { ` + guarded + ` proxy_pass http://upstream$request_uri; }
location /refused/   { ` + guarded + ` proxy_pass http://` + rig.Address(rig.FreePort(t)) + `; }`,
	})
	g.node.Log.Expect(`Connection refused`)
	seen := func(c caller) string { return fmt.Sprint(c.received().URL, c.received().Header) }

	t.Run("swapped", func(t *testing.T) {
		each(t, g, "roomy", keyPlaces, func(t *testing.T, c caller, place string) {
			require.Equal(t, 200, c.send(c.keyIn(place, chatPath)).Status)
			assert.Equal(t, "Bearer "+providerKey, c.received().Header.Get("Authorization"))
			assert.NotContains(t, seen(c), c.secret)
			if place[0] == '?' {
				assert.Equal(t, "a=1&b=2", c.received().URL.RawQuery)
			}
			require.Equal(t, 200, c.send(c.keyIn(place, "/raw"+chatPath)).Status)
			assert.NotContains(t, seen(c), c.secret)
		})
	})
	t.Run("or forwarded, alone", func(t *testing.T) {
		each(t, g, "roomy", keyPlaces, func(t *testing.T, c caller, place string) {
			request := c.keyIn(place, "/forwarded"+chatPath)
			request.URL.RawQuery += "&key=unchecked"
			if place[0] != '?' && place != "Authorization" {
				request.Header.Add(place, "unchecked")
				request.Header.Set("Authorization", "Bearer unchecked")
			}
			require.Equal(t, 200, c.send(request).Status)
			assert.Contains(t, seen(c), c.secret)
			assert.NotContains(t, seen(c), "unchecked")
		})
	})
	each(t, g, "roomy", map[string]int{"the provider's 401 is reworded": 401, "and its 403": 403}, func(t *testing.T, c caller, status int) {
		c.Upstream.Register(c.id, standin.Reply{Status: status, Chunks: []string{`{"error":"Bad key: `, providerKey + `"}`}})
		reply := c.post(chatPath, plainChat, standin.Script{Reply: c.id})
		assert.Equal(t, status, reply.Status)
		assert.Contains(t, reply.Body, "gateway's own credentials")
		assert.NotContains(t, fmt.Sprint(reply), providerKey)
		assert.Equal(t, charge{Failed: 1}, c.charged(1))

		assert.Contains(t, c.post("/forwarded"+chatPath, plainChat, standin.Script{Reply: c.id}).Body, "Bad key", "the caller's own")
	})
	each(t, g, "daily", map[string]func(caller, *http.Request) rig.Reply{"logs": caller.send, "logs of HTTP2": caller.overHTTP2},
		func(t *testing.T, c caller, send func(caller, *http.Request) rig.Reply) {
			path := "/refused/" + c.id + chatPath
			assert.Equal(t, 502, send(c, c.keyIn("?key", path)).Status)
			assert.Equal(t, 429, send(c, c.keyIn("?key", path)).Status)
			var logs string
			rig.Eventually(t, "both calls and the error are logged", func() bool {
				access, _ := os.ReadFile(filepath.Join(g.node.Dir, "access.log"))
				logs = string(access) + g.node.Log.String()
				return strings.Count(logs, "POST "+path+"?a=1&key=") == 3
			})
			assert.NotContains(t, logs, c.secret)
			assert.NotContains(t, logs, providerKey)
		})
}
