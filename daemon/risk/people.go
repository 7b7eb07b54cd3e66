package risk

import (
	"maps"
	"math/bits"

	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

const (
	maxPeople = 256
	// Two people add one client's limit to their address's, up to so many.
	maxAllowance = 32
	// One browser that makes so many requests in three seconds, assets apart, no longer counts as a person.
	hastyRequests = 40
)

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

// allowanceAt is one limit for a cookie, and half the address's for a fingerprint, which many people may have.
// lua/tideweir/flood/ladder.lua applies the same rule.
func (s *subject) allowanceAt(address *subject) float32 {
	switch {
	case s == address:
		return address.crowd.allowance()
	case s.cookie != 0:
		return 1
	}
	return max(address.crowd.allowance()/2, 1)
}
