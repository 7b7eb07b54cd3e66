package risk

import (
	"time"

	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// Findings is what an Assessor has come to since it was last asked.
type Findings struct {
	Changes  []rung.Change
	Offences []Offence
	// Solvers have answered a captcha, which lifts an automatic ban.
	Solvers []rung.Subject
	// Relays are proxies whose clients Nginx does not name.
	Relays []client.ID
}

// Assessor follows every client's behaviour. It is not safe for concurrent use.
type Assessor struct {
	Habits   profile.Habits
	Regulars *Regulars
	Botnets  *botnet.Finder

	subjects roster
	norms    *profile.Norms
	// Shadow routes are tracked apart, so that a would-be ban does not excuse a client on the others.
	overage, shadowOverage *Overage
	findings               Findings
	settled                int64
	vouching               bool
}

// NewAssessor returns an assessor that has seen nothing.
func NewAssessor() *Assessor {
	return &Assessor{
		Habits: profile.Habits{}, Regulars: NewRegulars(), Botnets: botnet.NewFinder(),
		subjects: roster{byID: map[rung.Subject]*subject{}},
		norms:    profile.NewNorms(), overage: NewOverage(), shadowOverage: NewOverage(),
	}
}

// Take returns the findings, and forgets them.
func (a *Assessor) Take() Findings {
	findings := a.findings
	a.findings = Findings{}
	return findings
}

// TakeChanges is Take for the changes alone.
func (a *Assessor) TakeChanges() (changes []rung.Change) {
	changes, a.findings.Changes = a.findings.Changes, nil
	return changes
}

// Restart is for edges that have been told nothing so far.
func (a *Assessor) Restart() {
	a.findings = Findings{}
	for _, s := range a.subjects.all {
		s.sent, s.bannedUntil = rung.Terms{}, 0
	}
}

// Observe takes in an event, with the setting of its route.
func (a *Assessor) Observe(e *event.Event, setting *Setting) {
	if e.Client.IsZero() || e.Outcome == event.AllowListed || e.Outcome == event.Exempt {
		return
	}
	address, millis := a.subject(rung.Subject{Client: e.Client}), e.Time.UnixMilli()
	if millis <= address.pardoned {
		return
	}
	a.watchForRelay(address, e)
	if e.Outcome == event.Proxied {
		address.Last = millis
		return
	}
	if e.Outcome.Answer() {
		a.answered(address, e, millis)
		return
	}
	if setting.Rules.Enabled {
		a.follow(address, e, setting, millis)
	} else {
		address.Last = max(address.Last, millis)
		a.subjects.rank(address)
	}
	if (e.Outcome == event.Throttled || e.Outcome == event.WouldThrottle) && *setting.AutoBan.Enabled {
		a.overLimit(address, e, setting, millis)
	}
}

// Tick does what depends on time alone.
func (a *Assessor) Tick(now time.Time) {
	millis := now.UnixMilli()
	a.tellOfBotnets(millis)
	if a.settled == 0 || millis < a.settled {
		a.settled = millis
	}
	if millis-a.settled < 60_000 {
		return
	}
	a.norms.Settle(millis, a.Botnets.FoundSince(a.settled))
	a.Botnets.Settle(millis)
	a.overage.Forget(now)
	a.shadowOverage.Forget(now)
	if millis/3600_000 != a.settled/3600_000 {
		a.Habits.Forget(now)
	}
	a.settled = millis
	for _, s := range a.subjects.all {
		s.minutes.Close(millis, s.id.Client, a.habitsFor(s))
		if s.crowd != nil {
			s.crowd.forget(millis)
		}
	}
	a.subjects.drop(func(s *subject) bool { return millis-s.Last > idleLife && millis > s.probation })
}
