package alerts_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/channel"
)

const mailPassword = "pa55word of the mailbox"

// loopbackCertificate borrows httptest's, and returns the PEM by which to trust it.
func loopbackCertificate() (*tls.Config, string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return &tls.Config{Certificates: server.TLS.Certificates},
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// newMailServer wants a login. It has no mailbox named gone, and the one named busy is full for now.
func newMailServer(t *testing.T, security channel.Security) *receiver {
	t.Helper()
	r := &receiver{}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{receiver: r}, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	config, ca := loopbackCertificate()
	switch security {
	case channel.StartTLS:
		server.TLSConfig = config
	case channel.ImplicitTLS:
		listener = tls.NewListener(listener, config)
	default:
		server.AllowInsecureAuth = true
	}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	t.Cleanup(func() { server.Close() })
	r.settings = channel.Settings{Password: mailPassword, Options: channel.Options{
		Name: "email", Type: channel.Email, Server: listener.Addr().String(), Security: security, CA: ca,
		Username: "tideweir", From: "Tideweir <alerts@example.com>", To: []string{"ops@example.com", "李雷 <li@example.com>"},
	}}
	return r
}

type mailSession struct {
	*receiver
	loggedIn   bool
	recipients []string
}

func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailSession) Logout() error            { return nil }
func (s *mailSession) Reset()                 { s.recipients = nil }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, username, password string) error {
		if s.loggedIn = username == "tideweir" && password == mailPassword; !s.loggedIn {
			return &smtp.SMTPError{Code: 535, Message: "no user has the password " + password}
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if !s.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch to {
	case "gone@example.com":
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	case "busy@example.com":
		return &smtp.SMTPError{Code: 452, Message: "try later"}
	}
	s.recipients = append(s.recipients, to)
	return nil
}

func (s *mailSession) Data(data io.Reader) error {
	letter, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(letter.Header.Get("Subject"))
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	header := http.Header(letter.Header)
	header["Envelope-To"] = s.recipients
	s.accept(received{subject + "\n\n" + strings.ReplaceAll(string(body), "\r\n", "\n"), header})
	return err
}
