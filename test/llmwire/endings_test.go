package llmwire_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// readWords reads until so many lines with the word have come.
func readWords(t *testing.T, body io.Reader, count int) {
	t.Helper()
	for lines := bufio.NewReader(body); count > 0; {
		line, err := lines.ReadString('\n')
		require.NoError(t, err)
		count -= strings.Count(line, word)
	}
}

// giveUp sends a call, and hangs up once the upstream has it.
func (c caller) giveUp(body string) {
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	go func() {
		if response, err := c.node.Client.Do(c.request(http.MethodPost, chatPath, body, standin.Script{Gate: c.id}).WithContext(ctx)); err == nil {
			response.Body.Close()
		}
	}()
	rig.Eventually(c.t, "the upstream has the call", func() bool { return c.Upstream.Waiting(c.id) == 1 })
}

func TestHangingUpDoesNotMakeACallFree(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})
	streams := map[string]endpoint{}
	for name, e := range generators {
		if strings.Contains(name, "stream") || name == "gemini array" {
			streams[name] = e
		}
	}

	// The upstream holds the rest back, so this also shows that events are passed on as they come.
	t.Run("after 190 of 200 events", func(t *testing.T) {
		each(t, g, "roomy", streams, func(t *testing.T, c caller, e endpoint) {
			body := c.open(e.path, e.body, standin.Script{Input: 8, Output: 200, Events: 200, Text: word, StallAfter: 190, Gate: "never"})
			readWords(t, body, 190)
			body.Close()
			charged := c.charged(1)
			assert.InDelta(t, 190, charged.Output, 30)
			assert.InDelta(t, 8, charged.Input, 7)
			assert.Zero(t, charged.Failed)
		})
	})
	t.Run("before a plain reply, its reservation", func(t *testing.T) {
		c := g.caller(t, "roomy")
		c.giveUp(plainChat)
		assert.Equal(t, charge{Input: hiTokens, EstimatedInput: hiTokens, Output: 400, EstimatedOutput: 400}, c.charged(1))
	})
	t.Run("before a stream, its prompt", func(t *testing.T) {
		c := g.caller(t, "roomy")
		c.giveUp(streamChat)
		assert.Equal(t, charge{Input: hiTokens, EstimatedInput: hiTokens}, c.charged(1))
	})
	t.Run("just before the usage of a plain reply that is longer than its reservation", func(t *testing.T) {
		c := g.caller(t, "roomy")
		script := c.replying("application/json", `{"choices":[{"message":{"content":"`+strings.Repeat(word, 20_000)+"\"}}]\n", "}")
		script.StallAfter, script.Gate = 1, "never"
		body := c.open(chatPath, `{"model":"cheap",`+hi+`}`, script)
		readWords(t, body, 20_000)
		body.Close()
		assert.InEpsilon(t, 20_000, c.charged(1).EstimatedOutput, 0.2)
	})
}

func TestUpstreamFailuresAreChargedOnlyIfTheModelMayHaveRun(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{Server: `
location /         { ` + proxied + ` }
location /refused/ { ` + guarded + ` proxy_pass http://` + rig.Address(rig.FreePort(t)) + `; }
location /hasty/   { include BUNDLE/llm.conf; proxy_buffering off; proxy_read_timeout 1s; proxy_pass http://upstream; }`})
	g.node.Log.Expect(`upstream timed out|Connection refused`)

	each(t, g, "roomy", map[string]int{"400": 400, "429": 429, "500": 500, "504": 504}, func(t *testing.T, c caller, status int) {
		reply := c.post(chatPath, streamChat, standin.Script{Status: status})
		assert.Equal(t, status, reply.Status)
		assert.Contains(t, reply.Body, "The stand-in was told to fail.")
		assert.Equal(t, charge{Failed: 1}, c.charged(1))
	})
	t.Run("no connection", func(t *testing.T) {
		c := g.caller(t, "roomy")
		assert.Equal(t, 502, c.post("/refused"+chatPath, plainChat, standin.Script{}).Status)
		assert.Equal(t, charge{Failed: 1}, c.charged(1))
	})
	t.Run("Nginx stops waiting for a plain reply", func(t *testing.T) {
		c := g.caller(t, "roomy")
		assert.Equal(t, 504, c.post("/hasty"+chatPath, plainChat, standin.Script{Gate: "never"}).Status)
		assert.Equal(t, charge{Input: hiTokens, EstimatedInput: hiTokens, Output: 400, EstimatedOutput: 400}, c.charged(1))
	})
	t.Run("a stream falls silent", func(t *testing.T) {
		c := g.caller(t, "roomy")
		_, _ = io.Copy(io.Discard, c.open("/hasty"+chatPath, streamChat, standin.Script{Events: 200, Text: word, StallAfter: 100, Gate: "never"}))
		assert.InDelta(t, 100, c.charged(1).EstimatedOutput, 20)
	})
}
