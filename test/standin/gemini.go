package standin

import (
	"cmp"
	"fmt"
)

var (
	geminiGenerate = &dialect{failure: geminiFailure, plain: func(c *call) string {
		return indent(candidate(c, c.wholeText(), `,"finishReason":"STOP"`, c.Events)) + "\n"
	}}
	geminiStreamGenerate = &dialect{failure: geminiFailure, stream: candidateStream}

	geminiEmbed = &dialect{failure: geminiFailure, embeds: true, plain: func(c *call) string {
		return geminiEmbeddings(c, `"embedding":{"values":`+vector+"}")
	}}
	geminiBatchEmbed = &dialect{failure: geminiFailure, embeds: true, plain: func(c *call) string {
		return geminiEmbeddings(c, `"embeddings":[`+list(c.inputs("requests"), always(`{"values":`+vector+"}"))+"]")
	}}
)

// candidateStream sends server-sent events when the query asks for them, and otherwise one JSON array in pieces.
func candidateStream(c *call) *stream {
	text := c.eventText()
	piece := func(i int) string { return candidate(c, text, "", i) }
	last := candidate(c, `""`, `,"finishReason":"STOP"`, c.Events)

	if c.url.Query().Get("alt") == "sse" {
		return &stream{
			contentType: "text/event-stream",
			events:      c.Events,
			event:       func(i int) string { return "data: " + piece(i) + "\r\n\r\n" },
			closing:     []string{"data: " + last + "\r\n\r\n"},
		}
	}
	return &stream{
		contentType: "application/json; charset=UTF-8",
		opening:     []string{"["},
		events:      c.Events,
		event:       func(i int) string { return indent(piece(i)) + "\n,\r\n" },
		closing:     []string{indent(last) + "\n", "]"},
	}
}

// candidate reports running totals, as they stand after eventsDone events. Thoughts are counted beside the
// candidates' tokens, not in them.
func candidate(c *call, text, finish string, eventsDone int) string {
	written := (c.Output - c.Reasoning) * eventsDone / c.Events
	usage := c.usage(`,"usageMetadata":{"promptTokenCount":%d%s,"totalTokenCount":%d%s,`+
		`"promptTokensDetails":[{"modality":"TEXT","tokenCount":%[1]d}]%[5]s}`,
		c.Input, unlessZero("candidatesTokenCount", written), c.Input+written+c.Reasoning,
		unlessZero("cachedContentTokenCount", c.Cached), unlessZero("thoughtsTokenCount", c.Reasoning))
	return fmt.Sprintf(`{"candidates":[{"content":{"parts":[{"text":%s}],"role":"model"}%s,"index":0}]%s,`+
		`"modelVersion":%s,"responseId":%q}`, text, finish, usage, c.model, c.id)
}

func geminiEmbeddings(c *call, embeddings string) string {
	return indent("{"+embeddings+c.usage(`,"usageMetadata":{"promptTokenCount":%d}`, c.Input)+"}") + "\n"
}

var geminiStatuses = map[int]string{
	400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
	429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
}

func geminiFailure(status int, message string) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%q}}`,
		status, message, cmp.Or(geminiStatuses[status], "INTERNAL"))
}
