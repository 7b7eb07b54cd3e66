package llmwire_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genai"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// An sdkCall is one call by an official SDK with its default retries. A cap of 0 is left out.
type sdkCall struct {
	caller
	model    string
	cap      int64
	streams  bool
	answer   standin.Script
	attempts atomic.Int64
}

func (s *sdkCall) RoundTrip(request *http.Request) (*http.Response, error) {
	s.attempts.Add(1)
	request = request.Clone(request.Context())
	request.Header.Set(s.script(s.answer))
	return s.node.Client.Transport.RoundTrip(request)
}

func (s *sdkCall) openAI() *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(s.node.URL+"/v1"), option.WithAPIKey(s.secret),
		option.WithUnsafeAllowHTTP(), option.WithHTTPClient(&http.Client{Transport: s})))
}

func join[T any](stream interface {
	Next() bool
	Current() T
	Err() error
}, text func(T) string,
) (string, error) {
	var whole strings.Builder
	for stream.Next() {
		whole.WriteString(text(stream.Current()))
	}
	return whole.String(), stream.Err()
}

func viaChat(s *sdkCall) (string, error) {
	params := openai.ChatCompletionNewParams{Model: s.model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hi")}}
	if s.cap != 0 {
		params.MaxCompletionTokens = openai.Int(s.cap)
	}
	if s.streams {
		return join(s.openAI().Chat.Completions.NewStreaming(s.t.Context(), params),
			func(chunk openai.ChatCompletionChunk) string { return chunk.Choices[0].Delta.Content })
	}
	reply, err := s.openAI().Chat.Completions.New(s.t.Context(), params)
	if err != nil {
		return "", err
	}
	return reply.Choices[0].Message.Content, nil
}

func viaCompletions(s *sdkCall) (string, error) {
	params := openai.CompletionNewParams{
		Model: openai.CompletionNewParamsModel(s.model), Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String("Hi")},
	}
	if s.cap != 0 {
		params.MaxTokens = openai.Int(s.cap)
	}
	if s.streams {
		return join(s.openAI().Completions.NewStreaming(s.t.Context(), params),
			func(chunk openai.Completion) string { return chunk.Choices[0].Text })
	}
	reply, err := s.openAI().Completions.New(s.t.Context(), params)
	if err != nil {
		return "", err
	}
	return reply.Choices[0].Text, nil
}

func viaResponses(s *sdkCall) (string, error) {
	params := responses.ResponseNewParams{Model: s.model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("Hi")}}
	if s.cap != 0 {
		params.MaxOutputTokens = openai.Int(s.cap)
	}
	if s.streams {
		return join(s.openAI().Responses.NewStreaming(s.t.Context(), params),
			func(event responses.ResponseStreamEventUnion) string { return event.Delta })
	}
	reply, err := s.openAI().Responses.New(s.t.Context(), params)
	if err != nil {
		return "", err
	}
	return reply.OutputText(), nil
}

func viaAnthropic(s *sdkCall) (string, error) {
	client := anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(), anthropicoption.WithBaseURL(s.node.URL),
		anthropicoption.WithAPIKey(s.secret), anthropicoption.WithHTTPClient(&http.Client{Transport: s}))
	params := anthropic.MessageNewParams{
		Model: s.model, MaxTokens: s.cap, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hi"))},
	}
	if s.streams {
		return join(client.Messages.NewStreaming(s.t.Context(), params),
			func(event anthropic.MessageStreamEventUnion) string { return event.Delta.Text })
	}
	reply, err := client.Messages.New(s.t.Context(), params)
	if err != nil {
		return "", err
	}
	return reply.Content[0].Text, nil
}

func (s *sdkCall) gemini() *genai.Models {
	client, err := genai.NewClient(s.t.Context(), &genai.ClientConfig{
		APIKey: s.secret, Backend: genai.BackendGeminiAPI, HTTPClient: &http.Client{Transport: s},
		HTTPOptions: genai.HTTPOptions{BaseURL: s.node.URL},
	})
	require.NoError(s.t, err)
	return client.Models
}

func viaGemini(s *sdkCall) (string, error) {
	config := &genai.GenerateContentConfig{MaxOutputTokens: int32(s.cap)}
	if !s.streams {
		reply, err := s.gemini().GenerateContent(s.t.Context(), s.model, genai.Text("Hi"), config)
		if err != nil {
			return "", err
		}
		return reply.Text(), nil
	}
	var whole strings.Builder
	for piece, err := range s.gemini().GenerateContentStream(s.t.Context(), s.model, genai.Text("Hi"), config) {
		if err != nil {
			return whole.String(), err
		}
		whole.WriteString(piece.Text())
	}
	return whole.String(), nil
}

type sdk struct {
	call func(*sdkCall) (string, error)
	// failure returns the status and the kind from the SDK's own type of error.
	failure    func(error) (int, string)
	kinds      map[int]string
	cacheWrite int64
}

