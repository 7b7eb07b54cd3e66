package policy

import "cmp"

// Crawlers says how search crawlers are told from those who borrow their name, and what they may send.
type Crawlers struct {
	Domains []Host  `json:"domains,omitzero"`
	Ranges  []Range `json:"ranges,omitzero"`
	Rate    Rate    `json:"rate,omitzero"`
	Burst   Count   `json:"burst,omitzero"`
}

// Google's other names, such as google.com and googleusercontent.com, also cover hosts that fetch for anyone.
var crawlerDomains = []Host{"googlebot.com", "search.msn.com", "crawl.baidu.com", "crawl.baidu.jp", "yandex.com", "yandex.net", "yandex.ru", "applebot.apple.com"}

// CrawlerRules returns the rules for crawlers with their defaults filled in.
func (p *Policy) CrawlerRules() Crawlers {
	rules := p.Crawlers
	if rules.Domains == nil {
		rules.Domains = crawlerDomains
	}
	rules.Rate, rules.Burst = cmp.Or(rules.Rate, Rate{30, "s"}), cmp.Or(rules.Burst, 300)
	return rules
}

// PacesCrawlers reports whether a verified crawler gets the crawlers' limit in place of the route's.
func (r *Route) PacesCrawlers() bool { return !r.Sensitive && !r.Limit.Fixed && !r.Has(LLMGuard) }
