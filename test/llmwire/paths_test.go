package llmwire_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

const flatRoutes = `routes:
  - name: flat
    prefix: /flat/
    guards: [llm]
    llm: {flat_charges: {images: {tokens: 4000, cost: 0.04}, realtime: {tokens: 1}, background: {tokens: 9000}}}
  - {name: llm, prefix: /, guards: [llm]}`

type call struct{ method, path, body string }

func TestPathsThatGenerateNothingNeedAKeyAndCountAsARequest(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})

	each(t, g, "listed", map[string]call{
		"models":            {"GET", "/v1/models", ""},
		"a stored response": {"GET", "/v1/responses/resp_1", ""},
		"a batch":           {"GET", "/v1/batches/batch_1", ""},
		"an unknown read":   {"GET", "/v1/evals/eval_1", ""},
		"count_tokens":      {"POST", "/v1/messages/count_tokens", plainChat},
		"input_tokens":      {"POST", "/v1/responses/input_tokens", plainChat},
		"countTokens":       {"POST", "/v1beta/models/dear:countTokens", geminiBody},
	}, func(t *testing.T, c caller, free call) {
		request := c.request(free.method, free.path, free.body, c.replying("application/json", `{"usage":`+counts(50, 30)+`}`))
		assert.Equal(t, 200, c.send(request).Status)
		assert.Equal(t, charge{}, c.charged(1))
		assert.Equal(t, 401, c.send(g.node.Request("", free.method, free.path, free.body)).Status)
	})
	t.Run("but a browser's preflight has none", func(t *testing.T) {
		request := g.node.Request("", http.MethodOptions, chatPath, "")
		request.Header.Set("Access-Control-Request-Method", "POST")
		assert.Equal(t, 200, g.node.Send(request).Status)
	})
}

func TestWhatSpendsMoneyUnmeteredNeedsAFlatCharge(t *testing.T) {
	t.Parallel()
	g := start(t, flatRoutes, rig.Conf{Server: "location / { proxy_set_header Upgrade $http_upgrade; " + proxied + " }"})
	type unmetered struct {
		call
		header, value string
	}
	post := func(path, body string) unmetered { return unmetered{call: call{"POST", path, body}} }

	each(t, g, "roomy", map[string]unmetered{
		"batches":            post("/v1/batches", "{}"),
		"Anthropic batches":  post("/v1/messages/batches", "{}"),
		"Gemini batches":     post(geminiPath+":batchGenerateContent", "{}"),
		"images":             post("/v1/images/generations", "{}"),
		"Imagen":             post(geminiPath+":predict", "{}"),
		"speech":             post("/v1/audio/speech", "{}"),
		"video":              post("/v1/videos", "{}"),
		"fine-tuning":        post("/v1/fine_tuning/jobs", "{}"),
		"runs":               post("/v1/threads/t/runs", "{}"),
		"background":         post("/v1/responses", `{"model":"cheap","input":"Hi","background":true}`),
		"the image tool":     post("/v1/responses", `{"model":"cheap","input":"Hi","tools":[{"type":"image_generation"}]}`),
		"a WebSocket":        {call{"GET", "/v1/realtime", ""}, "Upgrade", "x, WebSocket"},
		"a POST sent as GET": {call{"GET", "/v1/batches", "{}"}, "X-HTTP-Method-Override", "POST"},
	}, func(t *testing.T, c caller, u unmetered) {
		request := c.request(u.method, u.path, u.body, standin.Script{})
		if u.header != "" {
			request.Header.Set(u.header, u.value)
		}
		reply := c.send(request)
		assert.Equal(t, 403, reply.Status)
		assert.Contains(t, reply.Body, "no flat charge")
		c.requireNothingSpent()
	})
	t.Run("which is charged when the call succeeds", func(t *testing.T) {
		c := g.caller(t, "roomy")
		assert.Equal(t, 200, c.post("/flat/v1/images/generations", `{"model":"painter"}`, standin.Script{}).Status)
		assert.Equal(t, 500, c.post("/flat/v1/images/generations", `{"model":"painter"}`, standin.Script{Status: 500}).Status)
		assert.Equal(t, charge{Input: 4000, EstimatedInput: 4000, Failed: 1}, c.charged(2))
		assert.EqualValues(t, 40_000_000, get[api.KeyUsage](c, "/usage").Cost)
	})
	t.Run("and which a chat cannot claim by asking for an upgrade", func(t *testing.T) {
		c := g.caller(t, "roomy")
		request := c.request(http.MethodPost, "/flat"+chatPath, plainChat, standin.Script{Input: 50, Output: 30})
		request.Header.Set("Upgrade", "websocket")
		c.send(request)
		assert.Equal(t, charge{Input: 50, Output: 30}, c.charged(1))
		assert.Empty(t, c.received().Header.Get("Upgrade"))
	})
}

func TestNoSpellingGetsRoundAModelList(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})
	const dear = `{"model":"dear",` + hi + `}`
	type spelling struct {
		call
		status int
	}

	each(t, g, "listed", map[string]spelling{
		"capitals":              {call{"POST", "/v1/Chat/COMPLETIONS", dear}, 403},
		"slashes":               {call{"POST", "/v1//chat//completions/", dear}, 403},
		"escapes":               {call{"POST", "/v1/%63hat%2Fcompletions", dear}, 403},
		"a query":               {call{"POST", chatPath + "?x=/count_tokens", dear}, 403},
		"a GET with a body":     {call{"GET", chatPath, dear}, 403},
		"a PUT":                 {call{"PUT", chatPath, dear}, 403},
		"no model":              {call{"POST", chatPath, `{` + hi + `}`}, 403},
		"an unknown path":       {call{"POST", "/invocations", dear}, 403},
		"a body we cannot read": {call{"POST", "/invocations", dear + "x"}, 403},
		"an Azure deployment":   {call{"POST", "/openai/deployments/dear/chat/completions", plainChat}, 403},
		"an engine":             {call{"POST", "/v1/engines/dear/completions", `{"model":"cheap"}`}, 403},
		"a Gemini model":        {call{"POST", "/v1beta/models/dear:generateContent", `{"model":"cheap","contents":[]}`}, 403},
		"two models in a path":  {call{"POST", "/deployments/cheap/models/dear:generateContent", geminiBody}, 403},
		"a parameter":           {call{"POST", chatPath + "/.;", dear}, 400},
		"an escaped query":      {call{"POST", chatPath + "%3F/count_tokens", dear}, 400},
		"an escaped fragment":   {call{"POST", chatPath + "%23/count_tokens", dear}, 400},
		"a NUL-like ending":     {call{"POST", chatPath + "%0A", dear}, 400},
		"escaped twice":         {call{"POST", chatPath + "/%252e", dear}, 400},
		"a backslash":           {call{"POST", "/v1/files/..%5Cchat%5Ccompletions", dear}, 400},
		"dots":                  {call{"POST", chatPath + "/%2e%2e/count_tokens", dear}, 400},
	}, func(t *testing.T, c caller, s spelling) {
		reply := c.send(c.request(s.method, s.path, s.body, standin.Script{}))
		require.Equal(t, s.status, reply.Status, reply.Body)
		c.requireNothingSpent()
	})
	t.Run("and a listed model passes", func(t *testing.T) {
		c := g.caller(t, "listed")
		for name, e := range generators {
			assert.Equal(t, 200, c.post(e.path, e.body, standin.Script{}).Status, name)
		}
	})
}
