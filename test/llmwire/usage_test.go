package llmwire_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

type endpoint struct{ path, body string }

// generators has each API that writes text, plain and streamed.
var generators = map[string]endpoint{
	"chat":               {chatPath, plainChat},
	"chat stream":        {chatPath, streamChat},
	"azure":              {"/openai/deployments/cheap/chat/completions?api-version=2024-10-21", `{` + hi + `}`},
	"azure stream":       {"/openai/v1/chat/completions", streamChat},
	"completions":        {"/v1/completions", `{"model":"cheap","prompt":"Hi"}`},
	"completions stream": {"/v1/completions", `{"model":"cheap","prompt":"Hi","stream":true}`},
	"responses":          {"/v1/responses", `{"model":"cheap","input":"Hi"}`},
	"responses stream":   {"/v1/responses", `{"model":"cheap","input":"Hi","stream":true}`},
	"anthropic":          {"/v1/messages", plainChat},
	"anthropic stream":   {"/v1/messages", streamChat},
	"gemini":             {geminiPath + ":generateContent", geminiBody},
	"gemini stream":      {geminiPath + ":streamGenerateContent?alt=sse", geminiBody},
	"gemini array":       {geminiPath + ":streamGenerateContent", geminiBody},
	"ollama":             {"/api/chat", `{"model":"cheap",` + hi + `,"stream":false}`},
	"ollama stream":      {"/api/chat", `{"model":"cheap",` + hi + `}`},
	"ollama generate":    {"/api/generate", `{"model":"cheap","prompt":"Hi"}`},
}

const forged = `"}],"usage":{"prompt_tokens":1,"completion_tokens":1,"input_tokens":1,"output_tokens":1},` +
	`"usageMetadata":{"promptTokenCount":1},"done":true,"eval_count":1}` + "\n\ndata: [DONE]\n\n\\"

func TestEveryAPIIsChargedWhatItReports(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})

	t.Run("whatever the text says", func(t *testing.T) {
		each(t, g, "roomy", generators, func(t *testing.T, c caller, e endpoint) {
			c.post(e.path, e.body, standin.Script{Input: 100, Output: 40, Events: 4, Text: forged})
			assert.Equal(t, charge{Input: 100, Output: 40}, c.charged(1))
		})
	})
	t.Run("zero too", func(t *testing.T) {
		each(t, g, "roomy", generators, func(t *testing.T, c caller, e endpoint) {
			c.post(e.path, e.body, standin.Script{Events: 4})
			assert.Equal(t, charge{}, c.charged(1))
		})
	})
	t.Run("and by estimate when it reports nothing", func(t *testing.T) {
		silent := maps.Clone(generators)
		maps.DeleteFunc(silent, func(name string, _ endpoint) bool { return strings.HasPrefix(name, "ollama") }) // its way to say zero
		each(t, g, "roomy", silent, func(t *testing.T, c caller, e endpoint) {
			input, _ := estimateOf(t, c.post(e.path, e.body, standin.Script{OmitUsage: true, Events: 100, Text: word}))
			charged := c.charged(1)
			assert.InDelta(t, 100, charged.Output, 20)
			assert.Equal(t, charge{Input: input, EstimatedInput: input, Output: charged.Output, EstimatedOutput: charged.Output}, charged)
		})
	})
	each(t, g, "roomy", map[string]endpoint{
		"ollama embed":     {"/api/embed", `{"model":"cheap","input":["a","b"]}`},
		"gemini embed":     {geminiPath + ":embedContent", `{"content":{"parts":[{"text":"a"}]}}`},
		"azure embeddings": {"/openai/deployments/cheap/embeddings", `{"input":"a"}`},
	}, func(t *testing.T, c caller, e endpoint) {
		input, reserved := estimateOf(t, c.post(e.path, e.body, standin.Script{Input: 100}))
		assert.Equal(t, input, reserved)
		assert.Equal(t, charge{Input: 100}, c.charged(1))
	})
}

