package channel

import (
	"cmp"
	"crypto/x509"
	"net"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tideweir/tideweir/daemon/fault"
)

const maxRecipients = 50

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	kindPattern = regexp.MustCompile(`^(\*|[a-z][a-z0-9_]{0,63})$`)
	hostPattern = regexp.MustCompile(`^[\w.:-]+$`)
)

// fieldsOf names the fields that each type takes, beyond those that all do.
var fieldsOf = map[Type][]string{
	Email:    {"server", "security", "username", "password", "from", "to"},
	Webhook:  {"url", "secret"},
	Slack:    {"url"},
	DingTalk: {"url", "secret"},
	Feishu:   {"url", "secret"},
	WeCom:    {"url"},
}

func (s Settings) check() error {
	switch {
	case !namePattern.MatchString(s.Name):
		return fault.Invalid("name", "must be 1 to 64 letters, digits, dots, dashes and underscores, and start with a letter or digit")
	case fieldsOf[s.Type] == nil:
		return fault.Invalid("type", "must be email, webhook, slack, dingtalk, feishu or wecom")
	case slices.ContainsFunc(s.Kinds, func(kind string) bool { return !kindPattern.MatchString(kind) }):
		return fault.Invalid("kinds", "each must be a kind of alert, such as budget_80, or * for all")
	case s.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(s.CA)):
		return fault.Invalid("ca", "holds no PEM certificate")
	case strings.Contains(s.CA, "PRIVATE KEY"):
		return fault.Invalid("ca", "holds a private key; give only certificates")
	}
	if s.Type == Email {
		return cmp.Or(s.checkFields(), s.checkServer(), s.checkAddresses())
	}
	if err := cmp.Or(s.checkFields(), s.checkURL()); err != nil || s.Type != Webhook {
		return err
	}
	_, err := s.SigningKey()
	return err
}

func (s Settings) checkFields() error {
	for _, field := range []struct{ name, value string }{
		{"url", s.URL},
		{"secret", s.Secret},
		{"server", s.Server},
		{"security", string(s.Security)},
		{"username", s.Username},
		{"password", s.Password},
		{"from", s.From},
		{"to", strings.Join(s.To, ",")},
	} {
		if field.value != "" && !slices.Contains(fieldsOf[s.Type], field.name) {
			return fault.Invalid(field.name, "does not apply to a channel of type %s", s.Type)
		}
		if strings.ContainsFunc(field.value, unicode.IsControl) {
			return fault.Invalid(field.name, "must be one line, without control characters")
		}
	}
	return nil
}

func (s Settings) checkURL() error {
	target, err := url.Parse(s.URL)
	switch {
	case s.URL == "":
		return fault.Invalid("url", "is required for a channel of type %s", s.Type)
	case err != nil || target.Hostname() == "" || target.Scheme != "https" && target.Scheme != "http" || strings.Contains(s.URL, " "):
		return fault.Invalid("url", "is not of the form https://host/path")
	case target.Scheme == "http" && s.Type != Webhook && !isLoopback(target.Hostname()):
		return fault.Invalid("url", "must start with https://, because it holds a token")
	case s.Type == DingTalk && target.Query().Get("access_token") == "":
		return fault.Invalid("url", "has no access_token; copy the whole address from the robot's settings")
	case s.Type == WeCom && target.Query().Get("key") == "":
		return fault.Invalid("url", "has no key; copy the whole address from the robot's settings")
	}
	return nil
}

func (s Settings) checkServer() error {
	host, port, _ := net.SplitHostPort(s.Server)
	number, err := strconv.ParseUint(port, 10, 16)
	switch {
	case err != nil || number == 0 || !hostPattern.MatchString(host):
		return fault.Invalid("server", "must be a host and a port, such as smtp.example.com:587")
	case !slices.Contains([]Security{StartTLS, ImplicitTLS, Unencrypted}, s.Security):
		return fault.Invalid("security", "must be starttls, tls or none")
	case (s.Username == "") != (s.Password == ""):
		return fault.Invalid("password", "and username go together: give both or neither")
	case s.Password != "" && s.Security == Unencrypted && !isLoopback(host):
		return fault.Invalid("security", "none would send the password over the network unencrypted")
	}
	return nil
}

func (s Settings) checkAddresses() error {
	if _, err := mail.ParseAddress(s.From); err != nil {
		return fault.Invalid("from", "%q is not an e-mail address", s.From)
	}
	if len(s.To) == 0 || len(s.To) > maxRecipients {
		return fault.Invalid("to", "must have 1 to %d addresses", maxRecipients)
	}
	for _, address := range s.To {
		if _, err := mail.ParseAddress(address); err != nil {
			return fault.Invalid("to", "%q is not an e-mail address", address)
		}
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || host == "127.0.0.1" || host == "::1" }
