package botnet

import (
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
)

// Sighting is a dynamic request, with what was known of its device before it.
type Sighting struct {
	*profile.Request
	Device *profile.Profile
	Trace  *Trace
	// Norm is that of the request's shape, or nil.
	Norm *profile.Norm
	// Familiar says that the device has used the site calmly for a while.
	Familiar bool
	// Promo says that a crowd has been announced.
	Promo, Shadow, MayBan bool
	RouteName             string
}

// cause is why a request is suspect.
type cause uint8

const (
	none cause = iota
	guessing
	probing
	bare
	program
	unreferred
	scripted
	causes
)

var causeWords = [causes]string{
	guessing: "fail to log in", probing: "ask for what is missing or forbidden", bare: "pose as browsers but fetch no assets",
	program: "run a program that is new to the site", unreferred: "pose as browsers but never follow a link", scripted: "repeat their steps like clockwork",
}

// A few failed logins a second are a lot, and it takes more of a program, which may be an honest one.
var causeWeights = [causes]float32{guessing: 5, probing: 1, bare: 1, program: 0.5, unreferred: 1, scripted: 1}

// looping reports whether the device keeps coming back, as the visitors of one link or a fleet on cron do not.
func (s *Sighting) looping() bool {
	p := s.Device
	return (p.Made >= 1 && p.Trail.Shape == s.Shape && p.Trail.Idle(s.Millis) >= 1000) || (p.Made >= 2 && s.Millis-p.First >= 4000)
}

// counts is false for what has been refused, unless it was a program that defence shed. A browser that is shed
// has no page to show itself with.
func (s *Sighting) counts() bool {
	return s.Outcome.Passed() || (s.Outcome.Shedding() && !s.Is(event.Browser))
}

func (s *Sighting) firm() bool {
	return s.Device.Made >= 2 && (!s.Is(event.Browser) || (s.Is(event.Page) && s.Device.Share(profile.Pages) > 0.9))
}

func (s *Sighting) mechanical() bool {
	if !s.Is(event.Page) || s.Device.Share(profile.Pages) < 0.8 || s.Millis-s.Device.First < 3000 {
		return false
	}
	rhythm, known := s.Device.Trail.Rhythm()
	return known && (rhythm.Variation < 0.3 || s.Device.Trail.PathEntropy() < 0.5)
}

// suspicion says why a request is suspect. With tight set, its client comes from the same network as many
// others, and need not come back to count.
func (s *Sighting) suspicion(tight, native, dominant bool) cause {
	browser := s.Is(event.Browser)
	switch {
	case s.Familiar || (native && !browser):
		return none
	case s.Device.Proven:
		if dominant && !s.Promo && s.mechanical() {
			return scripted
		}
		return none
	case s.FailedLogin:
		return guessing
	// A reply that is a redirect or a failure leads to no assets, whoever gets it.
	case s.Status >= 500 || (s.Status/100 == 3 && s.Device.Made < 3):
		return none
	case s.Bare && s.Norm.Known():
		return bare
	case !tight && !s.Sensitive && !s.looping():
		return none
	case s.Error:
		return probing
	case !browser && !s.Promo:
		return program
	case !tight && !s.looping():
		return none
	case s.Bare && (s.Is(event.Page) || s.Unreferred):
		return bare
	case browser && !s.Promo && s.Device.Made >= 2 && s.Device.Share(profile.Unreferred) > 0.9:
		return unreferred
	case dominant && !s.Promo && s.mechanical():
		return scripted
	}
	return none
}

// Trace is what one device has to do with botnets.
type Trace struct {
	// Member is the botnet that it belongs to, or nil.
	Member *Botnet
	// Hits rises with each request that has a botnet's signature, and falls with the others.
	Hits int8
	// Marked says that it has been a member.
	Marked bool

	met *rule
	// pending is its last request, if that was suspect: fetching an asset takes the suspicion back.
	pending event.Traits
	weights [kinds]uint8
	hitAt   int64
}

// Met returns the botnet whose signature the device has last had, or nil.
func (t *Trace) Met() *Botnet {
	if t.met == nil {
		return nil
	}
	return t.met.botnet
}

// Cleared reports whether the device has shown itself to be no bot.
func (t *Trace) Cleared(p *profile.Profile) bool { return p.Proven && t.Hits <= 0 }
