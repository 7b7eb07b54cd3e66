// Package channel describes the places that alerts are sent to, and decides when each is sent to.
package channel

import (
	"net/url"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/alert"
)

// Type is the protocol that a channel speaks.
type Type string

const (
	Email    Type = "email"
	Webhook  Type = "webhook"
	Slack    Type = "slack"
	DingTalk Type = "dingtalk"
	Feishu   Type = "feishu"
	WeCom    Type = "wecom"
)

// Security is how the connection to a mail server is protected.
type Security string

const (
	StartTLS    Security = "starttls"
	ImplicitTLS Security = "tls"
	Unencrypted Security = "none"
)

// AllAlerts among a channel's kinds stands for every kind of alert, but for no one-off notice.
const AllAlerts = "*"

// Options are the settings that may be shown.
type Options struct {
	Name     string   `json:"name" doc:"Up to 64 letters, digits, dots, dashes and underscores; it cannot be changed"`
	Type     Type     `json:"type" enum:"email,webhook,slack,dingtalk,feishu,wecom" doc:"It cannot be changed"`
	Kinds    []string `json:"kinds,omitempty" doc:"What it is sent. The default, *, is every alert; one-off notices must be named"`
	Server   string   `json:"server,omitempty" doc:"email: the SMTP server, as host:port"`
	Security Security `json:"security,omitempty" enum:"starttls,tls,none" doc:"email: by default tls on port 465, and otherwise starttls"`
	Username string   `json:"username,omitempty" doc:"email"`
	From     string   `json:"from,omitempty" doc:"email"`
	To       []string `json:"to,omitempty" doc:"email"`
	CA       string   `json:"ca,omitempty" doc:"PEM certificates to trust in place of the system's"`
}

// Settings are all that an admin says about a channel.
type Settings struct {
	Options
	URL      string `json:"url,omitempty" writeOnly:"true" doc:"Every type but email"`
	Secret   string `json:"secret,omitempty" writeOnly:"true" doc:"Signs messages: webhook (made if absent), dingtalk and feishu"`
	Password string `json:"password,omitempty" writeOnly:"true" doc:"email"`
}

// Record is a channel as it is stored, secrets included.
type Record struct {
	Settings
	Status
	Created time.Time `json:"created"`
}

// Channel is a channel as it is shown.
type Channel struct {
	Options
	Status
	Created     time.Time `json:"created"`
	Destination string    `json:"destination" doc:"The mail server, or the URL's scheme and host"`
	Signed      bool      `json:"signed" doc:"Whether it has a secret"`
	Backlog
}

// Backlog counts the notices that a channel has not been given.
type Backlog struct {
	Queued  int `json:"queued" doc:"Notices that are waiting"`
	Dropped int `json:"dropped" doc:"Notices given up on: too old, too many, or refused for their content"`
}

// Destination says where messages go, without the parts of a URL that hold tokens.
func (s Settings) Destination() string {
	if target, err := url.Parse(s.URL); err == nil && s.URL != "" {
		return target.Scheme + "://" + target.Host
	}
	return s.Server
}

// Shown leaves the secrets out.
func (r Record) Shown(backlog Backlog) Channel {
	return Channel{r.Options, r.Status, r.Created, r.Destination(), r.Secret != "", backlog}
}

// Wants reports whether a notice is for this channel. It does not hear the end of an alert older than itself.
func (r Record) Wants(n alert.Notice) bool {
	if n.State == alert.Resolved && n.Alert.Raised.Before(r.Created) {
		return false
	}
	return slices.Contains(r.Kinds, n.Alert.Kind) || n.State != alert.OneOff && slices.Contains(r.Kinds, AllAlerts)
}
