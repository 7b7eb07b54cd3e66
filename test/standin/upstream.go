// Package standin is an LLM upstream for tests and benchmarks. It speaks the vendors' wire formats, answers each
// call as that call's Script says, and keeps exact sums to reconcile a gateway against.
package standin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// A Reply is sent byte for byte, with a flush after each chunk.
type Reply struct {
	Status      int // 200 by default
	ContentType string
	Chunks      []string
}

// Upstream is the stand-in's http.Handler. It is safe for concurrent use.
type Upstream struct {
	accounts
	gates
	pool
	replies sync.Map // name → Reply
	serial  atomic.Int64
}

// New returns an upstream with no calls on record and every gate shut.
func New() *Upstream { return &Upstream{} }

// Register makes reply the answer to calls whose Script.Reply is name.
func (u *Upstream) Register(name string, reply Reply) { u.replies.Store(name, reply) }

func (u *Upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	script, err := readScript(r.Header)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	end := u.begin(script.Account, Request{r.Method, r.URL, r.Header, body})
	defer end(Tally{Abandoned: 1})

	speaks := dialectOf(r)
	c := &call{Script: script, id: strconv.FormatInt(u.serial.Add(1), 10), created: time.Now(), url: r.URL}
	planned := u.plan(speaks, c, body)

	stalls := planned.stream != nil && c.StallAfter > 0
	if !u.work(r.Context(), c.Delay) || (!stalls && !u.pass(r.Context(), c.Gate)) {
		return
	}
	if speaks.idHeader != "" {
		w.Header().Set(speaks.idHeader, "req_"+c.id)
	}
	if planned.stream != nil {
		u.sendStream(r.Context(), w, c, planned.stream, func() { end(planned.outcome) })
		return
	}
	end(planned.outcome)
	w.Header().Set("Content-Length", strconv.Itoa(len(planned.body)))
	writeHeader(w, c, planned.status, "application/json")
	_, _ = io.WriteString(w, planned.body)
}

// An answer is a stream, or else a status and a body.
type answer struct {
	stream  *stream
	status  int
	body    string
	outcome Tally
}

func (u *Upstream) plan(speaks *dialect, c *call, body []byte) answer {
	fail := func(status int, message string) answer {
		return answer{status: status, body: speaks.failure(status, encode(message)), outcome: Tally{Failed: 1}}
	}
	if c.Status >= http.StatusBadRequest {
		return fail(c.Status, "The stand-in was told to fail.")
	}
	if c.Reply != "" {
		registered, ok := u.replies.Load(c.Reply)
		if !ok {
			return fail(http.StatusNotImplemented, fmt.Sprintf("No reply is registered as %q.", c.Reply))
		}
		return answer{stream: verbatim(registered.(Reply)), outcome: Tally{Input: c.Input, Output: c.Output}}
	}
	if speaks == unmetered {
		return answer{status: http.StatusOK, body: "{}"}
	}
	if err := c.readBody(body, speaks); err != nil {
		return fail(http.StatusBadRequest, err.Error())
	}
	outcome := Tally{Input: c.Input, Output: c.Output}
	if speaks.embeds {
		outcome.Output = 0
	}
	if speaks.plain == nil || (speaks.stream != nil && c.streams) {
		return answer{stream: speaks.stream(c), outcome: outcome}
	}
	return answer{status: http.StatusOK, body: speaks.plain(c), outcome: outcome}
}

func verbatim(reply Reply) *stream {
	return &stream{status: reply.Status, contentType: reply.ContentType, events: len(reply.Chunks), event: func(i int) string {
		return reply.Chunks[i]
	}}
}

// sendStream calls complete before the closing events go out, so that a client which has seen the end of its
// reply always finds the call tallied.
func (u *Upstream) sendStream(ctx context.Context, w http.ResponseWriter, c *call, s *stream, complete func()) {
	writeHeader(w, c, cmp.Or(s.status, http.StatusOK), s.contentType)
	controller := http.NewResponseController(w)
	send := func(chunks ...string) bool {
		for _, chunk := range chunks {
			if _, err := io.WriteString(w, chunk); err != nil || controller.Flush() != nil {
				return false
			}
		}
		return true
	}
	if !send(s.opening...) {
		return
	}
	stallAfter := min(c.StallAfter, s.events)
	for i := range s.events {
		if (i > 0 && !sleep(ctx, c.Interval)) || !send(s.event(i)) || (i+1 == stallAfter && !u.pass(ctx, c.Gate)) {
			return
		}
	}
	complete()
	send(s.closing...)
}

func writeHeader(w http.ResponseWriter, c *call, status int, contentType string) {
	w.Header().Set("Content-Type", cmp.Or(contentType, "application/json"))
	for name, value := range c.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
}

// sleep reports whether the client is still there afterwards.
func sleep(ctx context.Context, duration time.Duration) bool {
	if duration <= 0 {
		return true
	}
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
