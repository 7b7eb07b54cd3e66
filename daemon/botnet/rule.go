package botnet

import (
	"time"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// In milliseconds: a rule stops newcomers whoever they are while the members are being learned, and a signature
// that nobody real has shown for a minute is banned.
const (
	learning  = 20_000
	exclusive = 60_000
)

// Rule is one of a botnet's signatures.
type Rule struct {
	Signature string `json:"signature"`
	Action    string `json:"action" enum:"observe,challenge,ban" doc:"What an unknown client with it gets; observe when too many of them are real"`
}

type rule struct {
	Rule
	botnet      *Botnet
	cohort      *cohort
	kind        kind
	cause       cause
	key         string
	fingerprint uint32
	browser     bool
	mayBan      bool
	// people says that someone with the signature has been seen to be real.
	people, released bool
	// hits and newcomers fade like a cohort's counts, and cleared over a minute.
	hits, newcomers, cleared     float32
	found, active, stepped, sent int64
	terms                        rung.Terms
}

func newRule(k kind, c *cohort, b *Botnet, s *Sighting, why cause) *rule {
	return &rule{
		Rule: Rule{Signature: describe(k, s.Client, &s.Traits), Action: "challenge"}, botnet: b, cohort: c, kind: k, cause: why,
		key: signatureOf(k, s.Client, &s.Traits).key(), fingerprint: s.Fingerprint, browser: s.Is(event.Browser), mayBan: s.MayBan,
		found: s.Millis, active: s.Millis, stepped: s.Millis / 1000,
	}
}

// fits reports whether a request with the rule's signature also behaves as the botnet does, as far as can be seen.
func (r *rule) fits(s *Sighting, why cause) bool {
	switch {
	case s.Device.Proven:
		return r.botnet.scripted && (s.Trace.Member != nil || s.mechanical())
	case s.Outcome.Passed() && (r.cause == probing || r.cause == guessing):
		return why == r.cause || s.Error
	}
	return true
}

// hitsToJoin is higher where a person whose browser has cached the assets would match page after page.
func (r *rule) hitsToJoin(s *Sighting) int8 {
	if s.Is(event.Browser) && s.Is(event.Referred) && r.cause == bare && r.cleared > 0 {
		return 4
	}
	return 2
}

func (r *rule) hit(s *Sighting, newcomer bool) {
	r.hits += float32(s.Count)
	if r.botnet.Requests += int64(s.Count); newcomer {
		r.newcomers++
	}
}

func (r *rule) clear() { r.cleared, r.people = r.cleared+1, true }

// gate chooses what unknown clients with the signature get. Once a tenth of them turn out to be real, they
// are let in, and only the members are held back.
func (r *rule) gate(millis int64, norms *profile.Norms) rung.Gate {
	age, byFingerprint := millis-r.found, r.kind == exact || r.kind == fingerprint
	switch {
	case age >= learning && r.cleared >= 1.5 && r.newcomers/span < 10*r.cleared/60:
		return rung.Open
	case age >= exclusive && byFingerprint && r.mayBan && !r.people && (!r.browser || (norms.HasProof() && !norms.UsedByPeople(r.fingerprint))):
		return rung.Shut
	}
	return rung.Challenge
}

var actions = map[rung.Gate]string{rung.Open: "observe", rung.Challenge: "challenge", rung.Shut: "ban"}

func (r *rule) step(millis int64, norms *profile.Norms) (change rung.Change, changed bool) {
	if gap := millis/1000 - r.stepped; gap > 0 {
		left := fade(gap, span)
		r.hits, r.newcomers, r.cleared, r.stepped = r.hits*left, r.newcomers*left, r.cleared*fade(gap, 60), millis/1000
	}
	if r.hits/span >= max(0.5, 3*r.cohort.usual.all) {
		r.active, r.botnet.Last = millis, time.UnixMilli(millis).UTC()
	}
	var terms rung.Terms
	if r.released || millis-r.active > rung.Life.Milliseconds() {
		r.end()
	} else if terms.Gate = r.gate(millis, norms); terms.Gate != rung.Open {
		terms.Shadow = r.botnet.Shadow
	}
	if terms == r.terms && (terms.Gate == rung.Open || millis-r.sent < rung.Life.Milliseconds()/3) {
		return change, false
	}
	r.terms, r.sent, r.Action = terms, millis, actions[terms.Gate]
	return rung.Change{Subject: r.key, Terms: terms, Ends: time.UnixMilli(millis).Add(rung.Life)}, true
}

func (r *rule) end() {
	c := r.cohort
	r.botnet.rules--
	if r.released {
		c.native, c.learned, c.usual = true, true, tally{suspect: max(r.hits, c.recent.suspect) / span, all: r.hits / span}
	}
	c.rule, c.suspectSince, c.recent, c.minute = nil, 0, tally{}, tally{}
}
