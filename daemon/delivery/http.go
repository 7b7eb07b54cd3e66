package delivery

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tideweir/tideweir/daemon/channel"
)

const maxReply = 64 << 10

type object = map[string]any

// post is one HTTP request to a channel.
type post struct {
	// body is sent as JSON.
	body   any
	header http.Header
	// query is added to the URL's own.
	query url.Values
	// judge reads the reply's body, for the vendors whose status does not tell all.
	judge func(a *channel.Attempt, body []byte)
}

func (p post) send(ctx context.Context, to channel.Settings, now time.Time) (channel.Attempt, error) {
	response, err := p.do(ctx, to)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // the wrapper spells out the URL
	}
	if err != nil {
		return channel.Attempt{}, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReply)) // the status stands even if the body breaks off

	status := response.StatusCode
	attempt := channel.Attempt{
		Delivered:    status/100 == 2,
		Answer:       fmt.Sprintf("HTTP %d %s", status, body),
		Unacceptable: status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity,
		Pause:        retryAfter(response.Header.Get("Retry-After"), now),
	}
	if status/100 == 3 {
		attempt.Answer = fmt.Sprintf("HTTP %d: redirects are not followed; give the channel the final URL", status)
	} else if p.judge != nil {
		p.judge(&attempt, body)
	}
	return attempt, nil
}

func (p post) do(ctx context.Context, to channel.Settings) (*http.Response, error) {
	body, err := json.Marshal(p.body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if len(p.query) > 0 {
		query := request.URL.Query()
		maps.Copy(query, p.query)
		request.URL.RawQuery = query.Encode()
	}
	maps.Copy(request.Header, p.header)
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("User-Agent", "Tideweir")

	client := http.Client{
		// Messages are too far apart for a kept connection to pay.
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig(to), DisableKeepAlives: true, MaxResponseHeaderBytes: maxReply,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return client.Do(request)
}

func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return at.Sub(now)
	}
	return 0
}
