package control

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/crawler"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/verdict"
)

const (
	verifiers   = 8
	crawlerLife = 24 * time.Hour
)

// verifyCrawlers works through the claims until ctx ends.
func (c *Control) verifyCrawlers(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case address := <-c.claims.Waiting:
			domains := c.Rules().Policy.CrawlerRules().Domains
			if len(domains) == 0 {
				continue
			}
			if name := crawler.Verify(ctx, c.resolver, address, domains); name != "" {
				c.runJob(ctx, job{name: "crawlers", run: func(ctx context.Context) error { return c.admitCrawler(ctx, address, name) }})
			}
		}
	}
}

// admitCrawler also takes back an automatic ban that came before the look-up.
func (c *Control) admitCrawler(ctx context.Context, address netip.Addr, name string) error {
	c.verdictLock.Lock()
	defer c.verdictLock.Unlock()
	id, now := client.Of(address), c.Now()
	c.withJudge(func(j *judge.Judge) { j.Pardon(rung.Subject{Client: id}, now) })
	bans, err := c.Store.LiveVerdicts(ctx, now, verdict.ID(verdict.Ban, id.Prefix()))
	if err != nil {
		return err
	}
	v := verdict.New(verdict.Crawler, netip.PrefixFrom(address, address.BitLen()), now, crawlerLife)
	v.By, v.Reason = daemonName, "its reverse name is "+name+", which leads back to it"
	return errors.Join(
		c.Store.PutVerdicts(ctx, v),
		c.Store.DeleteVerdicts(ctx, slices.DeleteFunc(bans, func(ban verdict.Verdict) bool { return !ban.Automatic })...),
		c.Store.PutDecisions(ctx, decision.Once(v.Target, "verify", "a crawler: "+v.Reason, now)),
	)
}
