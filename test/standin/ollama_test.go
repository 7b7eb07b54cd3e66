package standin_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/standin"
)

type ollamaLine struct {
	Message    struct{ Content string }
	Response   string
	Embeddings [][]float64
	Done       bool
	Input      int `json:"prompt_eval_count"`
	Output     int `json:"eval_count"`
}

func TestOllamaStreamsUnlessToldNotTo(t *testing.T) {
	_, url := serve(t)
	for _, path := range []string{"/api/chat", "/api/generate"} {
		for body, wantLines := range map[string]int{"{}": 4, `{"stream":false}`: 1} {
			var text strings.Builder
			var last ollamaLine
			lines := 0
			for line := range strings.Lines(post(t, url+path, body, scripted).body) {
				lines++
				last = ollamaLine{}
				require.NoError(t, json.Unmarshal([]byte(line), &last))
				require.Equal(t, lines == wantLines, last.Done)
				text.WriteString(last.Message.Content + last.Response)
			}
			require.Equal(t, scriptedText, text.String())
			require.Equal(t, []int{wantLines, 100, 40}, []int{lines, last.Input, last.Output})
		}
	}
}

func TestOllamaLeavesOutZeroCounts(t *testing.T) {
	_, url := serve(t)
	got := post(t, url+"/api/chat", "{}", standin.Script{Output: 4}).body
	require.Contains(t, got, `"eval_count":4`)
	require.NotContains(t, got, "prompt_eval_count")
}

func TestOllamaEmbedsEachInput(t *testing.T) {
	_, url := serve(t)
	var got ollamaLine
	require.NoError(t, json.Unmarshal([]byte(post(t, url+"/api/embed", `{"input":["a","b"]}`, scripted).body), &got))
	require.Len(t, got.Embeddings, 2)
	require.Equal(t, 100, got.Input)
}
