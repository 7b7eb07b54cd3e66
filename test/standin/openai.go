package standin

import (
	"fmt"
	"net/http"
)

const openAIIDHeader = "X-Request-Id"

var (
	openAIChat = &dialect{
		plain: chatReply, stream: chatStream, takesStreamOptions: true,
		failure: openAIFailure, idHeader: openAIIDHeader,
	}
	openAICompletions = &dialect{
		plain: completionReply, stream: completionStream, takesStreamOptions: true,
		failure: openAIFailure, idHeader: openAIIDHeader,
	}
	openAIEmbeddings = &dialect{plain: embeddingsReply, embeds: true, failure: openAIFailure, idHeader: openAIIDHeader}
)

func chatReply(c *call) string {
	choice := `{"index":0,"message":{"role":"assistant","content":` + c.wholeText() +
		`,"refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}`
	return indent(completionHead(c, "chatcmpl", "chat.completion")+choice+"]"+completionUsage(c)+
		`,"service_tier":"default"}`) + "\n"
}

func chatStream(c *call) *stream {
	choice := func(delta, finish string) string {
		return `{"index":0,"delta":` + delta + `,"logprobs":null,"finish_reason":` + finish + "}"
	}
	return choiceStream(c, completionHead(c, "chatcmpl", "chat.completion.chunk"),
		choice(`{"role":"assistant","content":"","refusal":null}`, "null"),
		choice(`{"content":`+c.eventText()+"}", "null"),
		choice("{}", `"stop"`))
}

func completionReply(c *call) string {
	return indent(completionHead(c, "cmpl", "text_completion")+textChoice(c.wholeText(), `"stop"`)+"]"+
		completionUsage(c)+"}") + "\n"
}

func completionStream(c *call) *stream {
	return choiceStream(c, completionHead(c, "cmpl", "text_completion"),
		"", textChoice(c.eventText(), "null"), textChoice(`""`, `"stop"`))
}

func textChoice(text, finish string) string {
	return `{"text":` + text + `,"index":0,"logprobs":null,"finish_reason":` + finish + "}"
}

// choiceStream sends usage only when it was asked for: null on every event, then one event with no choices.
func choiceStream(c *call, head, first, text, last string) *stream {
	noUsage := ""
	if c.includeUsage {
		noUsage = `,"usage":null`
	}
	event := func(choice, usage string) string { return "data: " + head + choice + "]" + usage + "}\n\n" }

	s := &stream{contentType: eventStream, events: c.Events, event: always(event(text, noUsage))}
	if first != "" {
		s.opening = []string{event(first, noUsage)}
	}
	s.closing = []string{event(last, noUsage)}
	if c.includeUsage && !c.OmitUsage {
		s.closing = append(s.closing, event("", completionUsage(c)))
	}
	s.closing = append(s.closing, "data: [DONE]\n\n")
	return s
}

// completionHead runs up to the first choice.
func completionHead(c *call, idPrefix, object string) string {
	return fmt.Sprintf(`{"id":"%s-%s","object":%q,"created":%d,"model":%s,"choices":[`,
		idPrefix, c.id, object, c.created.Unix(), c.model)
}

func completionUsage(c *call) string {
	return c.usage(`,"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d,"audio_tokens":0},`+
		`"completion_tokens_details":{"reasoning_tokens":%d,"audio_tokens":0,`+
		`"accepted_prediction_tokens":0,"rejected_prediction_tokens":0}}`,
		c.Input, c.Output, c.Input+c.Output, c.Cached, c.CacheWrite, c.Reasoning)
}

func embeddingsReply(c *call) string {
	embedding := vector
	if string(c.fields["encoding_format"]) == `"base64"` {
		embedding = `"AACAPgAAAL8AAEA/"` // the same vector, as little-endian float32
	}
	data := list(c.inputs("input"), func(i int) string {
		return fmt.Sprintf(`{"object":"embedding","index":%d,"embedding":%s}`, i, embedding)
	})
	return indent(`{"object":"list","data":[`+data+`],"model":`+c.model+
		c.usage(`,"usage":{"prompt_tokens":%d,"total_tokens":%[1]d}`, c.Input)+"}") + "\n"
}

func openAIFailure(status int, message string) string {
	kind, code := "invalid_request_error", "null"
	switch {
	case status == http.StatusUnauthorized:
		code = `"invalid_api_key"`
	case status == http.StatusTooManyRequests:
		kind, code = "requests", `"rate_limit_exceeded"`
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return fmt.Sprintf(`{"error":{"message":%s,"type":%q,"param":null,"code":%s}}`, message, kind, code)
}
