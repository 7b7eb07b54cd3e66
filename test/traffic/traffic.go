// Package traffic makes up a site's traffic, from a seed, and writes it as an access log. Site is a plain tide of
// visitors; Shop has labelled users of many kinds, and attackers.
package traffic

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"time"
)

// Request is one request of a client.
type Request struct {
	Time           time.Time
	Client         netip.Addr
	Method         string
	Path           string // with its query
	Status         int
	Agent, Referer string
	// Label is the kind of user, or Attacker.
	Label Label
	// Attack names the attack that an Attacker's request belongs to.
	Attack string
	// Browser numbers the real browser that sent it, for its cookies. Programs have 0, whatever they claim to be.
	Browser int
}

func plainGet(at time.Time, client netip.Addr, path string) Request {
	return Request{
		Time: at, Client: client, Method: http.MethodGet, Path: path, Status: http.StatusOK,
		Agent: "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", Referer: Origin + "/",
	}
}

// Site is a shop whose visitors come with the day, and fewer of them at weekends.
type Site struct {
	Seed uint64
	// Peak is how many visitors arrive in a minute at the height of a workday.
	Peak float64
}

// tide is the share of the peak at a time, in UTC.
func tide(at time.Time) float64 {
	hour := float64(at.Hour()) + float64(at.Minute())/60
	share := 0.55 - 0.45*math.Cos((hour-3)/24*2*math.Pi)
	if day := at.Weekday(); day == time.Saturday || day == time.Sunday {
		share *= 0.6
	}
	return share
}

// Between returns, in order, the requests of the visitors who arrive from one time to another.
func (s Site) Between(from, to time.Time) []Request {
	random := rand.New(rand.NewPCG(s.Seed, uint64(from.Unix())))
	var requests []Request
	for at := from; at.Before(to); {
		requests = visit(requests, random, at)
		at = at.Add(time.Duration(random.ExpFloat64() / (s.Peak * tide(at)) * float64(time.Minute)))
	}
	return Merge(requests)
}

// visit adds one visitor: a few pages, each with calls to the API, and the first with its assets.
func visit(requests []Request, random *rand.Rand, at time.Time) []Request {
	client := Address(random.IntN(1 << 17))
	soon := func() time.Time { return at.Add(time.Duration(random.IntN(900)) * time.Millisecond) }
	// By day people use the richer pages.
	calls := 1 + int(40*tide(at)*tide(at))
	for page := range 1 + random.IntN(3) {
		requests = append(requests, plainGet(at, client, fmt.Sprint("/item/", random.IntN(5000))))
		for range random.IntN(calls) {
			requests = append(requests, plainGet(soon(), client, fmt.Sprint("/api/stock/", random.IntN(5000))))
		}
		for asset := 0; page == 0 && asset < 6; asset++ {
			requests = append(requests, plainGet(soon(), client, fmt.Sprintf("/assets/%d.css", asset)))
		}
		at = at.Add(time.Duration(3+random.IntN(25)) * time.Second)
	}
	return requests
}

// Address returns the nth address of the range that is set aside for benchmarks.
func Address(n int) netip.Addr {
	return netip.AddrFrom4([4]byte{198, 18 + byte(n>>16&1), byte(n >> 8), byte(n)})
}

// Flood returns the requests of one client at a steady rate.
func Flood(client, path string, from time.Time, length time.Duration, perSecond int) []Request {
	requests := make([]Request, int(length.Seconds())*perSecond)
	for i := range requests {
		requests[i] = plainGet(from.Add(time.Duration(i)*time.Second/time.Duration(perSecond)), netip.MustParseAddr(client), path)
	}
	return requests
}

// Merge puts lists of requests into one, in order of time.
func Merge(lists ...[]Request) []Request {
	all := slices.Concat(lists...)
	// Requests are large, so their places are sorted instead.
	type place struct {
		time  int64
		index int
	}
	order := make([]place, len(all))
	for i := range all {
		order[i] = place{all[i].Time.UnixNano(), i}
	}
	slices.SortFunc(order, func(a, b place) int {
		if a.time == b.time {
			return a.index - b.index
		}
		return cmp.Compare(a.time, b.time)
	})
	merged := make([]Request, len(all))
	for i, p := range order {
		merged[i] = all[p.index]
	}
	return merged
}
