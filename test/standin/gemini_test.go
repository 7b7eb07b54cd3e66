package standin_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genai"

	"github.com/tideweir/tideweir/test/standin"
)

func geminiModels(t *testing.T, script standin.Script) *genai.Models {
	t.Helper()
	_, url := serve(t)
	header := http.Header{}
	header.Set(script.Header())
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		APIKey: "key", Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: url, Headers: header},
	})
	require.NoError(t, err)
	return client.Models
}

func requireGeminiAnswer(t *testing.T, pieces ...*genai.GenerateContentResponse) {
	t.Helper()
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text())
	}
	require.Equal(t, scriptedText, text.String())

	last := pieces[len(pieces)-1]
	require.Equal(t, "gemini-2.5-flash", last.ModelVersion)
	require.Equal(t, genai.FinishReasonStop, last.Candidates[0].FinishReason)
	usage := last.UsageMetadata
	require.Equal(t, []int32{100, 30, 33, 7, 140}, []int32{
		usage.PromptTokenCount, usage.CachedContentTokenCount, usage.CandidatesTokenCount,
		usage.ThoughtsTokenCount, usage.TotalTokenCount,
	})
}

func TestGeminiSDKReadsAnAnswerWithThoughtsApart(t *testing.T) {
	answer, err := geminiModels(t, scripted).GenerateContent(t.Context(), "gemini-2.5-flash", genai.Text("Hi"), nil)
	require.NoError(t, err)
	requireGeminiAnswer(t, answer)
}

func TestGeminiSDKReadsAStreamOfRunningTotals(t *testing.T) {
	var pieces []*genai.GenerateContentResponse
	var totals []int32
	models := geminiModels(t, scripted)
	for piece, err := range models.GenerateContentStream(t.Context(), "gemini-2.5-flash", genai.Text("Hi"), nil) {
		require.NoError(t, err)
		pieces = append(pieces, piece)
		totals = append(totals, piece.UsageMetadata.CandidatesTokenCount)
	}
	requireGeminiAnswer(t, pieces...)
	require.Equal(t, []int32{0, 11, 22, 33}, totals)
}

func TestAGeminiStreamWithoutSSEIsOneJSONArray(t *testing.T) {
	_, url := serve(t)
	got := post(t, url+"/v1beta/models/gemini-2.5-flash:streamGenerateContent", "{}", scripted)
	var pieces []*genai.GenerateContentResponse
	require.NoError(t, json.Unmarshal([]byte(got.body), &pieces))
	requireGeminiAnswer(t, pieces...)
}

func TestGeminiSDKReadsEmbeddings(t *testing.T) {
	contents := append(genai.Text("a"), genai.Text("b")...)
	answer, err := geminiModels(t, scripted).EmbedContent(t.Context(), "gemini-embedding-001", contents, nil)
	require.NoError(t, err)
	require.Len(t, answer.Embeddings, 2)
	require.Equal(t, []float32{0.25, -0.5, 0.75}, answer.Embeddings[1].Values)
	require.EqualValues(t, 100, answer.UsageMetadata.PromptTokenCount)
}

func TestGeminiSDKReadsAFailure(t *testing.T) {
	_, err := geminiModels(t, standin.Script{Status: 403}).GenerateContent(t.Context(), "m", genai.Text("Hi"), nil)
	var failure genai.APIError
	require.ErrorAs(t, err, &failure)
	require.Equal(t, "PERMISSION_DENIED", failure.Status)
}
