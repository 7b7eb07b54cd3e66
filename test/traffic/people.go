package traffic

import (
	"math"
	"time"
)

const (
	officeDesks        = 60
	carrierSubscribers = 5_000
	// crowdMultiplier is the total traffic that the shop expects of its sale.
	crowdMultiplier = 4
)

// person is a regular, who is the same device each time, or somebody never seen before.
func (s *Shop) person(d dice, regulars float64) device {
	number, returning := d.count(firstNewcomer, firstAttacker-1), d.chance(0.1)
	if d.chance(regulars) {
		number, returning = d.count(firstRegular, firstNewcomer-1), d.chance(0.85)
	}
	own := newDice(s.seed, "device", number)
	agents := pick(own, [][]string{s.desktops, s.phones})
	who := device{number, s.host(number), agents[own.popular(len(agents))], returning}
	if own.chance(0.25) {
		// Providers differ in size, so many homes share a /48.
		who.address = network6(own, uint32(own.popular(2000))<<16|uint32(own.IntN(1<<16)))
	}
	return who
}

// sharer is one of the devices behind a host.
func (s *Shop) sharer(d dice, host, devices int, agents []string, returning float64) device {
	number := (host+1)<<20 + d.IntN(devices)
	return device{number, s.host(host), agents[newDice(s.seed, "device", number).popular(len(agents))], d.chance(returning)}
}

func officeHours(at time.Time) float64 {
	if day := at.Weekday(); day == time.Saturday || day == time.Sunday || at.Hour() < 8 || at.Hour() >= 18 {
		return 0.01
	}
	return 1
}

// people returns the visits of browsers, including those that were under way at the start.
func (s *Shop) people(d dice, from, to time.Time) (requests []Request) {
	// No two days are equally busy.
	busy := s.visitors * d.between(0.9, 1.1)
	arrive := func(label Label, share float64, shape func(time.Time) float64, who func() device) {
		d.arrivals(from.Add(-longestTab), to, func(at time.Time) float64 { return busy * share * shape(at) }, func(at time.Time) {
			requests = append(requests, s.newSession(d, who(), label, at).browse()...)
		})
	}
	arrive(Browser, 1, tide, func() device { return s.person(d, 0.35) })
	arrive(Office, 0.25, officeHours, func() device { return s.sharer(d, officeHost, officeDesks, s.officeAgents(), 0.8) })
	arrive(Carrier, 0.25, tide, func() device { return s.sharer(d, carrierHost, carrierSubscribers, s.phones, 0.3) })
	return requests
}

// crowd comes all at once as a sale opens, and then thins.
func (s *Shop) crowd(d dice, opens, to time.Time) (requests []Request) {
	perMinute := func(at time.Time) float64 {
		return s.visitors * (crowdMultiplier + 1) * (1 + 2*math.Exp(-at.Sub(opens).Minutes()))
	}
	d.arrivals(opens, to, perMinute, func(at time.Time) {
		who := s.person(d, 0.25)
		if d.chance(0.05) {
			who = s.sharer(d, carrierHost, carrierSubscribers, s.phones, 0.3)
		}
		requests = append(requests, s.newSession(d, who, Crowd, at).chaseSale()...)
	})
	return requests
}
