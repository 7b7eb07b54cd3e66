package control

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/report"
	"github.com/tideweir/tideweir/daemon/stats"
)

// Refusals lists who was refused since a time, or who would have been but for shadow mode.
func (c *Control) Refusals(ctx context.Context, since time.Time, route string, shadow bool) ([]stats.RefusalCount, error) {
	if err := c.flushStats(ctx); err != nil {
		return nil, err
	}
	if oldest := c.Now().Add(-stats.Retention); since.Before(oldest) {
		since = oldest
	}
	refusals, err := c.Store.Refusals(ctx, since, c.Now().Add(time.Second), shadow)
	return slices.DeleteFunc(refusals, func(r stats.RefusalCount) bool { return route != "" && r.Route != route }), err
}

// Report draws the seven days that end with the day of a moment. It also says whether they had any traffic.
func (c *Control) Report(ctx context.Context, lastDay time.Time) (page []byte, hasTraffic bool, err error) {
	if err := c.flushStats(ctx); err != nil {
		return nil, false, err
	}
	rules := c.Rules()
	year, month, day := lastDay.In(rules.Policy.Location()).Date()
	week := report.Week{
		From: rules.Policy.DayStart(year, month, day-6), To: rules.Policy.DayStart(year, month, day+1),
		Made: c.Now(), Rules: &rules.Rules,
	}
	if week.Cells, err = c.Store.Stats(ctx, week.From, week.To); err != nil {
		return nil, false, err
	}
	for _, shadow := range []bool{false, true} {
		refusals, err := c.Store.Refusals(ctx, week.From, week.To, shadow)
		if err != nil {
			return nil, false, err
		}
		week.Refusals = append(week.Refusals, refusals...)
	}
	var html bytes.Buffer
	err = report.Write(&html, week)
	return html.Bytes(), len(week.Cells) > 0, err
}

// writeWeeklyReport is the cron job that keeps a report of the last Monday-to-Sunday week, once it has ended.
func (c *Control) writeWeeklyReport(ctx context.Context) error {
	p := c.Rules().Policy
	now := c.Now().In(p.Location())
	daysSinceMonday := (int(now.Weekday()) + 6) % 7
	sunday := p.DayStart(now.Year(), now.Month(), now.Day()-daysSinceMonday-1)
	name := p.DayStart(now.Year(), now.Month(), now.Day()-daysSinceMonday-7).Format(time.DateOnly)
	if weeks, err := c.Store.ReportWeeks(ctx); err != nil || slices.Contains(weeks, name) {
		return err
	}
	page, hasTraffic, err := c.Report(ctx, sunday)
	if err != nil || !hasTraffic {
		return err
	}
	return c.Store.PutReport(ctx, name, page)
}
