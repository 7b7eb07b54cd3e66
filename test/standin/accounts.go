package standin

import (
	"net/http"
	"net/url"
	"sync"
)

// A Tally sums calls.
type Tally struct {
	Calls     int // every call that arrived
	Failed    int // answered with an error
	Abandoned int // the client left before the end
	// Input and Output count the calls that were answered in full.
	Input, Output int
	// InFlight is the number of calls being answered now, and Peak the most there have been at once.
	InFlight, Peak int
}

// A Request is a call as it arrived.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
}

type account struct {
	tally Tally
	last  Request
}

type accounts struct {
	mu      sync.Mutex
	byLabel map[string]*account
	total   Tally
}

// Account returns the sums of the calls whose Script.Account was label. Unscripted calls have the empty label.
func (a *accounts) Account(label string) Tally {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.find(label).tally
}

// Total returns the sums of all calls.
func (a *accounts) Total() Tally {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.total
}

// LastRequest returns the account's latest call, or the zero Request if it made none.
func (a *accounts) LastRequest(label string) Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.find(label).last
}

// begin records a call's arrival, and returns the function that records its outcome. Only the first outcome counts.
func (a *accounts) begin(label string, request Request) (end func(outcome Tally)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	caller := a.find(label)
	caller.last = request
	caller.tally.begin()
	a.total.begin()

	ended := false
	return func(outcome Tally) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if !ended {
			ended = true
			caller.tally.end(outcome)
			a.total.end(outcome)
		}
	}
}

func (a *accounts) find(label string) *account {
	if a.byLabel == nil {
		a.byLabel = map[string]*account{}
	}
	if a.byLabel[label] == nil {
		a.byLabel[label] = &account{}
	}
	return a.byLabel[label]
}

func (t *Tally) begin() {
	t.Calls++
	t.InFlight++
	t.Peak = max(t.Peak, t.InFlight)
}

func (t *Tally) end(outcome Tally) {
	t.InFlight--
	t.Failed += outcome.Failed
	t.Abandoned += outcome.Abandoned
	t.Input += outcome.Input
	t.Output += outcome.Output
}
