// Package botnet finds clients that are each slow but act as one. It counts requests by what they share, and
// takes a cohort for a botnet when it surges with suspect requests and few real ones.
package botnet

import (
	"fmt"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/evict"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

const (
	maxCohorts = 30_000 // of each kind
	maxRules   = 1000
	maxSamples = 10
	// A device that has gone its own way needs so many more hits to be a member.
	doubtful = 4
	// Times are in milliseconds. What is there so soon after the first request was there before it.
	startUp = 10_000
	// Signatures that are found so close together are one botnet's.
	together = 15_000
	// A site's own program is remembered through a long weekend.
	nativeLife = 4 * 24 * 3600_000
	idleLife   = 600_000
)

// Botnet is a group of clients that are handled as one.
type Botnet struct {
	ID         string    `json:"id"`
	Route      string    `json:"route"`
	Reason     string    `json:"reason"`
	Shadow     bool      `json:"shadow"`
	Since      time.Time `json:"since"`
	Last       time.Time `json:"last" doc:"When it was last at work"`
	Members    int       `json:"members" doc:"Clients that have been seen to belong to it"`
	Requests   int64     `json:"requests" doc:"With its signatures, since it was found"`
	Samples    []string  `json:"samples" doc:"A few of its addresses"`
	Signatures []Rule    `json:"signatures"`

	rules int
	// scripted says that its members fetch assets, which therefore clear nobody.
	scripted bool
}

// Active reports whether the botnet is still being held back.
func (b *Botnet) Active() bool { return b != nil && b.rules > 0 }

// Finder watches all of a site's requests. It is not safe for concurrent use.
type Finder struct {
	cohorts [kinds]map[signature]*cohort
	site    cohort
	rules   []*rule
	// found is when a signature was last found.
	started, settled, found int64
}

// NewFinder returns a finder that has seen nothing.
func NewFinder() *Finder {
	f := &Finder{}
	for k := range f.cohorts {
		f.cohorts[k] = map[signature]*cohort{}
	}
	return f
}

// Active reports whether any botnet is being held back.
func (f *Finder) Active() bool { return len(f.rules) > 0 }

// Arrived reports whether a time is that at which a botnet which is at work began.
func (f *Finder) Arrived(millis int64) bool {
	if !f.Active() {
		return false
	}
	since := f.rules[len(f.rules)-1].botnet.Since.UnixMilli()
	return millis > since-2*together && millis < since+1000
}

// FoundSince reports whether a signature has been found since a time.
func (f *Finder) FoundSince(millis int64) bool { return f.found >= millis }

func (f *Finder) cohortsOf(s *Sighting) (cohorts [kinds]*cohort) {
	for k := range kinds {
		key := signatureOf(k, s.Client, &s.Traits)
		c := f.cohorts[k][key]
		if c == nil && key.length > 0 && s.counts() {
			evict.MakeRoom(f.cohorts[k], maxCohorts, worth)
			c = &cohort{founder: s.Millis-f.started < startUp}
			f.cohorts[k][key] = c
		}
		cohorts[k] = c
	}
	return cohorts
}

func worth(c *cohort) int64 {
	if c.rule != nil {
		return 1 << 62
	}
	return c.seen + int64(c.recent.all+60*c.usual.all)*1000
}

// dominant reports whether one fingerprint has most of the site's traffic, which it usually has not.
func (f *Finder) dominant(c *cohort) bool {
	return c != nil && f.site.learned && c.recent.all >= 0.6*f.site.recent.all && c.usual.all <= 0.3*f.site.usual.all
}

// Observe takes in a dynamic request, and brings its device's trace up to date. It reports whether it has found
// a signature.
func (f *Finder) Observe(s *Sighting) (found bool) {
	if f.started == 0 {
		f.started, f.settled = s.Millis, s.Millis
	}
	cohorts := f.cohortsOf(s)
	// Having been there first counts only for a program that keeps off people's pages.
	native := cohorts[exact] != nil && (cohorts[exact].native || (cohorts[exact].founder && !s.Intruding))
	dominant := f.dominant(cohorts[fingerprint])
	loose, tight := s.suspicion(false, native, dominant), s.suspicion(true, native, dominant)
	f.follow(s, cohorts, loose)
	if s.Trace.weights = [kinds]uint8{}; !s.counts() {
		return false
	}
	hash, n := s.Client.Hash(0), float32(s.Count)
	f.site.advance(s.Millis)
	f.site.add(tally{all: n}, hash)
	for k, c := range cohorts {
		why := loose
		if c == nil {
			continue
		} else if kind(k).isNetwork() {
			why = tight
		}
		t := tally{suspect: n * causeWeights[why], all: n}
		if s.firm() {
			t.firm = t.suspect
		}
		if why == none && (s.Familiar || (s.Device.Proven && !dominant) || (native && !s.Is(event.Browser))) {
			t.clean = n
		}
		if s.Login && !s.FailedLogin && (s.Is(event.Browser) || why == none) {
			t = tally{clean: n * causeWeights[guessing], all: n}
		}
		c.advance(s.Millis)
		if c.add(t, hash); why != none && c.rule == nil {
			s.Trace.pending, s.Trace.weights[k] = s.Traits, uint8(causeWeights[why])
			f.judge(kind(k), c, s, why)
			found = found || c.rule != nil
		}
	}
	return found
}

func (f *Finder) judge(k kind, c *cohort, s *Sighting, why cause) {
	if c.suspectSince == 0 {
		if c.suspicious() {
			c.suspectSince = s.Millis
		}
		return
	}
	// A shape is taken even so, for the members whose own fingerprint is too rare to stand out.
	if !c.convinced(k, s.Millis) || (k != shape && !c.undiminished()) || len(f.rules) == maxRules {
		return
	}
	b := s.Trace.Member
	if !b.Active() && f.Active() && s.Millis-f.rules[len(f.rules)-1].botnet.Since.UnixMilli() < together {
		b = f.rules[len(f.rules)-1].botnet
	}
	if !b.Active() {
		at := time.UnixMilli(s.Millis).UTC()
		b = &Botnet{
			ID: fmt.Sprintf("botnet_%x", s.Millis), Route: s.RouteName, Shadow: s.Shadow, Since: at, Last: at, Samples: []string{},
			Reason: fmt.Sprintf("%.0f requests a second, against a usual %.1f, from many clients that %s and share %s",
				max(c.recent.all/span, c.inLast/causeWeights[why]), c.usual.all, causeWords[why], describe(k, s.Client, &s.Traits)),
		}
	}
	b.rules, b.scripted = b.rules+1, b.scripted || why == scripted
	c.rule, f.found = newRule(k, c, b, s, why), s.Millis
	f.rules = append(f.rules, c.rule)
}

// follow counts a request for or against its device's being a member.
func (f *Finder) follow(s *Sighting, cohorts [kinds]*cohort, why cause) {
	t := s.Trace
	if !t.Member.Active() {
		t.Member = nil
	}
	if !f.Active() {
		t.Hits = 0
		return
	}
	var met *rule
	if i := slices.IndexFunc(cohorts[:], func(c *cohort) bool { return c != nil && c.rule != nil }); i >= 0 {
		met = cohorts[i].rule
	}
	if met == nil || s.Familiar || !met.fits(s, why) {
		if t.Hits = max(t.Hits-1, -doubtful); t.Hits <= 0 {
			t.Member = nil
		}
		return
	}
	met.hit(s, t.met == nil)
	if t.met = met; s.Millis-t.hitAt >= 500 {
		t.Hits, t.hitAt = min(t.Hits+1, 100), s.Millis
	}
	if t.Member == nil && t.Hits >= met.hitsToJoin(s) {
		t.Member, t.Marked = met.botnet, true
		if t.Member.Members++; len(t.Member.Samples) < maxSamples {
			t.Member.Samples = append(t.Member.Samples, s.Client.String())
		}
	}
}

// Prove takes back the suspicion of a device that has just shown itself a browser.
func (f *Finder) Prove(r *profile.Request, t *Trace) {
	for k, weight := range t.weights {
		if c := f.cohorts[k][signatureOf(kind(k), r.Client, &t.pending)]; c != nil && weight > 0 {
			c.advance(r.Millis)
			c.add(tally{suspect: -float32(weight), clean: 1}, r.Client.Hash(0))
		}
	}
	if t.met != nil {
		t.met.clear()
	}
	if t.met == nil || !t.met.botnet.scripted {
		t.Member, t.Hits, t.Marked = nil, 0, false
	}
}

// Answer notes that a device has solved a challenge, so that its signature is not only a program's.
func (t *Trace) Answer() {
	if t.met != nil {
		t.met.people = true
	}
}

// Tick ends the rules that have gone quiet, and returns what the edges must be told of the others.
func (f *Finder) Tick(millis int64, norms *profile.Norms) (changes []rung.Change) {
	f.rules = slices.DeleteFunc(f.rules, func(r *rule) bool {
		if change, changed := r.step(millis, norms); changed {
			changes = append(changes, change)
		}
		return r.cohort.rule == nil
	})
	return changes
}

// Settle learns what is usual from the time since it last ran.
func (f *Finder) Settle(millis int64) {
	seconds, tainted := max(float32(millis-f.settled)/1000, 1), f.FoundSince(f.settled)
	f.settled = millis
	f.site.settle(seconds, tainted)
	for k, cohorts := range f.cohorts {
		for key, c := range cohorts {
			if millis-c.seen > 2*span*1000 {
				c.suspectSince = 0
			}
			c.settle(seconds, tainted)
			if idle := millis - c.seen; c.rule == nil && idle > idleLife && (kind(k) != exact || !c.native || idle > nativeLife) {
				delete(cohorts, key)
			}
		}
	}
}

// List returns the botnets that are being held back, newest first.
func (f *Finder) List() []Botnet {
	var list []Botnet
	for _, r := range slices.Backward(f.rules) {
		i := slices.IndexFunc(list, func(b Botnet) bool { return b.ID == r.botnet.ID })
		if i < 0 {
			i, list = len(list), append(list, *r.botnet)
			list[i].Samples = slices.Clone(list[i].Samples)
		}
		list[i].Signatures = append(list[i].Signatures, r.Rule)
	}
	return list
}

// Release lets a botnet go, and takes its traffic as usual. It reports whether there is such a one.
func (f *Finder) Release(id string) (found bool) {
	for _, r := range f.rules {
		if r.botnet.ID == id {
			r.released, found = true, true
		}
	}
	return found
}