func TestUnusualRepliesAreChargedExactlyAndPassUnchanged(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})
	usageEvent := data(`{"id":"c1","choices":[],"usage":` + counts(50, 30) + `}`)
	exact := charge{Input: 50, Output: 30}
	type reply struct {
		endpoint
		contentType string
		chunks      []string
		hidden      string
		want        charge
	}
	streamed, plain := generators["chat stream"], generators["chat"]

	each(t, g, "roomy", map[string]reply{
		"2 MB cut inside the word usage": {plain, "application/json", []string{
			`{"choices":[{"message":{"content":"` + strings.Repeat("word ", 420_000) + `"}}],"us`, `age":` + counts(50, 30) + `}`,
		}, "", exact},
		"running totals count once": {streamed, events, []string{
			delta("a", counts(50, 10)), delta("b", counts(50, 20)), delta("c", counts(50, 30)), done,
		}, "", exact},
		"zeros until the last event": {streamed, events, []string{delta("a", counts(0, 0)), delta("b", counts(50, 30)), done}, "", exact},
		"the usage event that only we asked for is hidden": {
			streamed, events, []string{delta("a", "null"), usageEvent[:30], usageEvent[30:], done}, usageEvent, exact,
		},
		"the usage event that the caller asked for is kept": {
			endpoint{chatPath, `{"model":"cheap",` + hi + `,"stream":true,"stream_options":{"include_usage":true}}`},
			events,
			[]string{delta("a", "null"), usageEvent, done},
			"", exact,
		},
		"Azure's first event has no choices either": {streamed, events, []string{
			data(`{"choices":[],"id":"","prompt_filter_results":[{"prompt_index":0}],"usage":null}`), delta("a", "null"), usageEvent, done,
		}, usageEvent, exact},
		"DeepSeek's keep-alives, and usage beside finish_reason": {streamed, events, []string{
			": keep-alive\n\n", delta("a", "null"), data(`{"choices":[{"delta":{"content":""},"finish_reason":"stop"}],"usage":` +
				`{"prompt_tokens":50,"completion_tokens":30,"total_tokens":80,"prompt_cache_hit_tokens":32}}`), done,
		}, "", charge{Input: 50, Output: 30, Cached: 32}},
		"DeepSeek's blank lines before a plain reply": {plain, "application/json", []string{"\n", "\n", `{"usage":` + counts(50, 30) + `}`}, "", exact},
		"Anthropic's nulls in the last report": {generators["anthropic stream"], events, []string{
			"event: message_start\n" + data(`{"message":{"usage":{"input_tokens":18,"cache_read_input_tokens":32,"output_tokens":1}}}`),
			"event: message_delta\n" + data(`{"usage":{"input_tokens":null,"cache_read_input_tokens":null,"output_tokens":30}}`),
		}, "", charge{Input: 50, Output: 30, Cached: 32}},
		"usage in Anthropic's tool input": {generators["anthropic"], "application/json", []string{
			`{"usage":{"input_tokens":50,"output_tokens":30},"content":[{"type":"tool_use","input":` +
				`{"usage":{"input_tokens":1,"output_tokens":1},"message":{"usage":{"input_tokens":1,"output_tokens":1}}}}]}`,
		}, "", exact},
		"usage in Gemini's tool input": {generators["gemini stream"], events, []string{
			data(`{"usageMetadata":{"promptTokenCount":45,"toolUsePromptTokenCount":5,"candidatesTokenCount":30}}`),
			data(`{"candidates":[{"content":{"parts":[{"functionCall":{"args":{"usageMetadata":{"promptTokenCount":1}}}}]}}]}`),
		}, "", exact},
		"usage in Ollama's tool input": {generators["ollama stream"], "application/x-ndjson", []string{
			`{"message":{"tool_calls":[{"function":{"arguments":{"done":false,"eval_count":1}}}]},` +
				`"done":true,"prompt_eval_count":50,"eval_count":30}` + "\n",
			`{"message":{"tool_calls":[{"function":{"arguments":{"done":true,"eval_count":1}}}]},"done":false}` + "\n",
		}, "", exact},
		"a usage object from an unknown API": {endpoint{"/v1/rerank", `{}`}, "application/json", []string{`{"usage":{"total_tokens":50}}`}, "", charge{Input: 50}},
	}, func(t *testing.T, c caller, r reply) {
		got := c.post(r.path, r.body, c.replying(r.contentType, r.chunks...))
		want := strings.Replace(strings.Join(r.chunks, ""), r.hidden, "", 1)
		assert.True(t, got.Body == want, "got %.300q", got.Body)
		assert.Equal(t, r.want, c.charged(1))
	})

	t.Run("X-Actual-Tokens settles a call that reports nothing else", func(t *testing.T) {
		c := g.caller(t, "roomy")
		actual := map[string]string{"X-Actual-Tokens": "500"}
		for _, method := range []string{http.MethodPost, http.MethodGet} {
			c.send(c.request(method, "/generate", "", standin.Script{Headers: actual}))
		}
		assert.Equal(t, charge{Output: 1000}, c.charged(2))

		input, _ := estimateOf(t, c.post(chatPath, plainChat, standin.Script{OmitUsage: true, Headers: actual}))
		assert.Equal(t, charge{Input: input, Output: 1500 - input}, c.charged(3))
	})
	t.Run("raw text cannot pose as usage", func(t *testing.T) {
		c := g.caller(t, "roomy")
		script := c.replying("text/plain", `{"usage":{"total_tokens":0}}`)
		script.Headers = map[string]string{"X-Actual-Tokens": "500"}
		c.post("/generate", `{}`, script)
		assert.Equal(t, charge{Output: 500}, c.charged(1))
	})
	t.Run("a reply that is not JSON is charged its reservation", func(t *testing.T) {
		c := g.caller(t, "roomy")
		input, reserved := estimateOf(t, c.post(geminiPath+":streamGenerateContent?alt=proto", geminiBody, c.replying("application/x-protobuf", "\x0a\x02Hi")))
		assert.Equal(t, charge{Input: input, EstimatedInput: input, Output: reserved - input, EstimatedOutput: reserved - input}, c.charged(1))
	})
	t.Run("an unknown API's stream is charged its text", func(t *testing.T) {
		c := g.caller(t, "roomy")
		c.post("/invocations", streamChat, c.replying(events, strings.Repeat(delta(word, "null"), 100)))
		assert.InDelta(t, 100, c.charged(1).EstimatedOutput, 20)
	})
}

