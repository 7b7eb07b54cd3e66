package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/verdict"
)

// daemonName stands where an admin's name would, for what the daemon does by itself.
const daemonName = "tideweir"

// AddVerdict bans or allows a target for a length of time, or for ever when that is 0. It replaces the
// target's earlier entry of that kind.
func (c *Control) AddVerdict(ctx context.Context, by string, kind verdict.Kind, target string, length time.Duration, reason string) (verdict.Verdict, error) {
	prefix, err := verdict.ParseTarget(kind, target)
	if err != nil {
		return verdict.Verdict{}, fault.Invalid("target", "%v", err)
	}
	v := verdict.New(kind, prefix, c.Now(), length)
	v.By, v.Reason = by, reason
	c.verdictLock.Lock()
	defer c.verdictLock.Unlock()
	if err := c.Store.PutVerdicts(ctx, v); err != nil {
		return v, err
	}
	detail := strings.TrimSuffix(forLength(length)+": "+reason, ": ")
	return v, errors.Join(
		c.Store.PutDecisions(ctx, decision.Once(v.Target, string(kind), "added by "+by+" "+detail, v.Created)),
		c.audit(ctx, by, string(kind)+".add", v.Target, detail),
	)
}

func forLength(length time.Duration) string {
	if length == 0 {
		return "with no expiry"
	}
	return fmt.Sprint("for ", policy.Duration(length))
}

// RemoveVerdict lifts a ban, giving its client a clean record, or removes an allow entry.
func (c *Control) RemoveVerdict(ctx context.Context, by string, kind verdict.Kind, id string) error {
	if err := c.removeVerdict(ctx, by, kind, id); err != nil {
		return err
	}
	return c.ActOnFindings(ctx)
}

func (c *Control) removeVerdict(ctx context.Context, by string, kind verdict.Kind, id string) error {
	c.verdictLock.Lock()
	defer c.verdictLock.Unlock()
	target, valid := verdict.TargetOf(kind, id)
	found, err := c.Store.LiveVerdicts(ctx, c.Now(), id)
	if err != nil {
		return err
	}
	if !valid || len(found) == 0 {
		return fault.Missing("the %s list has no such entry", kind)
	}
	if offender := rung.ParseSubject(client.Of(target.Addr()), found[0].Device); kind == verdict.Ban && offender.Client.Prefix() == target {
		c.withJudge(func(j *judge.Judge) { j.Pardon(offender, c.Now()) })
		if err := c.Store.ForgetOffences(ctx, offender); err != nil {
			return err
		}
	}
	if err := c.Store.DeleteVerdicts(ctx, found...); err != nil {
		return err
	}
	return errors.Join(
		c.Store.PutDecisions(ctx, decision.Once(found[0].Target, "un"+string(kind), "removed by "+by, c.Now())),
		c.audit(ctx, by, string(kind)+".remove", found[0].Target, ""),
	)
}

// banOffender bans a client unless an admin has already ruled on it. In shadow mode it only says it would.
func (c *Control) banOffender(ctx context.Context, offence risk.Offence) error {
	c.verdictLock.Lock()
	defer c.verdictLock.Unlock()
	target, now := offence.Client.Prefix(), c.Now()
	own := verdict.New(verdict.Ban, target, now, 0).OnDevice(offence.DeviceName())
	standing, err := c.Store.LiveVerdicts(ctx, now, append(verdict.CoveringIDs(target), own.ID)...)
	// An offence that waited in the stream while the daemon was away has been served by now.
	if err != nil || len(standing) > 0 || now.Sub(offence.At) > time.Duration(offence.Rules.Duration) {
		return err
	}
	earlier := 0
	if !offence.Shadow {
		if earlier, err = c.countOffence(ctx, offence.Subject); err != nil {
			return err
		}
	}
	v, d := offence.Sentence(earlier, now)
	v.By = daemonName
	if !offence.Shadow {
		if err := c.Store.PutVerdicts(ctx, v); err != nil {
			return err
		}
		c.Metrics.automaticBans.Inc()
		c.withJudge(func(j *judge.Judge) { j.Banned(offence.Subject, now, v.Expires) })
	}
	return c.Store.PutDecisions(ctx, d)
}

// countOffence returns the earlier ones. A device answers for its address's too, but not for another device's.
func (c *Control) countOffence(ctx context.Context, offender rung.Subject) (int, error) {
	earlier, err := c.Store.CountOffence(ctx, offender)
	if err != nil || offender.Device == 0 {
		return earlier, err
	}
	ofAddress, err := c.Store.Offences(ctx, rung.Subject{Client: offender.Client})
	return earlier + ofAddress, err
}

func (c *Control) dropExpiredVerdicts(ctx context.Context) error {
	c.verdictLock.Lock()
	defer c.verdictLock.Unlock()
	return c.Store.DropExpiredVerdicts(ctx, c.Now())
}
