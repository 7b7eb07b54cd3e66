package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/verdict"
)

// botnetAlertEvery is how often the alerts about botnets are brought up to date.
const botnetAlertEvery = 10 * time.Second

// ActOnFindings carries out what the judge has come to.
func (c *Control) ActOnFindings(ctx context.Context) error {
	// Under the lock, so that a subject's later terms never reach the edges before its earlier ones.
	c.watch.findingsLock.Lock()
	defer c.watch.findingsLock.Unlock()
	var found risk.Findings
	c.withJudge(func(j *judge.Judge) { found = j.Take() })
	var err error
	for _, offence := range found.Offences {
		err = errors.Join(err, c.banOffender(ctx, offence))
	}
	for _, solver := range found.Solvers {
		err = errors.Join(err, c.liftForCaptcha(ctx, solver))
	}
	if len(found.Offences) > 0 {
		c.withJudge(func(j *judge.Judge) { found.Changes = append(found.Changes, j.TakeChanges()...) })
	}
	err = errors.Join(err, c.Store.PutRungs(ctx, found.Changes))
	for _, relay := range found.Relays {
		err = errors.Join(err, c.raise(ctx, alert.Alert{
			ID: "realip:" + relay.String(), Kind: "realip_missing", Subject: relay.String(), Ends: c.Now().Add(10 * time.Minute),
			Message: fmt.Sprintf("%s is a proxy, but Nginx does not name the clients behind it, so they are not limited or banned "+
				"one by one; add set_real_ip_from and real_ip_header for it", relay),
		}))
	}
	return errors.Join(err, c.reportBotnets(ctx))
}

func (c *Control) reportBotnets(ctx context.Context) (err error) {
	now := c.Now()
	if now.Sub(c.watch.botnetsReported).Abs() < botnetAlertEvery {
		return nil
	}
	for _, b := range c.Botnets() {
		c.watch.botnetsReported = now
		err = errors.Join(err, c.raise(ctx, alert.Alert{
			ID: b.ID, Kind: "botnet", Subject: b.ID, Ends: b.Last.Add(rung.Life),
			Message: fmt.Sprintf("a botnet on route %s: %s", b.Route, b.Reason),
		}))
	}
	return err
}

// liftForCaptcha ends an automatic ban. The offence stays on record, so the next ban is longer.
func (c *Control) liftForCaptcha(ctx context.Context, solver rung.Subject) error {
	c.verdictLock.Lock()
	defer c.verdictLock.Unlock()
	now := c.Now()
	bans, err := c.Store.LiveVerdicts(ctx, now, verdict.New(verdict.Ban, solver.Client.Prefix(), now, 0).OnDevice(solver.DeviceName()).ID)
	if bans = slices.DeleteFunc(bans, func(ban verdict.Verdict) bool { return !ban.Automatic || ban.Long }); len(bans) == 0 {
		return err
	}
	d := decision.Once(bans[0].Target, "unban", "it solved a captcha; probation follows, and a next ban is longer", now)
	d.Device = bans[0].Device
	return errors.Join(c.Store.DeleteVerdicts(ctx, bans...), c.Store.PutDecisions(ctx, d))
}

// Clients ranks the clients that have been seen in the last half hour.
func (c *Control) Clients(q risk.Query) (reports []risk.Report, total int) {
	c.withJudge(func(j *judge.Judge) { reports, total = j.Reports(q, c.Now()) })
	return reports, total
}

// Botnets returns those that are being held back, newest first.
func (c *Control) Botnets() (list []botnet.Botnet) {
	c.withJudge(func(j *judge.Judge) { list = j.Botnets.List() })
	return list
}

// ReleaseBotnet is for a crowd that was taken for one.
func (c *Control) ReleaseBotnet(ctx context.Context, by, id string) error {
	found := false
	c.withJudge(func(j *judge.Judge) { found = j.Release(id, c.Now()) })
	if !found {
		return fault.Missing("there is no such botnet at work")
	}
	return errors.Join(c.ActOnFindings(ctx), c.resolve(ctx, id), c.audit(ctx, by, "botnet.release", id, ""))
}
