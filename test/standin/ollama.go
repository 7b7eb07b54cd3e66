package standin

import "time"

var (
	ollamaChat = ollamaGeneration(func(text string) string {
		return `"message":{"role":"assistant","content":` + text + "}"
	})
	ollamaGenerate = ollamaGeneration(func(text string) string { return `"response":` + text })

	ollamaEmbed = &dialect{failure: ollamaFailure, embeds: true, plain: func(c *call) string {
		return `{"model":` + c.model + `,"embeddings":[` + list(c.inputs("input"), always(vector)) +
			`],"total_duration":3000,"load_duration":1000` + c.usage("%s", unlessZero("prompt_eval_count", c.Input)) + "}"
	}}
)

// ollamaGeneration serves chat and generate, which differ only in the field that holds the text.
func ollamaGeneration(textField func(text string) string) *dialect {
	head := func(c *call, text string) string {
		return `{"model":` + c.model + `,"created_at":"` + c.created.UTC().Format(time.RFC3339Nano) + `",` + textField(text)
	}
	done := func(c *call, text string) string {
		return head(c, text) + `,"done":true,"done_reason":"stop","total_duration":3000,"load_duration":1000` +
			c.usage(`%s,"prompt_eval_duration":1000%s,"eval_duration":1000`,
				unlessZero("prompt_eval_count", c.Input), unlessZero("eval_count", c.Output)) + "}"
	}
	return &dialect{
		streamsByDefault: true,
		failure:          ollamaFailure,
		plain:            func(c *call) string { return done(c, c.wholeText()) },
		stream: func(c *call) *stream {
			return &stream{
				contentType: "application/x-ndjson",
				events:      c.Events,
				event:       always(head(c, c.eventText()) + `,"done":false}` + "\n"),
				closing:     []string{done(c, `""`) + "\n"},
			}
		},
	}
}

func ollamaFailure(_ int, message string) string { return `{"error":` + message + "}" }
