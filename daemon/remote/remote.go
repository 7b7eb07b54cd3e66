// Package remote calls a daemon's REST API.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// Daemon is a daemon's address and a token for it.
type Daemon struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// Certificate, if set, is the only one that it may show.
	Certificate []byte `json:"certificate,omitempty"`
}

// Pinned returns a transport that trusts the certificates that known does, whatever their names and signers.
func Pinned(known func(certificate []byte) bool) *http.Transport {
	return &http.Transport{
		DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 32,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
			if !known(state.PeerCertificates[0].Raw) {
				return errors.New("its certificate is not the one that the daemon has announced")
			}
			return nil
		}},
	}
}

func (d Daemon) client() *http.Client {
	if d.Certificate == nil {
		return http.DefaultClient
	}
	transport := Pinned(func(certificate []byte) bool { return bytes.Equal(certificate, d.Certificate) })
	transport.DisableKeepAlives = true
	return &http.Client{Transport: transport}
}

// Raw is a request body that is sent as it is.
type Raw struct {
	ContentType string
	Content     []byte
}

// Problem is an error reply.
type Problem struct{ huma.ErrorModel }

func (p *Problem) Error() string {
	lines := []string{cmp.Or(p.Detail, p.Title)}
	for _, detail := range p.Errors {
		line := detail.Message
		if !strings.Contains(line, detail.Location) {
			line = detail.Location + ": " + line
		}
		if line != lines[0] {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n  ")
}

// Do sends a request to a path under /api/v1 and returns the reply's body. A body other than Raw is sent as JSON.
func (d Daemon) Do(ctx context.Context, method, path string, body any) ([]byte, error) {
	raw, isRaw := body.(Raw)
	if !isRaw && body != nil {
		content, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		raw = Raw{"application/json", content}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(d.URL, "/")+"/api/v1"+path, bytes.NewReader(raw.Content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+d.Token)
	if body != nil {
		request.Header.Set("Content-Type", raw.ContentType)
	}
	response, err := d.client().Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no daemon answers at %s: %w", d.URL, failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode < 300 {
		return content, err
	}
	problem := &Problem{huma.ErrorModel{Status: response.StatusCode, Title: response.Status}}
	_ = json.Unmarshal(content, problem) // A proxy's error page leaves the status to speak.
	return nil, problem
}

// JSON is Do with the reply decoded.
func JSON[T any](ctx context.Context, d Daemon, method, path string, body any) (reply T, err error) {
	content, err := d.Do(ctx, method, path, body)
	if err == nil {
		err = json.Unmarshal(content, &reply)
	}
	return reply, err
}
