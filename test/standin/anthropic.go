package standin

import (
	"cmp"
	"fmt"
)

var anthropicMessages = &dialect{
	plain: func(c *call) string {
		return message(c, `{"type":"text","text":`+c.wholeText()+"}", `"end_turn"`, messageUsage(c, c.Output))
	},
	stream:  messageStream,
	failure: anthropicFailure, idHeader: "Request-Id",
}

// messageStream reports usage twice: the input and a first output token at the start, and the totals at the end.
func messageStream(c *call) *stream {
	return &stream{
		contentType: eventStream,
		opening: []string{
			namedEvent("message_start", `,"message":`+message(c, "", "null", messageUsage(c, min(c.Output, 1)))),
			namedEvent("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`),
			namedEvent("ping", ""),
		},
		events: c.Events,
		event: always(namedEvent("content_block_delta",
			`,"index":0,"delta":{"type":"text_delta","text":`+c.eventText()+"}")),
		closing: []string{
			namedEvent("content_block_stop", `,"index":0`),
			namedEvent("message_delta", `,"delta":{"stop_reason":"end_turn","stop_sequence":null}`+
				messageUsage(c, c.Output)),
			namedEvent("message_stop", ""),
		},
	}
}

func message(c *call, content, stopReason, usage string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[%s],`+
		`"stop_reason":%s,"stop_sequence":null%s}`, c.id, c.model, content, stopReason, usage)
}

// messageUsage keeps what was read from or written to the cache out of input_tokens.
func messageUsage(c *call, output int) string {
	return c.usage(`,"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,`+
		`"output_tokens":%d,"output_tokens_details":{"thinking_tokens":%d}}`,
		c.Input-c.Cached-c.CacheWrite, c.CacheWrite, c.Cached, output, min(c.Reasoning, output))
}

var anthropicErrorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
	413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error", 529: "overloaded_error",
}

func anthropicFailure(status int, text string) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s}}`,
		cmp.Or(anthropicErrorTypes[status], "api_error"), text)
}
