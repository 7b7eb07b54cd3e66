package flood_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

const crawlerPolicy = `
periods: []
auto_ban: {sustain: 1s}
crawlers: {ranges: [192.0.2.0/24], rate: 1/h, burst: 10}
routes:
  - {name: login, prefix: /login, sensitive: true, limit: {rate: 1/h, burst: 1}}
  - {name: all, limit: {rate: 1/h, burst: 3}}`

func crawl(node *rig.Node, client, path string, times int) statuses {
	return inParallel(1, times, func(int) rig.Reply {
		request := node.Request(client, http.MethodGet, path, "")
		request.Header.Set("User-Agent", "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)")
		return node.Send(request)
	})
}

func crawlers(s *rig.Stack) (targets []string) {
	for _, v := range rig.Call[api.List[verdict.Verdict]](s, http.MethodGet, "/crawlers", nil).Items {
		targets = append(targets, v.Target)
	}
	return targets
}

func TestOnlyACrawlerWhoseNameLeadsBackToItGetsTheCrawlersLimit(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, crawlerPolicy)
	node := s.Nginx(rig.Conf{})
	s.Names.Set("1.113.0.203.in-addr.arpa", "crawl-1.googlebot.com")
	s.Names.Set("crawl-1.googlebot.com", "203.0.113.1")
	s.Names.Set("1."+strings.Repeat("0.", 23)+"8.b.d.0.1.0.0.2.ip6.arpa", "msnbot-6.search.msn.com")
	s.Names.Set("msnbot-6.search.msn.com", "2001:db8::1")
	s.Names.Set("2.113.0.203.in-addr.arpa", "crawl-2.googlebot.com")
	s.Names.Set("crawl-2.googlebot.com", "203.0.113.200")
	s.Names.Set("3.113.0.203.in-addr.arpa", "crawl.notgooglebot.com")
	s.Names.Set("crawl.notgooglebot.com", "203.0.113.3")

	impostors := []string{"203.0.113.2", "203.0.113.3", "203.0.113.4"}
	for _, client := range append(impostors, "203.0.113.1", "2001:db8::1") {
		assert.Equal(t, statuses{200: 3, 429: 1}, crawl(node, client, "/", 4))
	}
	node.Statuses("203.0.113.5", "/", 5)
	rig.Eventually(t, "all are looked up", func() bool {
		return len(crawlers(s)) >= 2 && s.Names.Asked("crawl-2.googlebot.com") > 0 && s.Names.Asked("4.113.0.203.in-addr.arpa") > 0
	})
	s.Sync()

	assert.ElementsMatch(t, []string{"203.0.113.1", "2001:db8::1"}, crawlers(s))
	for _, client := range []string{"203.0.113.1", "2001:db8::1", "192.0.2.66"} {
		assert.Equal(t, statuses{200: 10, 429: 2}, crawl(node, client, "/", 12), client)
		assert.Equal(t, statuses{200: 1, 429: 1}, crawl(node, client, "/login", 2), client)
	}
	for _, client := range impostors {
		assert.Equal(t, statuses{429: 2}, crawl(node, client, "/", 2), client)
	}
	s.AwaitRequests(5*4 + 5 + 3*14 + 3*2)
	assert.Equal(t, 1, s.Names.Asked("4.113.0.203.in-addr.arpa"), "a failed claim is not looked up again at once")
	assert.Zero(t, s.Names.Asked("5.113.0.203.in-addr.arpa"), "it made no claim")
	assert.Contains(t, why(s, "203.0.113.1").Status, "crawl-1.googlebot.com")
	assert.Contains(t, why(s, "192.0.2.66").Status, "crawler")
	assert.Empty(t, rig.Call[api.List[verdict.Verdict]](s, http.MethodGet, "/allows", nil).Items)

	s.Advance(25 * time.Hour)
	assert.Empty(t, crawlers(s))
}

func TestNothingAutomaticBansAVerifiedCrawler(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, crawlerPolicy)
	node := s.Nginx(rig.Conf{})
	rig.Eventually(t, "a flooder beside the crawler is banned", func() bool {
		assert.Zero(t, crawl(node, "192.0.2.66", "/login", 10)[403])
		return node.Statuses("203.0.113.1", "/login", 5)[403] > 0
	})
	assert.Len(t, bans(s), 1)

	s.Names.Set("1.113.0.203.in-addr.arpa", "crawl-1.googlebot.com")
	s.Names.Set("crawl-1.googlebot.com", "203.0.113.1")
	rig.Eventually(t, "once verified, it is let back", func() bool { return crawl(node, "203.0.113.1", "/", 1)[200] == 1 })
	rig.Eventually(t, "its ban is gone", func() bool { return len(bans(s)) == 0 })

	put(s, "bans", "192.0.2.66", "")
	assert.Equal(t, statuses{403: 1}, crawl(node, "192.0.2.66", "/", 1), "an admin still can")
}
