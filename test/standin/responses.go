package standin

import (
	"cmp"
	"fmt"
)

var openAIResponses = &dialect{
	plain:   func(c *call) string { return indent(finishedResponse(c)) },
	stream:  responseStream,
	failure: openAIFailure, idHeader: openAIIDHeader,
}

func responseStream(c *call) *stream {
	event := func(sequence int, name, fields string) string {
		return namedEvent("response."+name, fmt.Sprintf(`,"sequence_number":%d,%s`, sequence, fields))
	}
	place := `"item_id":"msg_` + c.id + `","output_index":0,"content_index":0,`
	started := `"response":` + response(c, "in_progress", "", "")
	opening := []string{
		event(0, "created", started),
		event(1, "in_progress", started),
		event(2, "output_item.added", `"output_index":0,"item":`+outputMessage(c, "in_progress", "")),
		event(3, "content_part.added", place+`"part":`+outputText(`""`)),
	}
	delta := place + `"delta":` + c.eventText() + `,"logprobs":[]`
	text, next := c.wholeText(), len(opening)+c.Events
	return &stream{
		contentType: eventStream,
		opening:     opening,
		events:      c.Events,
		event:       func(i int) string { return event(len(opening)+i, "output_text.delta", delta) },
		closing: []string{
			event(next, "output_text.done", place+`"text":`+text+`,"logprobs":[]`),
			event(next+1, "content_part.done", place+`"part":`+outputText(text)),
			event(next+2, "output_item.done", `"output_index":0,"item":`+outputMessage(c, "completed", outputText(text))),
			event(next+3, "completed", `"response":`+finishedResponse(c)),
		},
	}
}

func finishedResponse(c *call) string {
	usage := c.usage(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}`,
		c.Input, c.Cached, c.CacheWrite, c.Output, c.Reasoning, c.Input+c.Output)
	return response(c, "completed", outputMessage(c, "completed", outputText(c.wholeText())), usage)
}

func response(c *call, status, output, usage string) string {
	return fmt.Sprintf(`{"id":"resp_%s","object":"response","created_at":%d,"status":%q,"error":null,`+
		`"incomplete_details":null,"instructions":null,"model":%s,"output":[%s],"parallel_tool_calls":true,`+
		`"temperature":1.0,"tool_choice":"auto","tools":[],"top_p":1.0,"usage":%s,"user":null,"metadata":{}}`,
		c.id, c.created.Unix(), status, c.model, output, cmp.Or(usage, "null"))
}

func outputMessage(c *call, status, content string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","status":%q,"content":[%s],"role":"assistant"}`,
		c.id, status, content)
}

func outputText(text string) string {
	return `{"type":"output_text","annotations":[],"logprobs":[],"text":` + text + "}"
}
