package risk

import (
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/rung"
)

// familiarAfter is how long a calm device takes to be above suspicion of belonging to a botnet.
const familiarAfter = 120_000

// familiar reports whether a subject was using the site calmly before any botnet that is at work now.
func (a *Assessor) familiar(s *subject, millis int64) bool {
	if s.trace.Marked || (s.setting != nil && s.score >= s.setting.observe) {
		return false
	}
	if s.First == 0 {
		s.regular = s.id.Device == 0 && (a.Regulars.Has(s.id.Client) || a.Habits[s.id.Client] != nil)
	}
	return s.regular || (s.First != 0 && s.trace.Hits <= 0 && millis-s.First >= familiarAfter && !a.Botnets.Arrived(s.First))
}

// Calm reports whether a client has had nothing to do with the ladder or a botnet lately.
func (a *Assessor) Calm(id client.ID) bool {
	s := a.subjects.byID[rung.Subject{Client: id}]
	return s == nil || (!s.sent.Observed && !s.trace.Marked && s.trace.Hits <= 0)
}

func (a *Assessor) vouchesFor(s *subject, millis int64) bool {
	if s.crowd != nil && len(s.crowd.people) > 0 {
		return true
	}
	return s.trace.Cleared(&s.Profile) || a.familiar(s, millis)
}

// tellOfBotnets first spares the clients that are in the middle of a visit from the signatures that then go out.
func (a *Assessor) tellOfBotnets(millis int64) {
	began := a.Botnets.Active() && !a.vouching
	if a.vouching = a.Botnets.Active(); began {
		for _, s := range a.subjects.all {
			if s.id.Device == 0 && millis-s.Last < rung.Life.Milliseconds() {
				a.tell(s, s, millis)
			}
		}
	}
	a.findings.Changes = append(a.findings.Changes, a.Botnets.Tick(millis, a.norms)...)
}
