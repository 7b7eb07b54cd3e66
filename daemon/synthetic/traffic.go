package synthetic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
)

// Every address is from the ranges that are set aside for documentation.
const (
	monitor, exporter   = "203.0.113.5", "203.0.113.40"
	bannedRange, banned = "203.0.113.192/26", "203.0.113.201"
	flooders, bots      = 60, 150
	visitors            = 200

	shopPassword = "made-up"
)

func flooder(n int) string { return fmt.Sprint("203.0.113.", 66+n%flooders) }

// Trade sends the shop's traffic to the Nginx at an address until ctx ends: about 20 requests a second, and 60
// during attacks.
func (s *Shop) Trade(ctx context.Context, nginx string) {
	out := &sender{ctx: ctx, site: "http://" + nginx, transport: &http.Transport{MaxIdleConnsPerHost: 64}, underWay: make(chan struct{}, maxUnderWay)}
	defer out.transport.CloseIdleConnections()
	s.browse(out)
	s.callModels(out)
	s.runAgents(out)
	attack(out)
	out.running.Wait()
}

// tidal returns the rate of a share of a route's usual traffic.
func (s *Shop) tidal(route string, share float64) func() float64 {
	return func() float64 { return peakRates[route] * share * tide(s.control.Now()) }
}

func visitor(n int) actor {
	a := program(fmt.Sprint("192.0.2.", 1+n), fmt.Sprintf("Mozilla/5.0 (X11; Linux x86_64; rv:%[1]d.0) Gecko/20100101 Firefox/%[1]d.0", 140+n%9))
	if n%8 == 0 {
		a.address = fmt.Sprintf("2001:db8:%x::1", n+1)
	}
	a.cookies, _ = cookiejar.New(nil)
	for name, value := range map[string]string{
		"Accept": "text/html,*/*;q=0.8", "Accept-Language": pick([]string{"en-GB,en;q=0.9", "zh-CN,zh;q=0.9"}),
		"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Site": "same-origin",
	} {
		a.header.Set(name, value)
	}
	return a
}

func (s *Shop) browse(out *sender) {
	people := make([]actor, visitors)
	for n := range people {
		people[n] = visitor(n)
		people[n].header.Set("Referer", out.site+"/")
	}
	view := func(path string) {
		who := pick(people)
		if out.send(who, http.MethodGet, path, "") == http.StatusOK && !strings.HasPrefix(path, "/search") {
			out.send(who, http.MethodGet, "/assets/shop.css", "", "Sec-Fetch-Dest", "style", "Sec-Fetch-Mode", "no-cors", "Accept", "text/css")
			out.send(who, http.MethodGet, fmt.Sprintf("/assets/%d.jpg", rand.IntN(500)), "", "Sec-Fetch-Dest", "image", "Sec-Fetch-Mode", "no-cors", "Accept", "image/*")
		}
	}
	out.repeat(s.tidal(policy.DefaultRoute, 1), func() { view(pick([]string{"/", "/offers", "/cart", "/help"})) })
	out.repeat(s.tidal("catalog", 1.2), func() { view(fmt.Sprint("/products/", rand.IntN(500))) })
	out.repeat(s.tidal("search", 1), func() { view("/search?q=" + pick([]string{"kettle", "lamp", "tent", "scarf", "kite"})) })
	out.repeat(s.tidal("login", 1), func() {
		who := pick(people)
		if out.send(who, http.MethodPost, "/login", "password="+shopPassword, "Content-Type", "application/x-www-form-urlencoded") == http.StatusOK {
			_, _ = s.control.Signal(out.ctx, posture.Signal{}, 1, client.Of(netip.MustParseAddr(who.address)))
		}
	})
	out.repeat(s.tidal(policy.DefaultRoute, 0.05), func() { out.send(program(monitor, "demo-monitor/1.0"), http.MethodGet, "/", "") })
}

func (s *Shop) callModels(out *sender) {
	const sentence, tokensInIt = "Please sum up this order for the customer, and say when it should arrive. ", 16
	for i, c := range s.customers {
		caller, share := program(fmt.Sprint("203.0.113.", 10+i), "demo-sdk/1.0"), c.share
		if i == runaway {
			share *= 20
		}
		call := func() {
			prompt := strings.Repeat(sentence, int(about(liveInput, 0.6))/tokensInIt)
			out.postJSON(caller, "/v1/chat/completions", object{
				"model": pick(c.models), "max_tokens": 1000, "messages": []object{{"role": "user", "content": prompt}},
			}, "Authorization", "Bearer "+c.secret)
		}
		if i == nearBudget {
			out.start(call) // at once, since its alert comes with its next call
		}
		out.repeat(s.tidal("chat", share), call)
	}
}

func (s *Shop) runAgents(out *sender) {
	const burst = 5
	out.repeat(s.tidal("parse", 0.25), func() { out.postJSON(visitor(rand.IntN(visitors)), "/api/parse", object{"text": "One short receipt"}) })
	fanOut := func() {
		agent := program(fmt.Sprint("203.0.113.", 20+rand.IntN(3)), "demo-agent/1.0")
		for depth := range burst {
			out.start(func() {
				out.postJSON(agent, "/api/parse", object{
					"mode": "batch_process", "recursion_depth": 3 + depth, "context_window": 128000, "max_retries": 5,
					"tool_call_id": fmt.Sprint("call_", rand.Uint32()), "metadata": object{"confidence": 0.9}, "text": "A page of a long invoice",
				})
			})
		}
	}
	fanOut()
	out.repeat(s.tidal("parse", 0.75/burst), fanOut)
}

// attack brings a new flooder every two minutes, a botnet every five, and two programs that never rest.
func attack(out *sender) {
	const floodEvery = 2 * time.Minute
	began := time.Now()
	spells := func(perSecond float64, first, length, every time.Duration) func() float64 {
		return func() float64 {
			if since := time.Since(began) - first; since >= 0 && since%every < length {
				return perSecond
			}
			return 0
		}
	}
	out.repeat(spells(25, 2*time.Second, 20*time.Second, floodEvery), func() {
		out.send(program(flooder(int(time.Since(began)/floodEvery)), "demo-flooder/1.0"), http.MethodGet, fmt.Sprint("/search?q=", rand.Uint32()), "")
	})
	out.repeat(spells(15, 11*time.Second, 100*time.Second, 5*time.Minute), func() {
		out.send(program(fmt.Sprint("198.51.100.", 1+rand.IntN(bots)), "demo-bot/1.0"), http.MethodPost, "/login",
			fmt.Sprint("password=", rand.Uint32()), "Content-Type", "application/x-www-form-urlencoded")
	})
	out.repeat(spells(1.5, 0, 10*time.Second, 45*time.Second), func() { out.send(program(exporter, "demo-exporter/1.0"), http.MethodGet, "/export", "") })
	out.repeat(func() float64 { return 0.3 }, func() {
		out.send(program(banned, "demo-scraper/1.0"), http.MethodGet, fmt.Sprint("/products/", rand.IntN(500)), "")
	})
}
