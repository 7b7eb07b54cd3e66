package llmwire_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func TestABodyReachesTheUpstreamUnchangedButForIncludeUsage(t *testing.T) {
	t.Parallel()
	g := start(t, `routes:
  - {name: unasked, prefix: /unasked/, guards: [llm], llm: {include_usage: false}}
  - {name: llm, prefix: /, guards: [llm]}`, rig.Conf{})
	// Decoding and encoding again would change every one of these.
	const head = "{ \"model\" : \"cheap\", \"stop\":[], \"seed\":12345678901234567890, \"top_p\":1.0,\n" +
		`"messages":[{"role":"user","content":"\u00e9\/ \"stream_options\":{}"}],"metadata":{"stream_options":null},"stream":true`
	answer := standin.Script{Input: 50, Output: 30}

	each(t, g, "roomy", map[string][2]string{
		"absent":        {"}\n", `,"stream_options":{"include_usage":true}}`},
		"null":          {`,"stream_options":null}`, `,"stream_options":{"include_usage":true}}`},
		"empty":         {`,"stream_options": { } ,"n":1}`, `,"stream_options":{"include_usage":true},"n":1}`},
		"an empty list": {`,"stream_options":[]}`, `,"stream_options":{"include_usage":true}}`},
		"other options": {`,"stream_options":{"x":[]}}`, `,"stream_options":{"x":[],"include_usage":true}}`},
		"false":         {`,"stream_options":{"include_usage": false,"x":1}}`, `,"stream_options":{"include_usage":true,"x":1}}`},
		"a null flag":   {`,"stream_options":{"include_usage":null}}`, `,"stream_options":{"include_usage":true}}`},
		"true":          {`,"stream_options":{"include_usage": true} }`, `,"stream_options":{"include_usage": true} }`},
		"escaped":       {`,"stream_opti\u006fns":{}}`, `,"stream_opti\u006fns":{},"stream_options":{"include_usage":true}}`},
		"an escaped flag": {
			`,"stream_options":{"include_us\u0061ge":false}}`, `,"stream_options":{"include_us\u0061ge":false,"include_usage":true}}`,
		},
	}, func(t *testing.T, c caller, tails [2]string) {
		reply := c.post(chatPath, head+tails[0], answer)
		assert.Equal(t, head+tails[1], string(c.received().Body))
		assert.Equal(t, tails[0] == tails[1], strings.Contains(reply.Body, "prompt_tokens"))
		assert.Equal(t, charge{Input: 50, Output: 30}, c.charged(1))
	})
	each(t, g, "roomy", map[string]endpoint{
		"not for a plain call": generators["chat"], "not for Responses": generators["responses stream"],
		"not for Anthropic": generators["anthropic stream"], "not where the route says no": {"/unasked" + chatPath, head + "}"},
	}, func(t *testing.T, c caller, e endpoint) {
		c.post(e.path, e.body, answer)
		assert.Equal(t, e.body, string(c.received().Body))
	})

	each(t, g, "roomy", map[string]func(caller, *http.Request) rig.Reply{
		"with a length":          caller.send,
		"HTTP2 without a length": caller.overHTTP2,
		"chunked": func(c caller, request *http.Request) rig.Reply {
			request.ContentLength = -1
			return c.send(request)
		},
	}, func(t *testing.T, c caller, send func(caller, *http.Request) rig.Reply) {
		for _, words := range []int{100, 400_000} { // the larger goes through a file
			plain := chatSaying(quoted(strings.Repeat(word, words)))
			streamed := strings.TrimSuffix(plain, "}") + `,"stream":true`
			for sent, want := range map[string]string{plain: plain, streamed + "}": streamed + `,"stream_options":{"include_usage":true}}`} {
				input, _ := estimateOf(t, send(c, c.request(http.MethodPost, chatPath, sent, answer)))
				assert.Greater(t, input, int64(words/2))
				assert.True(t, want == string(c.received().Body))
			}
		}
		assert.Equal(t, charge{Input: 200, Output: 120}, c.charged(4))
	})
}

