package delivery

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/channel"
)

var (
	// DingTalk and Feishu take 20,000 bytes, and JSON can double the length of a text.
	robotRoom = room{bytes: 9000, entries: 20, entryBytes: 9000}
	weComRoom = room{bytes: 2048, entries: 20, entryBytes: 2048}
)

// robotCodes describes the answers of a group robot. All three vendors report failure with status 200 and a code.
type robotCodes struct {
	field string
	// throttled asks for a pause; unacceptable refuses the content.
	throttled, unacceptable []int
	pause                   time.Duration
}

var (
	dingTalkCodes = robotCodes{
		field: "errcode", throttled: []int{410100, 130101}, pause: 10 * time.Minute,
		unacceptable: []int{430101, 430102, 430103, 430104, 460101},
	}
	feishuCodes = robotCodes{field: "code", throttled: []int{11232}, pause: time.Minute}
	weComCodes  = robotCodes{field: "errcode", throttled: []int{45009}, pause: time.Minute}
)

func (codes robotCodes) judge(a *channel.Attempt, body []byte) {
	var reply object
	_ = json.Unmarshal(body, &reply) // a reply without a code, such as a proxy's page, is a failure
	code, found := reply[codes.field].(float64)
	a.Delivered = a.Delivered && found && code == 0
	a.Unacceptable = a.Unacceptable || slices.Contains(codes.unacceptable, int(code))
	if slices.Contains(codes.throttled, int(code)) {
		a.Pause = max(a.Pause, codes.pause)
	}
}

func sendDingTalk(ctx context.Context, to channel.Settings, m Message) (channel.Attempt, error) {
	p := post{body: object{"msgtype": "text", "text": object{"content": m.text(robotRoom)}}, judge: dingTalkCodes.judge}
	if to.Secret != "" {
		timestamp := strconv.FormatInt(m.Time.UnixMilli(), 10)
		p.query = url.Values{"timestamp": {timestamp}, "sign": {sign([]byte(to.Secret), timestamp+"\n"+to.Secret)}}
	}
	return p.send(ctx, to, m.Time)
}

// sendFeishu uses a post's text element, because Feishu reads tags in its "text" messages.
func sendFeishu(ctx context.Context, to channel.Settings, m Message) (channel.Attempt, error) {
	title, text, _ := strings.Cut(m.text(robotRoom), paragraphBreak)
	body := object{"msg_type": "post", "content": object{"post": object{
		"en_us": object{"title": title, "content": [][]object{{{"tag": "text", "text": text}}}},
	}}}
	if to.Secret != "" {
		// Unlike DingTalk, Feishu makes this the key, and signs nothing with it.
		timestamp := strconv.FormatInt(m.Time.Unix(), 10)
		body["timestamp"], body["sign"] = timestamp, sign([]byte(timestamp+"\n"+to.Secret), "")
	}
	return post{body: body, judge: feishuCodes.judge}.send(ctx, to, m.Time)
}

func sendWeCom(ctx context.Context, to channel.Settings, m Message) (channel.Attempt, error) {
	return post{body: object{"msgtype": "text", "text": object{"content": m.text(weComRoom)}}, judge: weComCodes.judge}.send(ctx, to, m.Time)
}
