// Package delivery sends a message to a channel in the channel's own format, and reads the answer.
package delivery

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/channel"
)

const (
	timeout   = 10 * time.Second
	maxAnswer = 500
)

// Message is some notices that go together.
type Message struct {
	Notices []alert.Notice
	// Time is when it is sent, in the zone in which people should read its times.
	Time time.Time
}

// id is the same whenever the same notices are sent again.
func (m Message) id() string {
	sum := sha256.New()
	for _, n := range m.Notices {
		fmt.Fprintln(sum, n.ID)
	}
	return fmt.Sprintf("msg_%.16x", sum.Sum(nil))
}

// A sender returns an error when it got no answer.
type sender func(context.Context, channel.Settings, Message) (channel.Attempt, error)

var senders = map[channel.Type]sender{
	channel.Email: sendEmail, channel.Webhook: sendWebhook, channel.Slack: sendSlack,
	channel.DingTalk: sendDingTalk, channel.Feishu: sendFeishu, channel.WeCom: sendWeCom,
}

// Send makes one attempt, and leaves its Time to the caller.
func Send(ctx context.Context, to channel.Settings, m Message) channel.Attempt {
	send, known := senders[to.Type]
	if !known {
		return channel.Attempt{Answer: fmt.Sprintf("this version of Tideweir cannot send to a channel of type %q", to.Type)}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	attempt, err := send(ctx, to, m)
	if err != nil {
		if attempt.Answer = err.Error(); ctx.Err() != nil {
			attempt.Answer = fmt.Sprintf("%s did not answer within %s", to.Destination(), timeout)
		}
	}
	attempt.Answer = clip(strings.TrimSpace(oneLine(to.Redact(attempt.Answer))), maxAnswer)
	return attempt
}

func tlsConfig(to channel.Settings) *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if to.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(to.CA))
	}
	return config
}

// sign is HMAC-SHA256 in base64, which every signing channel uses, each with its own key and text.
func sign(key []byte, text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
