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
	// One browser that makes so many requests in three seconds, assets apart, no longer counts as a person.
	hastyRequests = 40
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
		if before := a.subjects[rung.Subject{Client: e.Client, Device: max(e.Fingerprint, 1)}]; before != nil && before.sent.Gate != rung.Open {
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

// note takes in a device that is calm.
func (c *crowd) note(device, address *subject, millis int64) {
	id, age := device.id.Device, device.Last-device.First
	browser := device.cookie != 0 || device.Proven || device.Share(profile.Browser) > 0.5
	if (browser || age >= 10_000) && c.calm[0] != id {
		c.calm = [2]uint32{id, c.calm[0]}
	}
	lately, _ := device.Recent(3)
	if device.cookie != 0 && lately > hastyRequests {
		delete(c.people, id)
	} else if _, person := c.people[id]; person || (len(c.people) < maxPeople && device.earnsAllowance(address, browser, lately)) {
		c.people[id] = millis
	}
}

// earnsAllowance reports whether a device has behaved as a person does. Cookies and headers cost nothing to make up, so
// one that has fetched no assets must have come back at a person's pace while its address was within the limit.
func (s *subject) earnsAllowance(address *subject, browser bool, lately float32) bool {
	if address.setting != nil && address.score >= address.setting.observe {
		return false
	}
	age := s.Last - s.First
	credible := s.cookie != 0 || (browser && s.Share(profile.Unreferred) < 0.6) || age >= familiarAfter
	return s.Proven || (credible && s.Made >= 3 && age >= 1000 && lately <= 6 && s.Count(profile.OverLimit) < 0.5)
}

func (c *crowd) forget(millis int64) {
	if millis-c.pushed > rung.Life.Milliseconds() {
		c.pushed = 0
	}
	maps.DeleteFunc(c.people, func(_ uint32, seen int64) bool { return millis-seen > idleLife })
}

// allowance returns how many clients' limits the address has. It moves by doublings, so that it seldom changes.
func (c *crowd) allowance() float32 {
	if c == nil {
		return 1
	}
	allowance := min(1<<(bits.Len(uint(1+len(c.people)/2))-1), maxAllowance)
	if c.pushed != 0 {
		allowance = max(allowance, 2) // one for that device, and one for the rest
	}
	return float32(allowance)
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
		if t.Shared = c.allowance() > 1 || millis < c.deviceTerms || t.DeviceBans != 0; t.Shared {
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
		// Its own requests from before it had its cookie are no bystander, nor is a disguise that it has worn out.
		if id != 0 && other != nil && other.Count(profile.Dynamic) < culprit.Count(profile.Dynamic)/4 &&
			(other.cookie != 0 || other.fingerprint != culprit.fingerprint) {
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
