package traffic

import (
	"fmt"
	"net/netip"
	"slices"
)

// Origin starts the referer of a request that follows one of the shop's own pages.
const Origin = "https://shop.example"

// ShopPolicy is what a careful operator would write for the shop, knowing its users but not its attackers.
const ShopPolicy = `timezone: UTC
crawlers: {ranges: [192.0.2.0/28]}
routes:
  - {name: login, prefix: /login, methods: [POST], sensitive: true, limit: {rate: 10/m, burst: 10}}
  - {name: search, prefix: /search, limit: {rate: 10/s, burst: 40}}
  - {name: api, prefix: /api/, limit: {rate: 20/s, burst: 100}}
  - {name: files, prefix: /files/, limit: {rate: 20/s, burst: 100}}
  - {name: default, limit: {rate: 10/s, burst: 60}}
`

const catalogue = 20_000

// Hosts are numbered, and each role has a run of the numbers.
const (
	officeHost    = 0
	carrierHost   = 1
	firstProgram  = 10
	firstRegular  = 100
	firstNewcomer = 2_000
	firstAttacker = 100_000
)

var goods = []string{
	"backpack", "blender", "boots", "camera", "candles", "charger", "coffee", "curtains", "headphones", "jacket", "kettle",
	"keyboard", "lamp", "mattress", "monitor", "notebook", "pillow", "sandals", "scarf", "speaker", "suitcase", "teapot",
	"tent", "toaster", "towels", "umbrella", "wallet", "watch",
}

// Shop is a site with labelled users and attackers. Its paths, agents, addresses and rates all follow from a seed.
type Shop struct {
	seed             uint64
	itemPrefix       string
	listPrefix       string
	salePage         string
	bundle           []string
	desktops, phones []string // the most popular first
	// visitors arrive in a minute at the height of a workday.
	visitors float64
}

// NewShop makes up a shop.
func NewShop(seed uint64) *Shop {
	d := newDice(seed, "shop")
	version := d.count(134, 146)
	s := &Shop{
		seed:       seed,
		itemPrefix: pick(d, []string{"/item/", "/product/", "/p/"}),
		listPrefix: pick(d, []string{"/category/", "/c/", "/shop/"}),
		salePage:   pick(d, []string{"/sale/", "/deals/", "/event/"}) + pick(d, goods),
		desktops:   desktopAgents(version),
		phones:     phoneAgents(version),
		visitors:   d.between(18, 26),
	}
	for _, agents := range [][]string{s.desktops, s.phones} {
		d.Shuffle(3, func(i, j int) { agents[i], agents[j] = agents[j], agents[i] })
	}
	for range d.count(6, 14) {
		s.bundle = append(s.bundle, "/assets/"+d.letters(8, 8)+pick(d, []string{".js", ".js", ".css", ".woff2", ".svg"}))
	}
	return s
}

func (s *Shop) item(n int) string { return fmt.Sprint(s.itemPrefix, 1000+n) }

func (s *Shop) list(d dice) string { return s.listPrefix + goods[d.popular(len(goods))] }

func (s *Shop) browserAgents() []string { return slices.Concat(s.desktops, s.phones) }

// officeAgents are few, because the office's machines are managed.
func (s *Shop) officeAgents() []string { return s.desktops[:3] }

// host scatters the numbers over one range, so that no subnet tells attackers from users.
func (s *Shop) host(n int) netip.Addr { return Address(n*81_001 + int(s.seed%(1<<17))) }

// network6 returns an address in the nth /64 of the range for documentation.
func network6(d dice, n uint32) netip.Addr {
	address := [16]byte{0x20, 0x01, 0x0d, 0xb8, byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}
	for i := 8; i < len(address); i++ {
		address[i] = byte(d.Uint32())
	}
	return netip.AddrFrom16(address)
}
