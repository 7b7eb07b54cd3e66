// Package synthetic makes up a shop with two weeks of history and live traffic, for `tideweir up --demo`.
// It hands the daemon only requests, calls and an admin's changes; every judgement is the product's own.
package synthetic

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/verdict"
)

// Policy guards the shop.
//
//go:embed policy.yaml
var Policy []byte

// User is the demo's admin, and the name under which its changes are audited.
const User = "demo"

// Shop is the made-up installation.
type Shop struct {
	// Password is User's. It is new each time.
	Password string

	control   *control.Control
	customers []customer
}

// Open fills a daemon that has just begun with Policy.
func Open(ctx context.Context, c *control.Control) (*Shop, error) {
	s := &Shop{control: c, Password: strings.ToLower(rand.Text())}
	for _, step := range []func(context.Context) error{s.learnTides, s.countHours, s.issueKeys, s.playCalls, s.administer, s.awaitAnomaly} {
		if err := step(ctx); err != nil {
			return nil, fmt.Errorf("making the demo's history: %w", err)
		}
	}
	return s, nil
}

func (s *Shop) administer(ctx context.Context) error {
	c, hour := s.control, s.control.Now().UTC().Truncate(time.Hour)
	var failed error
	check := func(_ any, err error) { failed = errors.Join(failed, err) }
	check(control.NewAccounts(c).AddUser(ctx, User, User, access.Admin, s.Password))

	edited := bytes.Replace(Policy, []byte("rate: 3/s, burst: 15"), []byte("rate: 2/s, burst: 10"), 1)
	check(c.ApplyPolicy(ctx, control.Submission{Source: edited, By: User, Note: "tighten search"}))
	candidate := bytes.Replace(edited, []byte("rate: 5/s, burst: 30"), []byte("rate: 6/m, burst: 2, fixed: true"), 1)
	check(nil, c.StartTrial(ctx, control.Submission{Source: candidate, By: User}, 0.2))

	for _, p := range []promo.Promo{
		{ID: "demo-flash-sale", Start: hour, End: hour.Add(2 * time.Hour), Multiplier: 1.3, Routes: []string{"catalog"}},
		{ID: "demo-launch", Start: hour.Add(14 * time.Hour), End: hour.Add(18 * time.Hour), Multiplier: 3, LeadIn: "1h", Routes: []string{"catalog", "search"}},
		{ID: "demo-friday-evening", Start: hour, Cron: "0 20 * * FRI", Duration: "2h", Multiplier: 2, Routes: []string{"catalog"}},
	} {
		check(c.PutPromo(ctx, User, p))
	}
	check(c.AddVerdict(ctx, User, verdict.Ban, bannedRange, 7*24*time.Hour, "demo: a scraper's hosting range"))
	check(c.AddVerdict(ctx, User, verdict.Allow, monitor, 0, "demo: the uptime monitor"))
	return failed
}

// awaitAnomaly runs the cron jobs ahead of their time, until they have read the made-up calls to their end.
func (s *Shop) awaitAnomaly(ctx context.Context) error {
	for range 100 {
		if err := s.control.RunJobs(ctx); err != nil {
			return err
		}
		if record, err := s.control.Key(ctx, s.customers[runaway].id); err != nil || record.Anomaly != nil {
			return err
		}
		sleep(ctx, 200*time.Millisecond)
	}
	return nil // the jobs will come to it by themselves
}
