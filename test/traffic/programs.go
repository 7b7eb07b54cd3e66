package traffic

import (
	"fmt"
	"net/http"
	"net/netip"
	"time"
)

// program is a client that the shop welcomes, and that is not a browser.
type program struct {
	label   Label
	address netip.Addr
	agent   string
	// gap is the time to its next request.
	gap  func(at time.Time) time.Duration
	call func() (method, path string, status int)
}

func (p program) run(from, to time.Time) (requests []Request) {
	for at := from.Add(p.gap(from)); at.Before(to); at = at.Add(p.gap(at)) {
		r := Request{Time: at, Client: p.address, Agent: p.agent, Label: p.label}
		r.Method, r.Path, r.Status = p.call()
		requests = append(requests, r)
	}
	return requests
}

// mostlyFound is the status of a link that may have gone stale.
func mostlyFound(d dice, missing float64) int {
	if d.chance(missing) {
		return http.StatusNotFound
	}
	return http.StatusOK
}

// programs keep their addresses, agents and rates from day to day.
func (s *Shop) programs(d dice, from, to time.Time) (requests []Request) {
	habits, hosts := newDice(s.seed, "programs"), firstProgram
	nextHost := func() netip.Addr { hosts++; return s.host(hosts) }
	for _, p := range partners(d, habits, nextHost) {
		requests = append(requests, p.run(from, to)...)
	}
	for _, p := range s.crawlers(d, habits, nextHost()) {
		requests = append(requests, p.run(from, to)...)
	}
	for range 12 {
		p := poller(d, habits, nextHost())
		requests = append(requests, p.run(from.Add(-d.pause(60, 120)), to)...)
	}
	return append(requests, download(d, habits, nextHost(), from, to)...)
}

func partners(d, habits dice, nextHost func() netip.Addr) []program {
	syncRate, lookupRate, batch := habits.between(1, 2), habits.between(2, 4), habits.count(15, 40)
	synced, sent := d.IntN(catalogue), 0
	return []program{
		{ // Walks the catalogue by the clock, day and night.
			APIClient, nextHost(), pick(habits, libraryAgents),
			func(time.Time) time.Duration { return seconds(d.between(0.97, 1.03) / syncRate) },
			func() (string, string, int) {
				synced = (synced + 1) % catalogue
				return http.MethodGet, fmt.Sprint("/api/v1/products/", synced), mostlyFound(d, 0.01)
			},
		},
		{ // Serves customers of its own, and so follows the day.
			APIClient, nextHost(), pick(habits, libraryAgents),
			func(at time.Time) time.Duration { return seconds(d.ExpFloat64() / (lookupRate * tide(at))) },
			func() (string, string, int) {
				if d.chance(0.1) {
					return http.MethodPost, "/api/v1/orders", http.StatusCreated
				}
				return http.MethodGet, fmt.Sprint("/api/v1/stock/", d.popular(catalogue)), mostlyFound(d, 0.005)
			},
		},
		{ // Fetches a batch each minute.
			APIClient, network6(habits, 0x4000<<16), pick(habits, libraryAgents),
			func(time.Time) time.Duration {
				if sent%batch == batch-1 {
					return time.Minute
				}
				return d.pause(0.1, 0.25)
			},
			func() (string, string, int) {
				sent++
				return http.MethodGet, fmt.Sprint("/api/v1/orders?page=", 1+sent%batch), http.StatusOK
			},
		},
	}
}

func poller(d, habits dice, address netip.Addr) program {
	every := seconds(pick(habits, []float64{2, 5, 10, 15, 30, 30, 60, 60}))
	path := pick(habits, []string{"/", "/health", "/feed.xml", "/api/v1/status", fmt.Sprint("/api/v1/orders/", habits.IntN(90_000))})
	return program{
		Poller, address, pick(habits, pollerAgents),
		func(time.Time) time.Duration { return every + d.pause(-0.02, 0.02) },
		func() (string, string, int) {
			if path == "/feed.xml" && d.chance(0.9) {
				return http.MethodGet, path, http.StatusNotModified
			}
			return http.MethodGet, path, http.StatusOK
		},
	}
}

// crawlers are a search engine in the range that the policy lists, and a slow, honest one that nobody has listed.
func (s *Shop) crawlers(d, habits dice, unlisted netip.Addr) []program {
	crawl := func() (string, string, int) {
		switch roll := d.Float64(); {
		case roll < 0.01:
			return http.MethodGet, "/robots.txt", http.StatusOK
		case roll < 0.2:
			return http.MethodGet, fmt.Sprint(s.list(d), "?page=", d.count(1, 40)), http.StatusOK
		}
		return http.MethodGet, s.item(d.IntN(catalogue)), mostlyFound(d, 0.05)
	}
	rate, delay := habits.between(0.7, 1.5), habits.between(5, 10)
	return []program{
		{
			Crawler, netip.AddrFrom4([4]byte{192, 0, 2, byte(habits.count(1, 14))}), searchEngineAgent,
			func(time.Time) time.Duration { return seconds(d.ExpFloat64() / rate) }, crawl,
		},
		{Crawler, unlisted, smallCrawlerAgent, func(time.Time) time.Duration { return d.pause(delay, delay+1) }, crawl},
	}
}

// download is a reseller that fetches data sheets back to back for a few minutes, in office hours.
func download(d, habits dice, address netip.Addr, from, to time.Time) (requests []Request) {
	rate, sheet := habits.between(4, 8), d.IntN(catalogue)
	p := program{
		Download, address, pick(habits, libraryAgents),
		func(time.Time) time.Duration { return seconds(d.between(0.4, 1.6) / rate) },
		func() (string, string, int) {
			sheet++
			return http.MethodGet, fmt.Sprintf("/files/sheets/%d.pdf", sheet), http.StatusOK
		},
	}
	for at := from.Add(d.pause(0, min(900, to.Sub(from).Seconds()))); at.Before(to); at = at.Add(d.pause(1200, 2400)) {
		if officeHours(at) == 1 {
			requests = append(requests, p.run(at, at.Add(d.pause(120, 360)))...)
		}
	}
	return requests
}