func openAISDK(call func(*sdkCall) (string, error)) sdk {
	return sdk{call, func(err error) (int, string) {
		if failure, ok := errors.AsType[*openai.Error](err); ok {
			return failure.StatusCode, failure.Code
		}
		return 0, ""
	}, map[int]string{400: "invalid_request", 401: "invalid_api_key", 403: "model_not_allowed", 429: "rate_limit_exceeded"}, 20}
}

var sdks = map[string]sdk{
	"chat": openAISDK(viaChat), "completions": openAISDK(viaCompletions), "responses": openAISDK(viaResponses),
	"anthropic": {viaAnthropic, func(err error) (int, string) {
		if failure, ok := errors.AsType[*anthropic.Error](err); ok {
			return failure.StatusCode, string(failure.Type())
		}
		return 0, ""
	}, map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}, 20},
	"gemini": {viaGemini, func(err error) (int, string) {
		failure, _ := errors.AsType[genai.APIError](err)
		return failure.Code, failure.Status
	}, map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 429: "RESOURCE_EXHAUSTED"}, 0},
}

func TestOfficialSDKsGetTheirAnswersAndTheLedgerHasTheProvidersCounts(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})
	answer := standin.Script{Input: 100, Cached: 30, CacheWrite: 20, Output: 40, Reasoning: 7, Events: 3, Text: "Hé \"x\"\n"}

	each(t, g, "roomy", sdks, func(t *testing.T, c caller, sdk sdk) {
		for i, streams := range []bool{false, true} {
			text, err := sdk.call(&sdkCall{caller: c, model: "cheap", cap: 50, streams: streams, answer: answer})
			require.NoError(t, err)
			assert.Equal(t, strings.Repeat(answer.Text, 3), text)
			calls := int64(i + 1)
			assert.Equal(t, charge{Input: 100 * calls, Output: 40 * calls, Cached: 30 * calls, CacheWrite: sdk.cacheWrite * calls}, c.charged(calls))
		}
		for _, call := range get[api.List[usage.Call]](c, "/calls").Items {
			assert.Equal(t, "cheap", call.Model)
			assert.Regexp(t, `^(req_)?\d+$`, call.RequestID)
		}
	})
	t.Run("embeddings", func(t *testing.T) {
		s := &sdkCall{caller: g.caller(t, "roomy"), answer: answer}
		_, err := s.openAI().Embeddings.New(t.Context(), openai.EmbeddingNewParams{
			Model: "cheap", Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: []string{"a", "b"}},
		})
		require.NoError(t, err)
		_, err = s.gemini().EmbedContent(t.Context(), "cheap", genai.Text("a"), nil)
		require.NoError(t, err)
		assert.Equal(t, charge{Input: 200}, s.charged(2))
	})
}

func TestOfficialSDKsReportRefusalsAsTheirOwnErrorsAndDoNotRetry(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})

	each(t, g, "daily", sdks, func(t *testing.T, spent caller, sdk sdk) {
		require.Equal(t, 200, spent.post(chatPath, plainChat, standin.Script{}).Status)
		stranger := spent
		stranger.secret = "not-a-key"
		for _, refused := range []struct {
			status int
			caller caller
			cap    int64
		}{
			{400, g.caller(t, "roomy"), -1},
			{401, stranger, 10},
			{403, g.caller(t, "listed"), 10},
			{429, g.caller(t, "tight"), 301}, // can never fit
			{429, spent, 10},                 // until midnight
		} {
			for _, streams := range []bool{false, true} {
				call := &sdkCall{caller: refused.caller, model: "dear", cap: refused.cap, streams: streams}
				_, err := sdk.call(call)
				status, kind := sdk.failure(err)
				assert.Equal(t, refused.status, status, err)
				assert.Equal(t, sdk.kinds[refused.status], kind)
				assert.EqualValues(t, 1, call.attempts.Load())
			}
		}
	})
}

func TestOfficialSDKsReportAStreamThatOutranTheQuota(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})

	each(t, g, "tight", sdks, func(t *testing.T, c caller, sdk sdk) {
		answer := standin.Script{Input: 8, Output: 2000, Events: 2000, Text: word, StallAfter: 1000, Gate: "never"}
		text, err := sdk.call(&sdkCall{caller: c, model: "cheap", streams: true, answer: answer})

		require.ErrorContains(t, err, "used up the key's quota")
		if failure, ok := errors.AsType[*ssestream.StreamError](err); ok {
			assert.Contains(t, failure.Message, sdk.kinds[429])
		} else {
			_, kind := sdk.failure(err)
			assert.Equal(t, sdk.kinds[429], kind, err)
		}
		assert.InDelta(t, 295, strings.Count(text, word), 60)
		charged := c.charged(1)
		assert.InDelta(t, 300, charged.Input+charged.Output, 15)
		rig.Eventually(t, "the upstream is hung up on", func() bool { return c.Upstream.Account(c.id).Abandoned == 1 })
	})
}
