package risk

import (
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// So many devices in a row on the ladder are one attacker in disguise.
const disguises = 3

// crowd is what is known of an address with more than one device.
type crowd struct {
	// strangers is the traffic of the devices that are neither people nor singled out. It is what the address is scored on.
	strangers profile.Profile
	// people holds when each device that behaves as a person does was last seen.
	people  map[uint32]int64
	loudest profile.Leader
	// calm is the last two devices that looked like anyone's.
	calm         [2]uint32
	singledOut   int
	lastOut      uint32
	singledOutAt int64
	// deviceTerms is when the last terms of any of its devices end.
	deviceTerms int64
	// pushed is when one device last pressed on the limit with others beside it, or 0.
	pushed int64
}

// deviceOf returns the device that sent an event, or nil while its address has shown only one.
func (a *Assessor) deviceOf(address *subject, e *event.Event) *subject {
	if address.crowd == nil {
		if address.First == 0 {
			address.fingerprint = e.Fingerprint
		}
		if address.cookie == 0 {
			address.cookie = e.Cookie
		}
		if e.Fingerprint == address.fingerprint && (e.Cookie == 0 || e.Cookie == address.cookie) && !address.mayBeMany() {
			return nil
		}
		a.split(address)
	}
	device := a.subject(rung.Subject{Client: e.Client, Device: e.Device()})
	device.fingerprint, device.cookie = e.Fingerprint, e.Cookie
	// Taking a cookie is no way off the ladder.
	if device.First == 0 && e.Cookie != 0 {
		if before := a.subjects.byID[rung.Subject{Client: e.Client, Device: max(e.Fingerprint, 1)}]; before != nil && before.sent.Gate != rung.Open {
			device.inherit(&before.standing)
		}
	}
	return device
}

// mayBeMany reports whether a subject could be several people whose browsers are alike, and have no cookie.
func (s *subject) mayBeMany() bool {
	return s.cookie == 0 && s.Last-s.First >= familiarAfter && s.Made >= 50 && s.Count(profile.Assets) >= 1
}

// split hands all that an address has done so far to its first device.
func (a *Assessor) split(address *subject) {
	first := event.Traits{Fingerprint: address.fingerprint, Cookie: address.cookie}
	device := a.subject(rung.Subject{Client: address.id.Client, Device: first.Device()})
	device.Profile, device.trace, device.setting = address.Profile, address.trace, address.setting
	device.fingerprint, device.cookie = address.fingerprint, address.cookie
	device.inherit(&address.standing)
	address.crowd = &crowd{people: map[uint32]int64{}, strangers: address.Profile, loudest: profile.Leader{Value: first.Device(), Share: 0.5}}
	if device.setting != nil && address.score < device.setting.observe {
		address.crowd.note(device, address, address.Last)
	}
}

// share counts a device's request for its address.
func (a *Assessor) share(address, device *subject, r *profile.Request, setting *Setting) {
	c := address.crowd
	address.Add(r)
	if !r.IsAsset() {
		c.loudest.Add(device.id.Device, r.Count)
		if c.loudest.Value == device.id.Device && c.loudest.Share >= 0.7 && r.Millis-c.pushed > 1000 {
			if lately, _ := device.Recent(2); lately >= float32(max(10, setting.Limit.ClientRate)) && a.hasBystanders(address, device) {
				c.pushed, address.unscored = r.Millis, busyRequests
			}
		}
	}
	// Guesses that are spread over many devices still add up at their address.
	if device.score >= setting.observe || device.trace.Hits > 0 || (r.FailedLogin && address.score >= setting.observe) {
		delete(c.people, device.id.Device)
	} else if device.setting != nil || r.Is(event.Browser) {
		c.note(device, address, r.Millis)
	}
	switch _, person := c.people[device.id.Device]; {
	case person:
		c.strangers.Advance(r.Millis)
		c.strangers.AddLogin(r)
	case device.score < setting.challenge && r.Millis >= device.bannedUntil:
		c.strangers.Add(r)
	}
}

// singleOut is for a device whose gate has just closed: what it did is no longer held against the others.
func (a *Assessor) singleOut(address, device *subject, millis int64) {
	c := address.crowd
	if millis-c.singledOutAt > idleLife {
		c.singledOut = 0
	}
	if c.lastOut != device.id.Device {
		c.singledOut++
	}
	c.lastOut, c.singledOutAt = device.id.Device, millis
	if c.singledOut < disguises {
		c.strangers.Forgive()
		address.score, address.raised, address.parts, address.reason = 0, 0, nil, ""
	} else if len(c.people) < c.singledOut && address.setting != nil {
		address.force(address.setting, "one device after another at this address has been stopped", millis)
	}
}

// culprit returns the device that sends most of an address's requests, if one does.
func (a *Assessor) culprit(address *subject) *subject {
	if address.crowd == nil || address.crowd.loudest.Share < 0.5 {
		return nil
	}
	return a.subjects.byID[rung.Subject{Client: address.id.Client, Device: address.crowd.loudest.Value}]
}

// hasBystanders reports whether banning an address for what a device did would shut others out.
func (a *Assessor) hasBystanders(address, culprit *subject) bool {
	c := address.crowd
	if c == nil || len(c.people) >= 2 || culprit == nil {
		return c != nil && len(c.people) >= 2
	}
	if culprit.mayBeMany() {
		return true
	}
	for _, id := range c.calm {
		other := a.subjects.byID[rung.Subject{Client: address.id.Client, Device: id}]
		// Its own requests from before it had its cookie are no bystander, nor is a disguise that it has worn out.
		if id != 0 && other != nil && other.Count(profile.Dynamic) < culprit.Count(profile.Dynamic)/4 &&
			(other.cookie != 0 || other.fingerprint != culprit.fingerprint) {
			return true
		}
	}
	return false
}
