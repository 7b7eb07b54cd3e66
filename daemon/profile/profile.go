// Package profile sums up what one client, or one device, has been doing, in a few hundred bytes.
package profile

import (
	"math"
	"slices"

	"github.com/tideweir/tideweir/daemon/event"
)

// Count names one of a profile's counts. Each fades, so that it stands for about the last minute.
type Count uint8

const (
	Requests Count = iota
	Assets
	// Dynamic is every request but an asset's. The counts below it are parts of it.
	Dynamic
	Pages
	Writes
	Sensitive
	LoggedOut
	// Unreferred has no referer on a site whose visitors have.
	Unreferred
	Browser
	Posing
	// Intruding is a program on pages that people use, and Bare a browser where browsers go on to fetch assets.
	Intruding
	Bare
	Jumps
	Direct
	NewConnections
	Served
	Errors
	OverLimit
	Unanswered
	// Seconds is the time that its requests took.
	Seconds
	counts
)

const (
	minute = 60
	// Seconds are counted one by one for so long.
	window = 16
	// A wrong answer weighs as much as so many challenges left unanswered.
	wrongAnswer = 10
)

// Horizons are the spans, in seconds, over which a profile knows its rate.
var Horizons = [...]float32{minute, 5 * minute, 10 * minute, 30 * minute}

// Request is an event, with what the policy and the site's norms say about it.
type Request struct {
	*event.Event
	// Millis is its Unix time.
	Millis                                   int64
	Sensitive, Login, FailedLogin            bool
	Error, Intruding, Bare, Jump, Unreferred bool
	// Call is one that a page has made as it loaded. It stands for an asset on a site that serves none.
	Call bool
}

// IsAsset is false for one that is missing and that no page asked for, which is a probe like any other.
func (r *Request) IsAsset() bool { return r.Is(event.Asset) && (!r.Error || r.Is(event.Referred)) }

// Proves reports whether the request shows a browser at work on a page.
func (r *Request) Proves() bool {
	return (r.Call || (r.Is(event.Asset) && !r.Is(event.Icon))) && (r.Status < 400 || !r.Outcome.Passed())
}

// Profile is ready for use as it is.
type Profile struct {
	// First and Last are in Unix milliseconds.
	First, Last int64
	// Logins and FailedLogins fade over ten minutes.
	Logins, FailedLogins float32
	// Made counts all its dynamic requests.
	Made         uint32
	Proven       bool
	Route, Shape Leader
	Trail        Trail

	second  int64
	counts  [counts]float32
	longer  [len(Horizons) - 1]float32
	seconds [window]uint16
}

// fades holds what is left of a count after a number of seconds, for each horizon.
var fades = func() (table [256][len(Horizons)]float32) {
	for gap := range table {
		table[gap] = fadeOver(int64(gap))
	}
	return table
}()

func fadeOver(seconds int64) (left [len(Horizons)]float32) {
	for i, horizon := range Horizons {
		// Cut off, because numbers too small for a float's exponent are slow.
		if age := float64(seconds) / float64(horizon); age < 20 {
			left[i] = float32(math.Exp(-age))
		}
	}
	return left
}

// Advance lets the counts fade up to a time.
func (p *Profile) Advance(millis int64) {
	gap := millis/1000 - p.second
	if gap <= 0 {
		return
	}
	left := &fades[min(gap, int64(len(fades)-1))]
	if gap >= int64(len(fades)) {
		left = new(fadeOver(gap))
	}
	for i, count := range p.counts {
		if count < 1e-6 {
			count = 0
		}
		p.counts[i] = count * left[0]
	}
	for i := range p.longer {
		p.longer[i] *= left[i+1]
	}
	p.Logins, p.FailedLogins = p.Logins*left[2], p.FailedLogins*left[2]
	for i := range min(gap, window) {
		p.seconds[uint64(p.second+1+i)%window] = 0
	}
	p.second += gap
}

// Add takes in a request. One that is late counts as if it came now.
func (p *Profile) Add(r *Request) {
	if p.First == 0 {
		p.First = r.Millis
	}
	p.Advance(r.Millis)
	p.Last = max(p.Last, r.Millis)
	n := float32(r.Count)
	p.counts[Requests] += n
	for i := range p.longer {
		p.longer[i] += n
	}
	if r.Proves() {
		p.counts[Assets] += n
		p.Proven = true
	}
	if !r.IsAsset() {
		p.addDynamic(r, n)
	}
}

