package llmwire_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

var o200k = sync.OnceValue(codec.NewO200kBase)

func tokensIn(t *testing.T, text string) float64 {
	t.Helper()
	count, err := o200k().Count(text)
	require.NoError(t, err)
	return float64(count)
}

// estimate has the upstream report nothing, so that no correction is learned.
func (c caller) estimate(path, body string) (input, reserved float64) {
	c.t.Helper()
	estimated, held := estimateOf(c.t, c.post(path, body, c.replying("application/json", "{}")))
	return float64(estimated), float64(held)
}

func passages(t *testing.T) map[string]string {
	file, err := os.ReadFile("../fit/testdata/passages.txt")
	require.NoError(t, err)
	byName := map[string]string{}
	for _, section := range strings.Split(string(file), "\n== ")[1:] {
		name, text, _ := strings.Cut(section, "\n")
		byName[name] = text
	}
	return byName
}

// inASCII quotes a text as Python's json does, with an escape for every other character.
func inASCII(text string) string {
	var json strings.Builder
	for _, unit := range utf16.Encode([]rune(quoted(text))) {
		if unit < 0x80 {
			json.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&json, `\u%04x`, unit)
		}
	}
	return json.String()
}

const weatherSchema = `{"type":"object","properties":{"location":{"type":"string","description":"The city and country, such as Lisbon, Portugal"},` +
	`"unit":{"type":"string","enum":["celsius","fahrenheit"]},"days":{"type":"integer","minimum":1,"maximum":14,` +
	`"description":"How many days ahead to forecast"}},"required":["location"],"additionalProperties":false}`

func TestTheEstimateFollowsO200k(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes+"\nmodels: [{name: sharp, media: {image: 5000}}]", rig.Conf{})

	each(t, g, "roomy", map[string]func(string) string{"chats": quoted, "chats in ASCII": inASCII}, func(t *testing.T, c caller, spell func(string) string) {
		var sum, worst float64
		all := passages(t)
		for name, text := range all {
			// OpenAI's template: three tokens and the role for each message, and three to begin the reply.
			want := 3 + (4 + tokensIn(t, "You are a helpful assistant.")) + (4 + tokensIn(t, text))
			got, _ := c.estimate(chatPath, `{"model":"cheap","messages":[{"role":"system","content":"You are a helpful assistant."},`+
				`{"role":"user","content":[{"type":"text","text":`+spell(text)+`}]}]}`)
			off := math.Abs(got-want) / want
			assert.LessOrEqual(t, off, 0.25, name)
			sum, worst = sum+off, max(worst, off)
		}
		t.Logf("%d chats: mean error %.1f%%, worst %.1f%%", len(all), 100*sum/float64(len(all)), 100*worst)
		assert.LessOrEqual(t, sum/float64(len(all)), 0.09)
	})

	tool := `"name":"get_weather","description":"Get the weather forecast for a place.",`
	ten := func(item string) string { return "[" + strings.Repeat(item+",", 9) + item + "]" }
	type schema struct{ path, head, json string }
	t.Run("tools and schemas, against their compact JSON", func(t *testing.T) {
		each(t, g, "roomy", map[string]schema{
			"chat":      {chatPath, `{"messages":[],"tools":`, ten(`{"type":"function","function":{` + tool + `"parameters":` + weatherSchema + `}}`)},
			"anthropic": {"/v1/messages", `{"messages":[],"tools":`, ten(`{` + tool + `"input_schema":` + weatherSchema + `}`)},
			"gemini":    {geminiPath + ":generateContent", `{"contents":[],"tools":`, `[{"functionDeclarations":` + ten(`{`+tool+`"parameters":`+weatherSchema+`}`) + `}]`},
			"format":    {chatPath, `{"messages":[],"response_format":`, `{"type":"json_schema","json_schema":{"name":"forecast","schema":` + weatherSchema + `}}`},
		}, func(t *testing.T, c caller, s schema) {
			got, _ := c.estimate(s.path, s.head+s.json+"}")
			want := tokensIn(t, s.json)
			t.Logf("%+.1f%%", 100*(got-want)/want)
			assert.InEpsilon(t, want, got, 0.15)
		})
	})

	megabyte := strings.Repeat("QUJD", 1<<20/3)
	type sized struct {
		path, body    string
		input, output float64
	}
	part := func(json string, input float64) sized {
		return sized{chatPath, chatSaying("[" + json + "]"), input + 7, 10}
	}
	each(t, g, "images", map[string]sized{
		"token ids":         {"/v1/completions", `{"prompt":[1,2,3,4,5],"max_tokens":10,"n":2,"best_of":3}`, 5, 30},
		"lists of ids":      {"/v1/completions", `{"prompt":[[1,2,3],[4,5]],"max_tokens":10}`, 5, 20},
		"embedded ids":      {"/v1/embeddings", `{"input":[[1,2,3],[4,5]]}`, 5, 0},
		"no cap":            {"/api/generate", `{"context":[1,2,3],"options":{"num_predict":-1}}`, 3, 4096},
		"the larger cap":    {chatPath, `{"messages":[],"max_tokens":50,"max_completion_tokens":5,"n":2}`, 3, 100},
		"candidates":        {geminiPath + ":generateContent", `{"contents":[],"generation_config":{"max_output_tokens":7,"candidate_count":3}}`, 0, 21},
		"a 2 MB image":      part(`{"type":"image_url","image_url":{"url":"data:image/png;base64,`+megabyte+megabyte+`"}}`, 1600),
		"a small image":     part(`{"type":"image_url","image_url":{"url":"https://example.com/a.png","detail":"low"}}`, 85),
		"Anthropic's image": part(`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"`+megabyte+`"}}`, 1600),
		"Gemini's image":    part(`{"inline_data":{"mime_type":"image/png","data":"`+megabyte+`"}}`, 1600),
		"a drawn image":     part(`{"type":"image_generation_call","result":"`+megabyte+`"}`, 1600),
		"audio":             part(`{"type":"input_audio","input_audio":{"format":"mp3","data":"`+megabyte+`"}}`, 2000),
		"a PDF":             part(`{"type":"input_file","file_data":"data:application/pdf;base64,`+megabyte+`"}`, 10_001),
		"a file id":         part(`{"type":"input_file","file_id":"file-1"}`, 2000),
		"the model's table": {"/api/generate", `{"model":"sharp","images":["` + megabyte + `","QUJD"],"options":{"num_predict":1}}`, 10_000, 1},
	}, func(t *testing.T, c caller, s sized) {
		input, reserved := c.estimate(s.path, s.body)
		assert.Equal(t, []float64{s.input, s.output}, []float64{input, reserved - input})
	})
}

