package control

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/tideweir/tideweir/daemon/store"
)

type job struct {
	name, schedule string
	run            func(context.Context) error
}

func (c *Control) jobs() []job {
	return []job{
		{"clock", "* * * * * *", c.shareClock},
		{"thresholds", "0 * * * * *", c.writeThresholds},
		{"baselines", "* * * * * *", c.learnFromTraffic},
		{"postures", "* * * * * *", c.followPostures},
		{"stats", "* * * * * *", c.flushStats},
		{"memory", "40 */5 * * * *", c.saveMemory},
		{"report", "50 10,40 * * * *", c.writeWeeklyReport},
		{"challenge-keys", "15 * * * * *", c.rotateChallengeKeys},
		{"captchas", "*/10 * * * * *", c.writeCaptchas},
		{"alerts", "* * * * * *", c.deliverAlerts},
		{"quotas", "5 * * * * *", c.writeQuotas},
		{"anomalies", "10 * * * * *", c.detectAnomalies},
		{"callers", "*/15 * * * * *", c.saveLive},
		{"near-limit", "20 7 * * * *", c.flagKeysNearLimit},
		{"bans", "* * * * * *", c.dropExpiredVerdicts},
		{"decisions", "* * * * * *", c.FlushDecisions},
		{"leases", "* * * * * *", func(ctx context.Context) error { return c.Store.ReapLeases(ctx, c.Now()) }},
		{"retention", "30 * * * * *", c.dropOldData},
		{"journal", "* * * * * *", func(context.Context) error { c.term.SyncJournal(); return nil }},
		{"backups", "* * * * * *", c.backUpIfDue},
	}
}

// Run follows the edges and runs the cron jobs until ctx ends.
func (c *Control) Run(ctx context.Context) {
	scheduler := cron.New(cron.WithSeconds(), cron.WithChain(cron.SkipIfStillRunning(cron.DiscardLogger)))
	for _, j := range c.jobs() {
		if _, err := scheduler.AddFunc(j.schedule, func() { c.runJob(ctx, j) }); err != nil {
			panic(err)
		}
	}
	scheduler.Start()

	events, settlements, activity := c.Store.Events(), c.Store.Settlements(), c.Store.Activity()
	var feeds sync.WaitGroup
	feeds.Go(func() { c.follow(ctx, "events", func() error { return c.readEvents(ctx, events) }) })
	feeds.Go(func() { c.follow(ctx, "settlements", func() error { return c.readSettlements(ctx, settlements) }) })
	feeds.Go(func() { c.follow(ctx, "activity", func() error { return c.readActivity(ctx, activity) }) })
	for range verifiers {
		feeds.Go(func() { c.verifyCrawlers(ctx) })
	}
	feeds.Wait()
	<-scheduler.Stop().Done()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	c.runJob(last, job{name: "stop", run: func(ctx context.Context) error {
		return errors.Join(
			events.Save(ctx), settlements.Save(ctx), activity.Save(ctx), c.FlushDecisions(ctx), c.flushStats(ctx), c.saveMemory(ctx), c.saveLive(ctx))
	}})
}

// RunJobs runs the named cron jobs, or else all, once and now.
func (c *Control) RunJobs(ctx context.Context, names ...string) (err error) {
	for _, j := range c.jobs() {
		if err == nil && (names == nil || slices.Contains(names, j.name)) {
			err = j.run(ctx)
		}
	}
	return err
}

func (c *Control) runJob(ctx context.Context, j job) {
	if c.Trouble() != nil {
		return
	}
	began := time.Now()
	if err := j.run(ctx); isNews(ctx, err) {
		c.Metrics.jobFailures.WithLabelValues(j.name).Inc()
		c.log.Error("a job failed", "job", j.name, "error", err)
	}
	c.Metrics.jobSeconds.WithLabelValues(j.name).Set(time.Since(began).Seconds())
}

// isNews leaves out the errors that come of the term's end, which is reported once.
func isNews(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrTermOver)
}

func (c *Control) follow(ctx context.Context, feed string, next func() error) {
	for ctx.Err() == nil {
		err := c.Trouble()
		if err == nil {
			if err = next(); isNews(ctx, err) {
				c.log.Error("reading a feed failed", "feed", feed, "error", err)
			}
		}
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}
}

func (c *Control) dropOldData(ctx context.Context) error {
	now := c.Now()
	return errors.Join(c.dropOldPromos(ctx, now), c.Store.DropOldAlerts(ctx, now), c.Store.DropSilentNodes(ctx, now.Add(-24*time.Hour)))
}