func (p *Profile) addDynamic(r *Request, n float32) {
	p.Made += r.Count
	second := &p.seconds[uint64(p.second)%window]
	*second = uint16(min(uint32(*second)+r.Count, math.MaxUint16))
	p.Route.Add(r.Route, r.Count)
	p.Shape.Add(r.Shape, r.Count)
	p.Trail.add(r)

	gated := r.Outcome.Gated() && !r.Outcome.Shadow()
	for count, holds := range [...]bool{
		Dynamic: true, Pages: r.Is(event.Page), Writes: r.Is(event.Write), Sensitive: r.Sensitive, LoggedOut: r.Is(event.LoggedOut),
		Unreferred: r.Unreferred, Browser: r.Is(event.Browser), Posing: r.Is(event.Posing), Intruding: r.Intruding, Bare: r.Bare,
		Jumps: r.Jump, Direct: r.Is(event.Direct), NewConnections: r.Is(event.NewConnection), Served: r.Outcome.Passed(), Errors: r.Error,
		OverLimit: r.Outcome == event.Throttled || r.Outcome == event.WouldThrottle, Unanswered: gated,
	} {
		if holds {
			p.counts[count] += n
		}
	}
	if r.Is(event.WrongAnswer) {
		p.counts[Unanswered] += wrongAnswer
	}
	// A WebSocket or a long poll is one request in flight, however long it lasted.
	p.counts[Seconds] += n * min(float32(r.Duration.Seconds()), minute)
	p.AddLogin(r)
}

// AddLogin counts a request only if it is an attempt to log in.
func (p *Profile) AddLogin(r *Request) {
	n := float32(r.Count)
	if r.Login {
		p.Logins += n
	}
	if r.FailedLogin {
		p.FailedLogins += n
	} else if r.Login && p.Proven {
		p.FailedLogins /= 2 // a person has remembered the password
	}
}

// Count returns about how many there were in the last minute.
func (p *Profile) Count(c Count) float32 { return p.counts[c] }

// Share returns a count as a part of the dynamic requests.
func (p *Profile) Share(c Count) float32 { return p.counts[c] / max(p.counts[Dynamic], 1) }

// Answered notes a right answer to a challenge.
func (p *Profile) Answered() { p.counts[Unanswered] = 0 }

// Rates returns the requests a second over each horizon, or over its life if that is shorter.
func (p *Profile) Rates() (rates [len(Horizons)]float32) {
	left := fadeOver(max(p.second-p.First/1000+1, 10))
	for i, count := range append([]float32{p.counts[Requests]}, p.longer[:]...) {
		rates[i] = count / (Horizons[i] * (1 - left[i]))
	}
	return rates
}

// InFlight returns how many requests it has had under way at once, on average.
func (p *Profile) InFlight() float32 {
	return p.counts[Seconds] / min(max(float32(p.Last-p.First)/1000, 10), minute)
}

// Recent returns its dynamic requests in the last few seconds, up to 16, and how many of those seconds had any.
func (p *Profile) Recent(seconds int64) (requests, busy float32) {
	for back := range seconds {
		if count := p.seconds[uint64(p.second-back)%window]; count > 0 {
			requests, busy = requests+float32(count), busy+1
		}
	}
	return requests, busy
}

// Sustained returns the dynamic rate that it reached in five of the last eight seconds, which no one burst can raise.
func (p *Profile) Sustained() float32 {
	var last [8]uint16
	for back := range last {
		last[back] = p.seconds[uint64(p.second-int64(back))%window]
	}
	if _, busy := p.Recent(int64(len(last))); busy < 5 {
		return 0
	}
	slices.Sort(last[:])
	return float32(last[3])
}

// Forgive drops what it has done, and keeps what it is.
func (p *Profile) Forgive() { *p = Profile{First: p.First, Last: p.Last, Proven: p.Proven} }

// Leader follows the value that most of the latest samples have.
type Leader struct {
	Value uint32
	Share float32
}

// Add takes in samples of one value.
func (l *Leader) Add(value, samples uint32) {
	weight := float32(min(samples, 8)) / 16
	switch {
	case l.Share == 0:
		*l = Leader{value, 1}
	case value == l.Value:
		l.Share += weight * (1 - l.Share)
	case l.Share < 0.3:
		*l = Leader{value, 0.35}
	default:
		l.Share -= weight * l.Share
	}
}
