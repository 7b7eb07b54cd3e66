package posture

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// Window is how much recent traffic a reading covers.
const Window = beats * beat

const (
	beat  = 250 * time.Millisecond
	beats = 8
	// minReplies is the fewest errors or slow replies that say something about a backend.
	minReplies = 10
	// The usual rate and latency follow the traffic over memory, and are of no use before warmUp.
	memory = 10 * time.Minute
	warmUp = time.Minute
	// guessedMargin is how far above the last minutes' rate is expected when there is no baseline.
	guessedMargin = 3
)

// Request is what the pulse needs to know of requests that were admitted or shed.
type Request struct {
	Time       time.Time
	Count      uint32
	ClientHash uint32
	Risky      bool
	Shed       bool
	// Status is 0 when the request did not reach the backend.
	Status   uint16
	Duration time.Duration
}

// crowd counts distinct clients roughly, up to a few hundred.
type crowd [4]uint64

func (c *crowd) add(hash uint32) { c[hash/64%4] |= 1 << (hash % 64) }

func (c *crowd) size() (size int) {
	for _, word := range c {
		size += bits.OnesCount64(word)
	}
	return size
}

type tally struct {
	number                                       int64
	requests, risky, shed, replies, errors, slow float64
	seconds                                      float64
	clients, riskyClients                        crowd
}

// Pulse follows the last moments of a route's or the site's traffic.
type Pulse struct {
	beats                   [beats]tally
	slowAfter               time.Duration
	usualRate, usualLatency float64
	watched                 time.Duration
	readAt                  time.Time
}

func beatOf(at time.Time) int64 { return at.UnixMilli() / beat.Milliseconds() }

// Add counts requests.
func (p *Pulse) Add(r Request) {
	number := beatOf(r.Time)
	t := &p.beats[uint64(number)%beats]
	if t.number > number && t.number <= beatOf(p.readAt)+beats {
		return // from before the window
	}
	if t.number != number {
		*t = tally{number: number}
	}
	count := float64(r.Count)
	t.requests += count
	t.clients.add(r.ClientHash)
	if r.Risky {
		t.risky += count
		t.riskyClients.add(r.ClientHash)
	}
	if r.Shed {
		t.shed += count
	}
	if r.Status == 0 {
		return
	}
	t.replies += count
	t.seconds += count * r.Duration.Seconds()
	if r.Status >= 500 {
		t.errors += count
	}
	if p.slowAfter > 0 && r.Duration > p.slowAfter {
		t.slow += count
	}
}

// Read sums up the last Window. With an expected rate of 0 it guesses one. The usual rate and latency
// learn only while calm.
func (p *Pulse) Read(now time.Time, expected float64, rules policy.Posture, calm bool) Reading {
	var sum tally
	for i := range p.beats {
		t := &p.beats[i]
		if (beatOf(now)-t.number) >= beats || t.number > beatOf(now)+1 {
			continue
		}
		sum.requests, sum.risky, sum.shed = sum.requests+t.requests, sum.risky+t.risky, sum.shed+t.shed
		sum.replies, sum.errors, sum.slow, sum.seconds = sum.replies+t.replies, sum.errors+t.errors, sum.slow+t.slow, sum.seconds+t.seconds
		for word := range t.clients {
			sum.clients[word] |= t.clients[word]
			sum.riskyClients[word] |= t.riskyClients[word]
		}
	}
	r := Reading{
		Rate: sum.requests / Window.Seconds(), Expected: expected, Guessed: expected == 0, Shedding: sum.shed > 0,
		Clients: sum.clients.size(), RiskyClients: sum.riskyClients.size(), RiskyShare: sum.risky / max(sum.requests-sum.shed, 1),
	}
	if r.Guessed && p.watched >= warmUp {
		r.Expected = max(guessedMargin*p.usualRate, 1)
	}
	if sum.errors >= max(minReplies, float64(rules.ErrorShare)*sum.replies) {
		r.Suffering = fmt.Sprintf("%.0f%% of replies are 5xx", 100*sum.errors/sum.replies)
	} else if sum.slow >= max(minReplies, sum.replies/2) {
		r.Suffering = fmt.Sprintf("%.0f%% of replies take over %s", 100*sum.slow/sum.replies, p.slowAfter.Round(time.Millisecond))
	}

	if elapsed := now.Sub(p.readAt); calm && !p.readAt.IsZero() && elapsed > 0 {
		p.watched = min(p.watched+elapsed, memory)
		weight := math.Min(elapsed.Seconds()/p.watched.Seconds(), 1)
		p.usualRate += (r.Rate - p.usualRate) * weight
		if sum.replies > 0 {
			p.usualLatency += (sum.seconds/sum.replies - p.usualLatency) * min(elapsed.Seconds(), 1) / memory.Seconds()
		}
	}
	p.readAt = now
	// A route that is always slow, such as an export, is judged against itself.
	p.slowAfter = max(time.Duration(rules.Latency), time.Duration(3*p.usualLatency*float64(time.Second)))
	return r
}
