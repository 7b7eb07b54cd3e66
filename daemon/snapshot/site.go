package snapshot

import (
	"encoding/hex"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/verdict"
)

type site struct {
	// Ranges holds the verdict subjects of the policy's allow list, proxies and crawlers, in hexadecimal.
	Ranges        []string `json:"ranges"`
	StaticTypes   []string `json:"static_types"`
	DeviceCookie  bool     `json:"device_cookie"`
	BehindCDN     bool     `json:"behind_cdn"`
	CloseLongBans bool     `json:"close_long_bans"`
}

func compileSite(p *policy.Policy) site {
	s := site{
		Ranges: []string{}, StaticTypes: policy.StaticTypes,
		DeviceCookie: p.OffersCookie(), BehindCDN: len(p.Proxies) > 0, CloseLongBans: p.AutoBan.Close,
	}
	list := func(kind verdict.Kind, ranges []policy.Range) {
		for _, r := range ranges {
			s.Ranges = append(s.Ranges, hex.EncodeToString(verdict.Subject(kind, r.Prefix)))
		}
	}
	list(verdict.Allow, p.Allow)
	list(verdict.Proxy, p.Proxies)
	list(verdict.Crawler, p.Crawlers.Ranges)
	return s
}
