package delivery

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/tideweir/tideweir/daemon/channel"
)

const webhookVersion = 1

// sendWebhook signs as Standard Webhooks lays down, so that receivers can use its libraries.
func sendWebhook(ctx context.Context, to channel.Settings, m Message) (channel.Attempt, error) {
	key, err := to.SigningKey()
	if err != nil {
		return channel.Attempt{}, err
	}
	body, err := json.Marshal(object{"version": webhookVersion, "channel": to.Name, "title": m.title(), "notices": m.Notices})
	if err != nil {
		return channel.Attempt{}, err
	}
	id, timestamp := m.id(), strconv.FormatInt(m.Time.Unix(), 10)
	return post{body: json.RawMessage(body), header: http.Header{
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {timestamp},
		"Webhook-Signature": {"v1," + sign(key, id+"."+timestamp+"."+string(body))},
	}}.send(ctx, to, m.Time)
}