func TestLargeTextCannotBeHiddenFromTheEstimate(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{})
	prose := strings.Repeat(passages(t)["English news"]+" ", 40)
	want, text := tokensIn(t, prose), quoted(prose)
	var names, pieces []string
	for i := 0; i+24 < len(prose); i += 24 {
		names = append(names, quoted(fmt.Sprint(prose[i:i+24], i))+":0")
		pieces = append(pieces, `{"type":"text","text":`+quoted(prose[i:i+24])+`}`)
	}
	inSchema := func(json string) string { return `"","tools":[{"function":{"parameters":` + json + `}}]` }

	each(t, g, "roomy", map[string]string{
		"in small parts":            "[" + strings.Join(pieces, ",") + "]",
		"in escapes":                `"` + strings.ReplaceAll(text[1:], "e", `\u0065`),
		"beside a byte of no UTF-8": "[\"\xff0\"," + text + "]",
		"in a name":                 `"","name":` + text,
		"in an unknown field":       `"","x":{"y":[` + text + `]}`,
		"as a type":                 `[{"type":` + text + `}]`,
		"as a member's name":        `{` + text + `:0}`,
		"as many members' names":    `{` + strings.Join(names, ",") + `}`,
		"in cache_control":          `{"cache_control":{"x":` + text + `}}`,
		"as a reference":            `{"conversation":` + text + `}`,
		"in a tool's result":        `[{"type":"tool_result","content":[{"type":"text","text":` + text + `}]}]`,
		"as a tool's image":         `[{"type":"tool_use","name":"f","input":{"image_url":` + text + `}}]`,
		"in a function's reply":     `[{"functionResponse":{"response":{"images":[` + text + `]}}}]`,
		"in a schema":               inSchema(`{"properties":{"file_id":{"description":` + text + `}}}`),
		"in a prompt's variables":   `{"variables":{"image_url":` + text + `}}`,
		"as a document":             `[{"type":"document","source":{"type":"text","data":` + text + `}}]`,
		"as a document in capitals": `[{"type":"document","source":{"Type":"text","data":` + text + `}}]`,
		"as a JSON file":            `[{"inlineData":{"mimeType":"application/json","data":"` + strings.Repeat("QUJD", len(prose)/3) + `"}}]`,
	}, func(t *testing.T, c caller, content string) {
		got, _ := c.estimate(chatPath, chatSaying(content))
		assert.Greater(t, got, 0.75*want)
	})

	t.Run("between the bytes that are sampled", func(t *testing.T) {
		c := g.caller(t, "roomy")
		body := chatSaying(quoted(strings.Repeat(prose[:500]+strings.Repeat(" ", 500), 100)))
		estimates := map[float64]bool{}
		for range 6 {
			got, _ := c.estimate(chatPath, body)
			estimates[got] = true
		}
		assert.Greater(t, len(estimates), 1, "each call samples other bytes")
	})
	t.Run("and settings are not text", func(t *testing.T) {
		c := g.caller(t, "roomy")
		input, _ := estimateOf(t, c.post(chatPath, `{"model":"cheap",`+hi+`,"user":"u-1234","metadata":{"a":`+text+`}}`, standin.Script{}))
		assert.EqualValues(t, hiTokens, input)
	})
}
