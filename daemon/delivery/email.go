package delivery

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/tideweir/tideweir/daemon/channel"
)

// smtpTooLarge is the reply to a message that is larger than the server takes.
const smtpTooLarge = 552

var emailRoom = room{bytes: 256 << 10, entries: channel.GroupSize, entryBytes: 64 << 10}

func sendEmail(ctx context.Context, to channel.Settings, m Message) (channel.Attempt, error) {
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(letter.From(to.From), letter.To(to.To...)); err != nil {
		return channel.Attempt{}, err
	}
	from := letter.GetFrom()[0].Address
	letter.Subject(m.title())
	letter.SetDateWithValue(m.Time)
	letter.SetMessageIDWithValue(m.id() + "." + to.Name + from[strings.LastIndex(from, "@"):])
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, m.text(emailRoom)+"\n")

	server, err := dialSMTP(ctx, to)
	if err != nil {
		return channel.Attempt{}, err
	}
	defer server.Quit() //nolint:errcheck // the message's fate is known by then
	refusals, err := address(server, letter)
	if err != nil {
		return channel.Attempt{}, err
	}
	answer, err := transmit(server, letter)
	if err != nil {
		return channel.Attempt{Unacceptable: smtpCode(err) == smtpTooLarge}, fmt.Errorf("the message was refused: %w", err)
	}
	return channel.Attempt{Delivered: true, Partial: len(refusals) > 0, Answer: strings.Join(append(refusals, "250 "+answer), "; ")}, nil
}

// dialSMTP returns a connection that is encrypted and logged in as the settings ask, and closes when ctx ends.
func dialSMTP(ctx context.Context, to channel.Settings) (*smtp.Client, error) {
	host, _, _ := net.SplitHostPort(to.Server)
	config := tlsConfig(to)
	config.ServerName = host
	dial := new(net.Dialer).DialContext
	if to.Security == channel.ImplicitTLS {
		dial = (&tls.Dialer{Config: config}).DialContext
	}
	options := []mail.Option{
		mail.WithTLSConfig(config),
		// The library's own dialer neither follows ctx once connected, nor closes after a failed login.
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) {
			connection, err := dial(ctx, "tcp", to.Server)
			if err == nil {
				context.AfterFunc(ctx, func() { connection.Close() })
			}
			return connection, err
		}),
	}
	if to.Security != channel.StartTLS {
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if to.Username != "" {
		options = append(options, mail.WithUsername(to.Username), mail.WithPassword(to.Password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	client, err := mail.NewClient(host, options...)
	if err != nil {
		return nil, err
	}
	return client.DialToSMTPClientWithContext(ctx)
}

// address names the sender and the recipients. One closed mailbox must not silence the alert for everyone, so
// those refused for good are only reported.
func address(server *smtp.Client, letter *mail.Msg) (refusals []string, err error) {
	from, fromErr := letter.GetSender(false)
	recipients, err := letter.GetRecipients()
	if err := errors.Join(fromErr, err); err != nil {
		return nil, err
	}
	if err := server.Mail(from); err != nil {
		return nil, fmt.Errorf("the sender was refused: %w", err)
	}
	for _, recipient := range recipients {
		if err := server.Rcpt(recipient); err != nil {
			refusals = append(refusals, fmt.Sprintf("%s was refused: %v", recipient, err))
			if smtpCode(err)/100 != 5 || len(refusals) == len(recipients) {
				return nil, errors.New(strings.Join(refusals, "; "))
			}
		}
	}
	return refusals, nil
}

func transmit(server *smtp.Client, letter *mail.Msg) (answer string, err error) {
	data, err := server.Data()
	if err != nil {
		return "", err
	}
	if _, err := letter.WriteTo(data); err != nil {
		return "", err
	}
	err = data.Close()
	if closed, ok := data.(*smtp.DataCloser); ok {
		answer = closed.ServerResponse()
	}
	return answer, err
}

func smtpCode(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}
