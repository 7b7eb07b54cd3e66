package standin_test

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/standin"
)

var messageParams = anthropic.MessageNewParams{
	Model: "claude-sonnet-4-5", MaxTokens: 100,
	Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hi"))},
}

func anthropicClient(t *testing.T, script standin.Script) *anthropic.Client {
	t.Helper()
	_, url := serve(t)
	return new(anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(url),
		option.WithAPIKey("key"), option.WithMaxRetries(0), option.WithHeader(script.Header())))
}

func TestAnthropicSDKReadsMessagesWithCacheTokensApart(t *testing.T) {
	client := anthropicClient(t, scripted)
	plain, err := client.Messages.New(t.Context(), messageParams)
	require.NoError(t, err)

	stream := client.Messages.NewStreaming(t.Context(), messageParams)
	var accumulated anthropic.Message
	for stream.Next() {
		require.NoError(t, accumulated.Accumulate(stream.Current()))
	}
	require.NoError(t, stream.Err())

	for _, message := range []*anthropic.Message{plain, &accumulated} {
		require.Equal(t, scriptedText, message.Content[0].Text)
		require.Equal(t, anthropic.StopReasonEndTurn, message.StopReason)
		usage := message.Usage
		require.Equal(t, []int64{50, 30, 20, 40, 7}, []int64{
			usage.InputTokens, usage.CacheReadInputTokens, usage.CacheCreationInputTokens,
			usage.OutputTokens, usage.OutputTokensDetails.ThinkingTokens,
		})
	}
}

func TestAnthropicSDKReadsAFailure(t *testing.T) {
	_, err := anthropicClient(t, standin.Script{Status: 529}).Messages.New(t.Context(), messageParams)
	var failure *anthropic.Error
	require.ErrorAs(t, err, &failure)
	require.EqualValues(t, "overloaded_error", failure.Type())
}
