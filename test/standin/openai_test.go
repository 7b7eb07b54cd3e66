package standin_test

import (
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/standin"
)

var (
	chatParams = openai.ChatCompletionNewParams{
		Model: "gpt-4.1", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hi")},
	}
	includeUsage = openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)}
)

func openAIClient(t *testing.T, basePath string, script standin.Script) *openai.Client {
	t.Helper()
	_, url := serve(t)
	return new(openai.NewClient(option.WithBaseURL(url+basePath), option.WithAPIKey("key"),
		option.WithUnsafeAllowHTTP(), option.WithMaxRetries(0), option.WithHeader(script.Header())))
}

func requireCompletionUsage(t *testing.T, usage openai.CompletionUsage) {
	t.Helper()
	require.Equal(t, []int64{100, 40, 140, 30, 20, 7}, []int64{
		usage.PromptTokens, usage.CompletionTokens, usage.TotalTokens, usage.PromptTokensDetails.CachedTokens,
		usage.PromptTokensDetails.CacheWriteTokens, usage.CompletionTokensDetails.ReasoningTokens,
	})
}

func TestOpenAISDKReadsChatOnOpenAIAndAzurePaths(t *testing.T) {
	for _, basePath := range []string{"/v1", "/openai/v1", "/openai/deployments/mine"} {
		completion, err := openAIClient(t, basePath, scripted).Chat.Completions.New(t.Context(), chatParams)
		require.NoError(t, err)
		require.Equal(t, scriptedText, completion.Choices[0].Message.Content)
		require.Equal(t, "gpt-4.1", completion.Model)
		requireCompletionUsage(t, completion.Usage)
	}
}

func TestOpenAISDKReadsAChatStream(t *testing.T) {
	params := chatParams
	params.StreamOptions = includeUsage
	stream := openAIClient(t, "/v1", scripted).Chat.Completions.NewStreaming(t.Context(), params)
	var whole openai.ChatCompletionAccumulator
	var last openai.ChatCompletionChunk
	for stream.Next() {
		last = stream.Current()
		require.True(t, whole.AddChunk(last))
		require.Equal(t, len(last.Choices) > 0, strings.Contains(last.RawJSON(), `"usage":null`))
	}
	require.NoError(t, stream.Err())
	require.Equal(t, scriptedText, whole.Choices[0].Message.Content)
	require.Equal(t, "stop", whole.Choices[0].FinishReason)
	requireCompletionUsage(t, last.Usage)
}

func TestAChatStreamHasNoUsageUnlessAsked(t *testing.T) {
	_, url := serve(t)
	got := post(t, url+chatPath, streamed, scripted).body
	require.NotContains(t, got, "usage")
	require.True(t, strings.HasSuffix(got, "}\n\ndata: [DONE]\n\n"), got)
}

func TestOpenAISDKReadsCompletions(t *testing.T) {
	client := openAIClient(t, "/v1", scripted)
	params := openai.CompletionNewParams{Model: "davinci-002"}
	completion, err := client.Completions.New(t.Context(), params)
	require.NoError(t, err)
	require.Equal(t, scriptedText, completion.Choices[0].Text)
	requireCompletionUsage(t, completion.Usage)

	params.StreamOptions = includeUsage
	stream := client.Completions.NewStreaming(t.Context(), params)
	var text strings.Builder
	var last openai.Completion
	for stream.Next() {
		last = stream.Current()
		for _, choice := range last.Choices {
			text.WriteString(choice.Text)
		}
	}
	require.NoError(t, stream.Err())
	require.Equal(t, scriptedText, text.String())
	requireCompletionUsage(t, last.Usage)
}

func TestOpenAISDKReadsResponses(t *testing.T) {
	client := openAIClient(t, "/v1", scripted)
	params := responses.ResponseNewParams{Model: "gpt-4.1"}
	plain, err := client.Responses.New(t.Context(), params)
	require.NoError(t, err)

	stream := client.Responses.NewStreaming(t.Context(), params)
	var text strings.Builder
	var last responses.ResponseStreamEventUnion
	for sequence := int64(0); stream.Next(); sequence++ {
		last = stream.Current()
		require.Equal(t, sequence, last.SequenceNumber)
		if delta, ok := last.AsAny().(responses.ResponseTextDeltaEvent); ok {
			text.WriteString(delta.Delta)
		}
	}
	require.NoError(t, stream.Err())
	require.Equal(t, scriptedText, text.String())
	require.Equal(t, "response.completed", last.Type)

	for _, response := range []responses.Response{*plain, last.AsResponseCompleted().Response} {
		require.Equal(t, scriptedText, response.OutputText())
		usage := response.Usage
		require.Equal(t, []int64{100, 40, 140, 30, 20, 7}, []int64{
			usage.InputTokens, usage.OutputTokens, usage.TotalTokens, usage.InputTokensDetails.CachedTokens,
			usage.InputTokensDetails.CacheWriteTokens, usage.OutputTokensDetails.ReasoningTokens,
		})
	}
}

func TestOpenAISDKReadsOneEmbeddingPerInput(t *testing.T) {
	for inputs, input := range map[int]openai.EmbeddingNewParamsInputUnion{
		1: {OfArrayOfTokens: []int64{5, 6, 7}},
		2: {OfArrayOfStrings: []string{"a", "b"}},
	} {
		embeddings, err := openAIClient(t, "/v1", scripted).Embeddings.New(t.Context(),
			openai.EmbeddingNewParams{Model: "text-embedding-3-small", Input: input})
		require.NoError(t, err)
		require.Len(t, embeddings.Data, inputs)
		require.Equal(t, []float64{0.25, -0.5, 0.75}, embeddings.Data[0].Embedding)
		require.EqualValues(t, 100, embeddings.Usage.PromptTokens)
	}
}

func TestOpenAISDKReadsAFailure(t *testing.T) {
	_, err := openAIClient(t, "/v1", standin.Script{Status: 429}).Chat.Completions.New(t.Context(), chatParams)
	var failure *openai.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, "rate_limit_exceeded", failure.Code)
}