func TestBadInputIsRefusedWithItsCauseAndSpendsNothing(t *testing.T) {
	t.Parallel()
	g := start(t, `routes:
  - {name: small, prefix: /small/, guards: [llm], llm: {max_body: 1k, max_input_tokens: 100}}
  - {name: llm, prefix: /, guards: [llm]}`, rig.Conf{})
	type bad struct {
		path, body string
		status     int
		cause      string
	}
	with := func(members, cause string) bad {
		return bad{chatPath, `{"model":"cheap",` + hi + `,` + members + `}`, 400, cause}
	}
	gemini := func(members, cause string) bad {
		return bad{geminiPath + ":generateContent", `{"contents":[],` + members + `}`, 400, cause}
	}
	long := quoted(strings.Repeat("m", 1000))
	requireRefusal := func(t *testing.T, c caller, reply rig.Reply, status int, cause string) {
		t.Helper()
		require.Equal(t, status, reply.Status, reply.Body)
		assert.Contains(t, gjson.Get(reply.Body, "error").String(), cause)
		assert.Equal(t, "false", reply.Header.Get("X-Should-Retry"))
		c.requireNothingSpent()
	}

	each(t, g, "roomy", map[string]bad{
		"empty":                   {chatPath, "", 400, "not valid JSON"},
		"cut short":               {chatPath, plainChat[:30], 400, "not valid JSON"},
		"two documents":           {chatPath, plainChat + plainChat, 400, "not valid JSON"},
		"more after a NUL":        {chatPath, streamChat + "\x00}", 400, "NUL"},
		"a byte-order mark":       {chatPath, "\xef\xbb\xbf" + plainChat, 400, "not valid JSON"},
		"UTF-16":                  {chatPath, "{\x00}\x00", 400, "not valid JSON"},
		"a list":                  {chatPath, "[]", 400, "must be a JSON object"},
		"null":                    {chatPath, "null", 400, "must be a JSON object"},
		"false":                   {chatPath, "false", 400, "must be a JSON object"},
		"deep nesting":            with(`"x":`+strings.Repeat("[", 50_000)+strings.Repeat("]", 50_000), "nested more than 100"),
		"a million lists":         with(`"x":[`+strings.Repeat("[],", 1_000_000)+"[]]", "more than a million"),
		"no messages":             {chatPath, `{"model":"cheap"}`, 400, "'messages' is required"},
		"messages as text":        {"/v1/messages", `{"messages":"Hi"}`, 400, "'messages' must be of type array"},
		"a model as a list":       {chatPath, `{"model":["cheap"],` + hi + `}`, 400, "'model'"},
		"a model as false":        {chatPath, `{"model":false,` + hi + `}`, 400, "'model'"},
		"a long model":            {chatPath, `{"model":"` + strings.Repeat("m", 201) + `",` + hi + `}`, 400, "'model'"},
		"a negative cap":          with(`"max_tokens":-1`, "'max_tokens'"),
		"a huge cap":              with(`"max_completion_tokens":1e300`, "'max_completion_tokens'"),
		"an infinite cap":         with(`"max_tokens":1e999`, "'max_tokens'"),
		"NaN":                     with(`"max_tokens":NaN`, "not valid JSON"),
		"a fraction":              with(`"max_tokens":1.5`, "'max_tokens'"),
		"a cap as text":           with(`"max_tokens":"5"`, "'max_tokens'"),
		"no choices":              with(`"n":0`, "'n'"),
		"choices as text":         with(`"n":"100"`, "'n'"),
		"stream as text":          with(`"stream":"true"`, "'stream'"),
		"stream as a number":      with(`"stream":1`, "'stream'"),
		"options as text":         with(`"stream":true,"stream_options":"x"`, "'stream_options'"),
		"another letter case":     with(`"Model":"dear"`, "'model' must be spelled exactly"),
		"the Kelvin sign":         with(`"max_tokens":1,"max_to\u212aens":9999`, "'max_tokens' must be spelled exactly"),
		"a flag in capitals":      with(`"stream":true,"stream_options":{"include_usage":true,"INCLUDE_USAGE":false}`, "'include_usage'"),
		"a model given twice":     with(`"mod\u0065l":"dear"`, "same name twice"),
		"text given twice":        {chatPath, chatSaying(`"a long prompt","content":""`), 400, "same name twice"},
		"long text given twice":   {chatPath, chatSaying(long + `,"content":""`), 400, "same name twice"},
		"a long name given twice": with(`"x":{`+long+` :1,"\u006d`+long[2:]+` :2}`, "same name twice"),
		"a very long model":       {chatPath, `{"model":` + long + `,` + hi + `}`, 400, "'model'"},
		"a fault after long text": {chatPath, `{"x":` + long + `,}`, 400, "at character 1009"},
		"a bad escape, far in":    {chatPath, `{"x":` + long[:900] + `\x"}`, 400, "invalid escape code at character 906"},
		"a bad code, far in":      {chatPath, `{"x":` + long[:900] + `\u00g0"}`, 400, "invalid unicode escape code"},
		"long text cut short":     {chatPath, `{"x":` + long[:900], 400, "not valid JSON"},
		"both Gemini spellings":   gemini(`"generationConfig":{},"generation_config":{}`, "two spellings"),
		"a Gemini cap as text":    gemini(`"generation_config":{"max_output_tokens":"9"}`, "'maxOutputTokens'"),
		"Ollama options as text":  {"/api/generate", `{"model":"cheap","options":"x"}`, 400, "'options'"},
		"input as a number":       {"/v1/embeddings", `{"model":"cheap","input":5}`, 400, "'input'"},
		"over the route's prompt": {"/small" + chatPath, chatSaying(quoted(strings.Repeat(word, 150))), 413, "at most 100"},
		"over the route's body":   {"/small" + chatPath, plainChat + strings.Repeat(" ", 1024), 413, "the limit is 1024"},
		"over 32 MB":              {chatPath, plainChat + strings.Repeat(" ", 32<<20), 413, "the limit is 33554432"},
	}, func(t *testing.T, c caller, b bad) {
		requireRefusal(t, c, c.post(b.path, b.body, standin.Script{}), b.status, b.cause)
	})
	t.Run("compressed", func(t *testing.T) {
		c := g.caller(t, "roomy")
		request := c.request(http.MethodPost, chatPath, "\x1f\x8b\x08", standin.Script{})
		request.Header.Set("Content-Encoding", "gzip")
		requireRefusal(t, c, c.send(request), 400, "compressed")
	})
	each(t, g, "roomy", map[string]int{"too large in memory, of no stated length": 2000, "too large in a file, of no stated length": 2 << 20},
		func(t *testing.T, c caller, size int) {
			request := c.request(http.MethodPost, "/small"+chatPath, plainChat+strings.Repeat(" ", size), standin.Script{})
			requireRefusal(t, c, c.overHTTP2(request), 413, "the limit is 1024")
		})
	t.Run("a bad key is named before a bad body", func(t *testing.T) {
		c := g.caller(t, "roomy")
		c.secret = "not-a-key"
		assert.Equal(t, 401, c.post(chatPath, "{", standin.Script{}).Status)
	})
}
