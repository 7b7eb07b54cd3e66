package risk

import (
	"maps"
	"math/bits"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

const (
	maxPeople = 256
	// Two people add one client's limit to their address's, up to so many.
	maxAllowance = 32
	// So many devices in a row on the ladder are one attacker in disguise.
	disguises = 3
	// relayedRequests with an untrusted forwarded header, in a row, make a proxy.
	relayedRequests = 20
)

// crowd is what is known of an address with more than one device.
type crowd struct {
	// strangers is the traffic of the devices that are neither people nor singled out. It is what the address is scored on.
	strangers profile.Profile
	// people holds when each device that behaves as a person does was last seen.
	people  map[uint32]int64
	loudest profile.Leader
	// calm is the last two devices that looked like anyone's.
	calm                    [2]uint32
	singledOut              int
	singledOutAt            int64
	deviceTerms, deviceBans int64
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
	}
	// Guesses that are spread over many devices still add up at their address.
if device.score >= setting.observe || device.trace.Hits > 0 || (r.FailedLogin && address.score >= setting.observe) {
		delete(c.people, device.id.Device)
	} else if device.setting != nil || r.Is(event.Browser) {
		c.note(device, address, r.Millis)
	}
	if _, person := c.people[device.id.Device]; (!person || r.Login) && device.score < setting.challenge && r.Millis >= device.bannedUntil {
		c.strangers.Add(r)
	}
}

// note takes in a device that is calm.
func (c *crowd) note(device, address *subject, millis int64) {
	id, age := device.id.Device, device.Last-device.First
	browser := device.cookie != 0 || device.Proven || device.Share(profile.Browser) > 0.5
	if (browser || age >= 10_000) && c.calm[0] != id {
		c.calm = [2]uint32{id, c.calm[0]}
	}
	if _, person := c.people[id]; !person {
		// Headers cost nothing to make up, so a fingerprint must also do what browsers do, and at a person's pace.
		lately, _ := device.Recent(4)
		credible := device.cookie != 0 || (browser && device.Share(profile.Unreferred) < 0.6) || age >= familiarAfter
		calmAddress := address.setting == nil || address.score < address.setting.observe
		if len(c.people) == maxPeople || !calmAddress || (!device.Proven && (!credible || age < 1000 || lately > 12)) {
			return
		}
	}
	c.people[id] = millis
}

func (c *crowd) forget(millis int64) {
	maps.DeleteFunc(c.people, func(_ uint32, seen int64) bool { return millis-seen > idleLife })
}

// allowance returns how many clients' limits the address has. It moves by doublings, so that it seldom changes.
func (c *crowd) allowance() float32 {
	if c == nil {
		return 1
	}
	return float32(min(1<<(bits.Len(uint(1+len(c.people)/2))-1), maxAllowance))
}

// allowanceOf is one limit for a cookie, and half the address's for a fingerprint, which many people may have.
// lua/tideweir/flood/ladder.lua applies the same rule.
func (address *subject) allowanceOf(s *subject) float32 {
	switch {
	case s == address:
		return address.crowd.allowance()
	case s.cookie != 0:
		return 1
	}
	return max(address.crowd.allowance()/2, 1)
}

// singleOut is for a device whose gate has just closed: what it did is no longer held against the others.
func (a *Assessor) singleOut(address *subject, millis int64) {
	c := address.crowd
	if millis-c.singledOutAt > idleLife {
		c.singledOut = 0
	}
	c.singledOut, c.singledOutAt = c.singledOut+1, millis
	if c.singledOut < disguises {
		c.strangers.Forgive()
		address.score, address.raised, address.parts, address.reason = 0, 0, nil, ""
	} else if len(c.people) < c.singledOut {
		address.force(address.setting, "one device after another at this address has been stopped", millis)
	}
}

// amend fits the terms of a device, or of the address itself, to there being many at the address.
func (c *crowd) amend(t rung.Terms, s, address *subject, millis int64) rung.Terms {
	if s == address {
		if millis < c.deviceBans {
			t.DeviceBans = c.deviceBans / 1000
		}
		if t.Shared = len(c.people) >= 2 || millis < c.deviceTerms || t.DeviceBans != 0; t.Shared {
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
		if device := a.subjects[rung.Subject{Client: address.id.Client, Device: id}]; device != nil {
			a.tell(device, address, millis)
		}
	}
}

// culprit returns the device that sends most of an address's requests, if one does.
func (a *Assessor) culprit(address *subject) *subject {
	if address.crowd == nil || address.crowd.loudest.Share < 0.5 {
		return nil
	}
	return a.subjects[rung.Subject{Client: address.id.Client, Device: address.crowd.loudest.Value}]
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
		other := a.subjects[rung.Subject{Client: address.id.Client, Device: id}]
		// Its own requests from before it had its cookie are no bystander.
		if id != 0 && other != nil && other != culprit && other.score < 30 && (other.cookie != 0 || other.fingerprint != culprit.fingerprint) {
			return true
		}
	}
	return false
}

// watchForRelay notices a proxy whose clients Nginx does not name: one that the policy lists, or a private address.
func (a *Assessor) watchForRelay(address *subject, e *event.Event) {
	if !e.Is(event.Relayed) {
		if !address.isRelay() {
			address.relayed = 0
		}
		return
	}
	if ip := e.Client.Prefix().Addr(); e.Outcome != event.Proxied && !ip.IsPrivate() && !ip.IsLoopback() && !ip.IsUnspecified() {
		return
	}
	address.relayed = min(address.relayed+e.Count, relayedRequests)
	if millis := e.Time.UnixMilli(); address.isRelay() && millis-address.reported >= 60_000 {
		address.reported = millis
		a.findings.Relays = append(a.findings.Relays, e.Client)
	}
}

func (address *subject) isRelay() bool { return address.relayed == relayedRequests }
