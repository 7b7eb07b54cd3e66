package traffic

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

// longestTab bounds how long a page that is left open goes on polling.
const longestTab = 15 * time.Minute

// device is a person's browser.
type device struct {
	number  int
	address netip.Addr
	agent   string
	// returning devices have the shop's scripts and styles in their cache, and many of its pictures.
	returning bool
}

// session is one visit of a device.
type session struct {
	dice
	device
	shop     *Shop
	label    Label
	now      time.Time
	location string // the page that is showing
	cached   map[string]bool
	requests []Request
}

func (s *Shop) newSession(d dice, who device, label Label, at time.Time) *session {
	v := &session{dice: d, device: who, shop: s, label: label, now: at, cached: map[string]bool{}}
	for _, asset := range s.bundle {
		v.cached[asset] = who.returning
	}
	return v
}

func (v *session) send(after time.Duration, method, path string, status int) {
	v.requests = append(v.requests, Request{
		Time: v.now.Add(after), Client: v.address, Method: method, Path: path, Status: status,
		Agent: v.agent, Referer: v.location, Label: v.label, Browser: v.number,
	})
}

func (v *session) get(after time.Duration, path string) {
	v.send(after, http.MethodGet, path, http.StatusOK)
}

func (v *session) asset(after time.Duration, path string) {
	switch {
	case v.cached[path]:
	case v.returning && v.chance(0.1):
		v.send(after, http.MethodGet, path, http.StatusNotModified)
	default:
		v.get(after, path)
	}
	v.cached[path] = true
}

// open loads a page, and what the cache lacks of its assets.
func (v *session) open(path string, status int, pictures ...string) {
	v.send(0, http.MethodGet, path, status)
	v.location = Origin + path
	for _, asset := range v.shop.bundle {
		v.asset(v.pause(0.05, 0.5), asset)
	}
	if v.returning && v.chance(0.5) {
		return
	}
	for i, picture := range pictures {
		// Those below the fold load as the page is scrolled.
		v.asset(v.pause(0.1, 0.8)+time.Duration(i/8)*1500*time.Millisecond, picture)
	}
}

func (v *session) openItem(n int) {
	pictures := make([]string, 1+n%4)
	for i := range pictures {
		pictures[i] = fmt.Sprintf("/img/%d-%d.jpg", n, i)
	}
	v.open(v.shop.item(n), http.StatusOK, pictures...)
	v.get(v.pause(0.3, 0.9), fmt.Sprint("/api/stock/", n))
	if v.chance(0.5) {
		v.get(v.pause(1, 4), fmt.Sprintf("/api/reviews/%d?page=1", n))
	}
}

// openList shows a grid of items, which sometimes asks for all their prices at once.
func (v *session) openList(path string) {
	items, pictures := make([]int, v.count(4, 14)), []string{}
	for i := range items {
		items[i] = v.popular(catalogue)
		pictures = append(pictures, fmt.Sprintf("/img/%d-small.webp", items[i]))
	}
	v.open(path, http.StatusOK, pictures...)
	if v.chance(0.3) {
		for _, n := range items {
			v.get(v.pause(0.4, 0.7), fmt.Sprint("/api/price/", n))
		}
	}
}

func (v *session) search() {
	word := goods[v.popular(len(goods))]
	for typed := 2; typed <= len(word); typed++ {
		v.now = v.now.Add(v.pause(0.09, 0.35))
		v.get(0, "/api/suggest?q="+word[:typed])
	}
	v.now = v.now.Add(v.pause(0.3, 2))
	v.openList("/search?q=" + word)
}

func (v *session) logIn() {
	v.open("/login", http.StatusOK)
	// Whoever has mistyped once has often forgotten the password.
	for tries, odds := 0, 0.15; tries < 5 && v.chance(odds); tries, odds = tries+1, 0.45 {
		v.now = v.now.Add(v.pause(3, 12))
		v.send(0, http.MethodPost, "/login", http.StatusUnauthorized)
	}
	v.now = v.now.Add(v.pause(2, 12))
	v.send(0, http.MethodPost, "/login", http.StatusFound)
	v.now = v.now.Add(v.pause(0.1, 0.3))
	v.open("/account", http.StatusOK)
}