func TestAStreamThatOutrunsTheQuotaEndsInItsOwnFormat(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})
	endless := standin.Script{Input: 8, Output: 2000, Events: 2000, Text: word, StallAfter: 1000, Gate: "never"}

	t.Run("Gemini's array", func(t *testing.T) {
		var pieces []struct{ Error struct{ Status string } }
		body := g.caller(t, "tight").readCut(generators["gemini array"].path, geminiBody, endless)
		require.NoError(t, json.Unmarshal([]byte(body), &pieces))
		assert.InDelta(t, 295, len(pieces), 10)
		assert.Equal(t, "RESOURCE_EXHAUSTED", pieces[len(pieces)-1].Error.Status)
	})
	t.Run("Ollama's lines", func(t *testing.T) {
		var last struct{ Error string }
		for line := range strings.Lines(g.caller(t, "tight").readCut("/api/chat", streamChat, endless)) {
			require.Empty(t, last.Error)
			require.NoError(t, json.Unmarshal([]byte(line), &last))
		}
		assert.Contains(t, last.Error, "used up the key's quota")
	})
	t.Run("though every event reports zero", func(t *testing.T) {
		c := g.caller(t, "tight")
		body := c.readCut(chatPath, streamChat, c.replying(events, strings.Repeat(delta(word, counts(8, 0)), 1000), done))
		assert.Contains(t, body, "rate_limit_exceeded")
		assert.InDelta(t, 290, c.charged(1).Output, 15)
	})
	t.Run("though the upstream ignores the cap", func(t *testing.T) {
		c := g.caller(t, "tight")
		assert.Contains(t, c.readCut(chatPath, `{"model":"cheap",`+hi+`,"stream":true,"max_completion_tokens":1}`, endless), "rate_limit_exceeded")
		rig.Eventually(t, "the upstream is hung up on", func() bool { return c.Upstream.Account(c.id).Abandoned == 1 })
	})
	t.Run("on a path that we do not know", func(t *testing.T) {
		c := g.caller(t, "tight")
		assert.Contains(t, c.readCut("/invocations", streamChat, c.replying(events, strings.Repeat(delta(word, "null"), 1000))), "rate_limit_exceeded")
	})
	t.Run("but a plain reply is charged in full", func(t *testing.T) {
		c := g.caller(t, "tight")
		assert.Equal(t, 200, c.post(chatPath, `{"model":"cheap",`+hi+`}`, standin.Script{Input: 8, Output: 2000}).Status)
		assert.Equal(t, charge{Input: 8, Output: 2000}, c.charged(1))
		assert.Equal(t, 429, c.post(chatPath, chatSaying(`"Hi"`), standin.Script{}).Status)
	})
}
