package risk

import (
	"github.com/tideweir/tideweir/daemon/rung"
)

// tell sends the edges a subject's terms if they have changed.
func (a *Assessor) tell(s, address *subject, millis int64) {
	if s.setting == nil {
		return
	}
	terms, gateBefore := s.terms(s.setting, millis), s.sent.Gate
	if s == address {
		terms.Trusted = a.vouching && terms.Gate == rung.Open && a.vouchesFor(s, millis)
	}
	if address.crowd != nil {
		terms = address.crowd.amend(terms, s, address, millis)
	}
	if s == address && address.isRelay() {
		terms.Gate, terms.Degraded, terms.Factor = rung.Open, false, max(terms.Factor, 1)
	}
	change, changed := s.change(s.id, terms, millis)
	if !changed {
		return
	}
	a.findings.Changes = append(a.findings.Changes, change)
	if s != address {
		a.tell(address, address, millis)
	} else if s.crowd != nil && max(terms.Gate, gateBefore) != rung.Open {
		a.tellPeople(address, millis)
	}
}

// amend fits the terms of a device, or of the address itself, to there being many at the address.
func (c *crowd) amend(t rung.Terms, s, address *subject, millis int64) rung.Terms {
	if s == address {
		if t.Shared = c.allowance() > 1 || millis < c.deviceTerms; t.Shared {
			t.Factor, t.Degraded = c.allowance(), false
		}
		return t
	}
	_, person := c.people[s.id.Device]
	// People may share the fingerprint, and are left what the attack does not use.
	if t.Gate != rung.Open && s.cookie == 0 && s.Proven && s.Shape.Share >= 0.7 {
		t.Shape = s.Shape.Value
	}
	if person {
		t.Trusted = address.sent.Gate != rung.Open
	} else if t != (rung.Terms{}) && t.Gate < address.sent.Gate {
		t.Gate, t.Shadow = address.sent.Gate, address.sent.Shadow
	}
	if t != (rung.Terms{}) {
		c.deviceTerms = max(c.deviceTerms, millis+rung.Life.Milliseconds())
	}
	return t
}

// tellPeople keeps an address's people clear of its gate.
func (a *Assessor) tellPeople(address *subject, millis int64) {
	for id := range address.crowd.people {
		if device := a.subjects.byID[rung.Subject{Client: address.id.Client, Device: id}]; device != nil {
			a.tell(device, address, millis)
		}
	}
}