func (v *session) buy() {
	v.send(0, http.MethodPost, "/api/cart", http.StatusOK)
	if v.chance(0.4) {
		v.now = v.now.Add(v.dwell(4))
		v.open("/checkout", http.StatusOK)
		v.now = v.now.Add(v.dwell(30))
		v.send(0, http.MethodPost, "/checkout", http.StatusOK)
	}
}

// openTabs opens several items from one page, in quick succession.
func (v *session) openTabs() {
	from := v.location
	for range v.count(3, 6) {
		v.location, v.now = from, v.now.Add(v.pause(0.4, 1.5))
		v.openItem(v.popular(catalogue))
	}
}

// poll is a script's timer, which runs beside whatever the person does next.
func (v *session) poll(path string, every, length time.Duration) {
	for after := every; after < length; after += every {
		v.get(after+v.pause(0, 0.05), path)
	}
}

func (v *session) land() {
	v.location = pick(v.dice, []string{"", "", "https://www.google.com/", "https://www.google.com/", "https://www.bing.com/", "https://social.example/"})
	switch roll := v.Float64(); {
	case roll < 0.35:
		v.openList("/")
	case roll < 0.5:
		v.openList(v.shop.list(v.dice))
	default:
		v.openItem(v.popular(catalogue))
	}
	if !v.returning {
		v.asset(v.pause(0.5, 1), "/favicon.ico")
		if strings.Contains(v.agent, "iPhone") && v.chance(0.3) {
			v.send(v.pause(0.5, 1), http.MethodGet, "/apple-touch-icon.png", http.StatusNotFound)
		}
	}
}

// wander goes from page to page until the person leaves.
func (v *session) wander() {
	for stays := 0.6; v.chance(stays); stays = 0.78 {
		v.now = v.now.Add(time.Second + v.dwell(14))
		switch roll := v.Float64(); {
		case roll < 0.44:
			v.openItem(v.popular(catalogue))
		case roll < 0.6:
			v.openList(fmt.Sprint(v.shop.list(v.dice), "?page=", 1+v.popular(5)))
		case roll < 0.76:
			v.search()
		case roll < 0.84:
			v.logIn()
		case roll < 0.93:
			v.buy()
		case roll < 0.97:
			v.openTabs()
		default:
			v.open(v.shop.item(catalogue+v.IntN(500)), http.StatusNotFound)
		}
	}
}

func (v *session) browse() []Request {
	v.land()
	v.wander()
	if v.chance(0.12) {
		v.poll("/api/notifications", 15*time.Second, v.pause(60, longestTab.Seconds()))
	}
	return v.requests
}

// chaseSale is what makes a crowd look like a botnet: one link, one path through the site, and impatience.
func (v *session) chaseSale() []Request {
	v.location = pick(v.dice, []string{"", "", "https://mail.example/", "https://social.example/"})
	page := v.shop.salePage + pick(v.dice, []string{"", "?utm_source=mail&utm_campaign=sale", "?utm_source=push&utm_campaign=sale"})
	banners := []string{"/img/sale-0.jpg", "/img/sale-1.jpg", "/img/sale-2.jpg", "/img/sale-3.jpg"}
	for reloads := 0.25; ; reloads = 0.7 {
		v.open(page, http.StatusOK, banners...)
		v.get(v.pause(0.3, 0.8), "/api/sale/status")
		if !v.chance(reloads) {
			break
		}
		v.now = v.now.Add(v.pause(1, 5))
	}
	waits := time.Second + v.dwell(10)
	v.poll("/api/sale/status", 5*time.Second, waits)
	v.now = v.now.Add(waits)
	if v.chance(0.8) {
		v.openItem(v.popular(6))
		if v.chance(0.25) {
			v.now = v.now.Add(v.dwell(6))
			v.logIn()
		}
		if v.chance(0.5) {
			v.now = v.now.Add(v.dwell(6))
			v.buy()
		}
	}
	if v.chance(0.3) {
		v.wander()
	}
	return v.requests
}
