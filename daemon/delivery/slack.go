package delivery

import (
	"bytes"
	"context"

	"github.com/tideweir/tideweir/daemon/channel"
)

// Slack takes 50 blocks of 3,000 characters each, and is known to refuse more than about 13,000 in all.
var slackRoom = room{bytes: 12_000, entries: 20, entryBytes: 3000}

func sendSlack(ctx context.Context, to channel.Settings, m Message) (channel.Attempt, error) {
	var blocks []object
	for _, paragraph := range m.paragraphs(slackRoom) {
		blocks = append(blocks, object{"type": "section", "text": object{"type": "plain_text", "text": paragraph, "emoji": false}})
	}
	return post{body: object{"text": m.title(), "blocks": blocks}, judge: judgeSlack}.send(ctx, to, m.Time)
}

func judgeSlack(a *channel.Attempt, body []byte) {
	word := string(bytes.TrimSpace(body))
	a.Delivered = a.Delivered && word == "ok"
	a.Unacceptable = a.Unacceptable || word == "invalid_payload" || word == "invalid_blocks"
}
