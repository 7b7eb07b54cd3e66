package risk

import (
	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// idleLife is in milliseconds, as all times here are.
const idleLife = 30 * 60_000

// subject is what is known of a client, or of one device at its address.
type subject struct {
	id rung.Subject
	// place is where the roster has it.
	place int
	profile.Profile
	standing
	minutes profile.Minutes
	trace   botnet.Trace
	// setting is that of the route whose weights count.
	setting *Setting
	// crowd is nil until a client has shown a second device; fingerprint and cookie are those of its first.
	crowd               *crowd
	fingerprint, cookie uint32
	unscored, relayed   uint32
	// regular says that it was known before this visit.
	regular bool
	// pardoned discards the events that were on their way when its record was cleared.
	pardoned int64
	// reported is when it was last named as a relay.
	reported int64
}

// worth keeps the recent, and longer those on the ladder and those that have come more than once.
func (s *subject) worth() int64 {
	if s.score > 0 || s.crowd != nil || s.probation > s.Last {
		return s.Last + idleLife
	}
	return s.Last + 10_000*int64(min(s.Made, 30))
}

func (a *Assessor) subject(id rung.Subject) *subject {
	s := a.subjects.byID[id]
	if s == nil {
		s = a.subjects.admit(id, a.settled+60_000)
	}
	return s
}

// adopt takes a request's setting, unless that would let one request displace the route of most.
func (s *subject) adopt(setting *Setting) {
	if s.setting == nil || s.Route.Value == setting.ID || s.Route.Value != s.setting.ID || setting.Route.Sensitive {
		s.setting = setting
	}
}

func (a *Assessor) keepHabit(s *subject, r *profile.Request, hour profile.Hour) {
	if s.id.Device != 0 {
		return
	}
	s.minutes.Close(r.Millis, s.id.Client, a.habitsFor(s))
	if !r.IsAsset() {
		s.minutes.Add(r, hour)
	}
}

// habitsFor returns the habits that a subject's last minute may teach, which is none unless it was calm.
func (a *Assessor) habitsFor(s *subject) profile.Habits {
	if s.setting == nil || s.score >= s.setting.observe || s.trace.Hits > 0 || s.FailedLogins > max(0.9*s.Logins, 0.5) {
		return nil
	}
	return a.Habits
}
