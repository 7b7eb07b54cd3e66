package traffic

import (
	"cmp"
	"net/netip"
	"time"
)

// style is how an attacker hides.
type style uint8

const (
	tool    style = 1 << iota // its library's own User-Agent
	copied                    // that of a popular browser, which the office has too
	rare                      // that of a browser which the office does not have
	pool                      // any browser's: one for each bot, or for each request of a lone attacker
	referer                   // claims to come from the shop's own pages
	jitter                    // pauses at random
)

// raid is an attack being made up.
type raid struct {
	dice
	style
	name     string
	shop     *Shop
	from, to time.Time
	agents   []string
	// Its bots have the hosts from firstHost on, which keeps attacks that run together apart.
	firstHost, bots int
	requests        []Request
}

// source gives the address of an attacker's nth request, and target what it asks for.
type (
	source func(n int) netip.Addr
	target func(n int) (method, path string, status int)
)

func (s *Shop) raid(attack Attack, firstHost int, from, to time.Time) *raid {
	r := &raid{dice: newDice(s.seed, attack.Name), style: attack.style, name: attack.Name, shop: s, from: from, to: to, firstHost: firstHost}
	switch {
	case r.has(tool):
		r.agents = []string{pick(r.dice, libraryAgents)}
	case r.has(copied):
		r.agents = []string{pick(r.dice, s.officeAgents())}
	case r.has(rare):
		r.agents = []string{pick(r.dice, s.desktops[len(s.officeAgents()):])}
	default:
		r.agents = s.browserAgents()
	}
	attack.plan(r)
	return r
}

func (s style) has(trait style) bool { return s&trait != 0 }

// gap averages a number of seconds. Even a steady attacker's requests are moved a little by the network.
func (r *raid) gap(mean float64) time.Duration {
	if r.has(jitter) {
		return seconds(mean * (0.2 + 0.8*r.ExpFloat64()))
	}
	return seconds(mean * r.between(0.98, 1.02))
}

// send makes one client's requests from one time to another.
func (r *raid) send(from, to time.Time, every float64, address source, agents []string, ask target) {
	claimed := ""
	for n, at := 0, from; at.Before(to) && at.Before(r.to); n, at = n+1, at.Add(r.gap(every)) {
		request := Request{Time: at, Client: address(n), Agent: pick(r.dice, agents), Label: Attacker, Attack: r.name}
		request.Method, request.Path, request.Status = ask(n)
		if r.has(referer) {
			request.Referer, claimed = Origin+cmp.Or(claimed, "/"), request.Path
		}
		r.requests = append(r.requests, request)
	}
}

func (r *raid) stream(address source, perSecond float64, ask target) {
	r.send(r.from, r.to, 1/perSecond, address, r.agents, ask)
}

// swarm is many slow bots, which get their orders over some seconds.
func (r *raid) swarm(bots int, every float64, ask target) {
	mustering := every + r.between(0, 20)
	for i := range bots {
		r.send(r.from.Add(r.pause(0, mustering)), r.to, every, r.bot(i), []string{pick(r.dice, r.agents)}, ask)
	}
}

// pulses are a few seconds of fire, from all the bots together, between long silences.
func (r *raid) pulses(bots int, perSecond float64, ask target) {
	length, period := r.pause(2.5, 5), r.between(20, 45)
	agents := make([]string, bots)
	for i := range agents {
		agents[i] = pick(r.dice, r.agents)
	}
	for at := r.from; at.Before(r.to); at = at.Add(length + r.gap(period)) {
		for i := range bots {
			r.send(at.Add(r.pause(0, 0.3)), at.Add(length), 1/perSecond, r.bot(i), agents[i:i+1], ask)
		}
	}
}

func (r *raid) bot(i int) source {
	r.bots = max(r.bots, i+1)
	return func(int) netip.Addr { return r.shop.host(r.firstHost + i) }
}

func (r *raid) insider() source {
	return func(int) netip.Addr { return r.shop.host(officeHost) }
}

// rotating moves to a new address, within a prefix of some length, after every few requests.
func (r *raid) rotating(bits, every int) source {
	prefix := uint32(r.count(0x8000, 0xffff)) << 16
	var address netip.Addr
	return func(n int) netip.Addr {
		if n%every == 0 {
			address = network6(r.dice, prefix|r.Uint32N(1<<(64-bits)))
		}
		return address
	}
}
