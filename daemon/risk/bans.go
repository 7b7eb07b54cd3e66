package risk

import (
	"cmp"
	"time"

	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// overLimit takes in a request that its bucket refused.
func (a *Assessor) overLimit(address *subject, e *event.Event, setting *Setting, millis int64) {
	overage, ignoreUntil := a.overage, e.Time
	if e.Outcome.Shadow() {
		overage, ignoreUntil = a.shadowOverage, e.Time.Add(time.Duration(setting.AutoBan.Duration))
	}
	culprit, limit := cmp.Or(a.culprit(address), address), setting.Limit
	if !setting.Route.Limit.Fixed {
		allowance := float64(culprit.allowanceAt(address))
		limit.ClientRate, limit.ClientBurst = limit.ClientRate*allowance, limit.ClientBurst*allowance
	}
	if offence := overage.Observe(*e, setting.Route.Name, limit, setting.AutoBan); offence != nil {
		overage.Clear(e.Client, ignoreUntil)
		address.setting, culprit.setting = cmp.Or(address.setting, setting), cmp.Or(culprit.setting, setting)
		a.punish(address, culprit, *offence)
		a.tell(culprit, address, millis)
	}
}

// punish bans as little as stops the offence: the address if nobody else is there, or else the device. Where that
// could hit real browsers, it asks for a captcha instead.
func (a *Assessor) punish(address, s *subject, offence Offence) {
	var device *subject
	if s != address {
		device = s
	}
	millis := offence.At.UnixMilli()
	switch {
	case !address.isRelay() && !a.hasBystanders(address, device):
		offence.Subject = address.id
	case device != nil && (device.cookie != 0 || device.Share(profile.Browser) < 0.5):
		offence.Subject = device.id
	default:
		if wasOpen := s.setting.gate(s.score) == rung.Open; wasOpen && device != nil {
			a.singleOut(address, s, millis)
		}
		s.force(s.setting, offence.Reason, millis)
		s.shadow = offence.Shadow
		return
	}
	if offence.Shadow {
		// No ban will come to stop it, so this keeps it from being recorded over and over.
		s.bannedUntil = millis + time.Duration(offence.Rules.Duration).Milliseconds()
		s.bannedInShadow = true
	}
	a.findings.Offences = append(a.findings.Offences, offence)
}

// Banned notes an automatic ban that is in force. Probation follows it for as long again.
func (a *Assessor) Banned(id rung.Subject, from, until time.Time) {
	address, s := a.subject(rung.Subject{Client: id.Client}), a.subject(id)
	s.bannedUntil, s.bannedInShadow, s.probation = until.UnixMilli(), false, until.Add(until.Sub(from)).UnixMilli()
	if s != address && address.crowd != nil {
		if s.setting != nil && s.setting.gate(s.score) == rung.Open {
			a.singleOut(address, s, from.UnixMilli())
		}
		delete(address.crowd.people, id.Device)
	}
	a.tell(s, address, from.UnixMilli())
	a.tell(address, address, from.UnixMilli())
}

// answered takes in a right answer. A captcha's wipes the evidence so far and keeps the mark: the score, and probation.
func (a *Assessor) answered(address *subject, e *event.Event, millis int64) {
	device := a.deviceOf(address, e)
	for _, s := range []*subject{address, device} {
		if s == nil {
			continue
		}
		s.Answered()
		s.trace.Answer()
		if e.Outcome == event.CaptchaSolved {
			a.findings.Solvers = append(a.findings.Solvers, s.id)
			if millis < s.bannedUntil {
				s.Forgive()
				s.bannedUntil, s.condemnedSince, s.degradedSince = 0, 0, 0
				a.overage.Clear(e.Client, e.Time)
			}
		}
	}
}

// Pardon clears the record of a client and its devices, or of one device.
func (a *Assessor) Pardon(id rung.Subject, now time.Time) {
	a.overage.Clear(id.Client, now)
	a.shadowOverage.Clear(id.Client, now)
	pardon := func(s *subject) {
		*s = subject{id: s.id, place: s.place, pardoned: now.UnixMilli(), Profile: profile.Profile{Last: now.UnixMilli()}}
		a.subjects.rank(s)
		a.findings.Changes = append(a.findings.Changes, rung.Change{Subject: s.id.Key()})
	}
	s := a.subject(id)
	if s.crowd != nil {
		for _, other := range a.subjects.all {
			if other.id.Client == id.Client && other != s {
				pardon(other)
			}
		}
	}
	pardon(s)
}

// Release lets a botnet and its members go. It reports whether there is such a one.
func (a *Assessor) Release(id string, now time.Time) bool {
	if !a.Botnets.Release(id) {
		return false
	}
	for _, s := range a.subjects.all {
		if b := s.trace.Met(); b != nil && b.ID == id {
			s.Forgive()
			s.trace, s.standing, s.regular = botnet.Trace{}, standing{sent: s.sent}, true
			a.tell(s, cmp.Or(a.subjects.byID[rung.Subject{Client: s.id.Client}], s), now.UnixMilli())
		}
	}
	a.Tick(now)
	return true
}
