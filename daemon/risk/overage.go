// Package risk judges clients by their events: it scores their behaviour, and picks their rung.
package risk

import (
	"fmt"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/evict"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/threshold"
)

const (
	// minExcess keeps a person who retries a tightly limited form from being banned.
	minExcess = 50
	// A fast flooder has sent so many requests, at this rate, at so many times its limit, and for so long.
	floodRequests, floodRate, floodFactor, floodSeconds = 300, 100, 10, 0.5

	maxTracked  = 100_000
	forgetAfter = 10 * time.Minute
)

// Offence is a client, or a device, that has earned a ban.
type Offence struct {
	rung.Subject
	Route  string
	At     time.Time
	Shadow bool
	Reason string
	// Rules are those of the policy that the client is under.
	Rules policy.AutoBan
}

// Overage finds the clients that keep far over their limit. Each refusal adds to a client's excess, which
// drains at the rate of refusals that the policy tolerates, so a short burst or a slight overshoot fades.
type Overage struct {
	clients map[client.ID]*record
}

type record struct {
	// ignoreUntil discards events that were on their way when the client was banned or pardoned.
	ignoreUntil time.Time
	last        time.Time
	routes      map[uint32]*streak
}

type streak struct {
	start, last time.Time
	excess      float64
	refused     int64
	seconds     int
}

// NewOverage returns a tracker that has seen nothing.
func NewOverage() *Overage { return &Overage{clients: map[client.ID]*record{}} }

// Observe takes a throttled event with the threshold that it met, and returns an offence when the client
// has now earned a ban.
func (o *Overage) Observe(e event.Event, route string, limit threshold.Threshold, rules policy.AutoBan) *Offence {
	r := o.clients[e.Client]
	if r == nil {
		evict.MakeRoom(o.clients, maxTracked, func(r *record) int64 { return r.last.UnixMilli() })
		r = &record{routes: map[uint32]*streak{}}
		o.clients[e.Client] = r
	}
	if !e.Time.After(r.ignoreUntil) {
		return nil
	}
	r.last = e.Time
	s := r.routes[e.Route]
	if s != nil && e.Time.After(s.last) {
		s.excess -= e.Time.Sub(s.last).Seconds() * limit.ClientRate * float64(rules.Factor-1)
		if e.Time.Unix() > s.last.Unix() {
			s.seconds++
		}
		s.last = e.Time
	}
	if s == nil || s.excess < 0 {
		s = &streak{start: e.Time, last: e.Time}
		r.routes[e.Route] = s
	}
	s.excess += float64(e.Count)
	s.refused += int64(e.Count)
	// Counting the seconds with a refusal tells a flood from one burst that a late retry follows.
	lasted := min(s.last.Sub(s.start), time.Duration(s.seconds)*time.Second)
	sustained := s.excess >= max(minExcess, limit.ClientBurst) && lasted >= time.Duration(rules.Sustain)
	// A heavy page may ask for its assets as fast as any flooder.
	if !sustained && (!rules.Hasty() || (e.Is(event.Asset) && e.Is(event.Referred)) || !s.flooding(limit)) {
		return nil
	}
	return &Offence{
		Subject: rung.Subject{Client: e.Client}, Route: route, At: e.Time, Shadow: e.Outcome.Shadow(), Rules: rules,
		Reason: fmt.Sprintf("kept above %g times its limit of %s on route %s: %d requests over it in %s",
			rules.Factor, threshold.FormatRate(limit.ClientRate), route, s.refused, s.last.Sub(s.start).Round(100*time.Millisecond)),
	}
}

// flooding also counts the time that the client took to empty its bucket.
func (s *streak) flooding(limit threshold.Threshold) bool {
	const batch = 0.1 // seconds that the first event stands for
	refused, seconds := float64(s.refused), s.last.Sub(s.start).Seconds()+batch
	rate := refused / seconds
	return s.excess >= minExcess && refused+limit.ClientBurst >= floodRequests && rate >= max(floodRate, floodFactor*limit.ClientRate) &&
		min(seconds, float64(s.seconds+1))+limit.ClientBurst/rate >= floodSeconds
}

// Clear wipes a client's excess and ignores its events up to a time.
func (o *Overage) Clear(id client.ID, until time.Time) {
	o.clients[id] = &record{ignoreUntil: until, last: until, routes: map[uint32]*streak{}}
}

// Forget drops the clients that have gone quiet.
func (o *Overage) Forget(now time.Time) {
	for id, r := range o.clients {
		if now.Sub(r.last) > forgetAfter {
			delete(o.clients, id)
		}
	}
}

// BanLength returns how long a client is banned for, given its earlier automatic bans.
func BanLength(rules policy.AutoBan, earlier int) time.Duration {
	length := rules.Duration
	for ; earlier > 0 && length < rules.MaxDuration; earlier-- {
		length *= 2
	}
	return time.Duration(min(length, rules.MaxDuration))
}
