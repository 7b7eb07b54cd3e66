package synthetic

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"
)

// RealIP is for the http block of the demo's Nginx: it names each made-up client from a header that only
// this machine can send.
const RealIP = "set_real_ip_from 127.0.0.0/8; set_real_ip_from ::1; real_ip_header " + clientHeader + ";\n"

const (
	clientHeader = "X-Demo-Client"
	// maxUnderWay bounds what piles up if Nginx is slow.
	maxUnderWay = 200
)

type object = map[string]any

// sender makes requests to the demo's Nginx, and to nothing else: it uses no proxy, and follows no redirect.
type sender struct {
	ctx       context.Context
	site      string
	transport *http.Transport
	running   sync.WaitGroup
	underWay  chan struct{}
}

// actor is a made-up client.
type actor struct {
	address string
	header  http.Header
	// cookies is nil for a program that keeps none.
	cookies http.CookieJar
}

func program(address, agent string) actor {
	return actor{address: address, header: http.Header{"User-Agent": {agent}, "Accept": {"*/*"}}}
}

// send returns the reply's status, or 0. Headers are names and values in turn.
func (s *sender) send(a actor, method, path, body string, headers ...string) int {
	request, err := http.NewRequestWithContext(s.ctx, method, s.site+path, strings.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header = a.header.Clone()
	request.Header.Set(clientHeader, a.address)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: s.transport, Jar: a.cookies, CheckRedirect: stay}).Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func (s *sender) postJSON(a actor, path string, body object, headers ...string) {
	encoded, _ := json.Marshal(body)
	s.send(a, http.MethodPost, path, string(encoded), append(headers, "Content-Type", "application/json")...)
}

// start acts in the background, unless too much is under way.
func (s *sender) start(act func()) {
	select {
	case s.underWay <- struct{}{}:
		s.running.Go(func() {
			act()
			<-s.underWay
		})
	default:
	}
}

// repeat acts at random moments, so many times a second on average, until the sender stops.
func (s *sender) repeat(perSecond func() float64, act func()) {
	s.running.Go(func() {
		for s.ctx.Err() == nil {
			rate := perSecond()
			if rate == 0 {
				sleep(s.ctx, time.Second)
				continue
			}
			sleep(s.ctx, time.Duration(rand.ExpFloat64()/rate*float64(time.Second)))
			s.start(act)
		}
	})
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
