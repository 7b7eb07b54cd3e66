package control

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/sheet"
	"github.com/tideweir/tideweir/daemon/usage"
)

const maxUsageRows = 1_000_000

// Span is the hours of the ledger that start in [From, To).
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// UsageSpan reads a range given as dates or times, and widens it to whole hours. By default it runs from
// the start of this month to now.
func (c *Control) UsageSpan(from, to string) (span Span, err error) {
	p := c.Rules().Policy
	now := c.Now().In(p.Location())
	span = Span{p.DayStart(now.Year(), now.Month(), 1), now.Add(time.Second)}
	if from != "" {
		if span.From, err = sheet.ParseTime(from, p.Location()); err != nil {
			return span, fault.Invalid("from", "%v", err)
		}
	}
	if to != "" {
		if span.To, err = sheet.ParseTime(to, p.Location()); err != nil {
			return span, fault.Invalid("to", "%v", err)
		}
	}
	if !span.To.After(span.From) {
		return span, fault.Invalid("to", "must be after from; the range leaves out its end")
	}
	if now.Sub(span.From) > usage.Retention {
		return span, fault.Invalid("from", "is before the ledger's start, %s", now.Add(-usage.Retention).Format(time.DateOnly))
	}
	// Hours are counted from local midnight, and a day with a clock change may end on half of one.
	hourOf := func(at time.Time) (start, end time.Time) {
		year, month, date := at.In(p.Location()).Date()
		day, next := p.DayStart(year, month, date), p.DayStart(year, month, date+1)
		start = day.Add(at.Sub(day).Truncate(time.Hour))
		return start, start.Add(min(time.Hour, next.Sub(start)))
	}
	span.From, _ = hourOf(span.From)
	_, span.To = hourOf(span.To.Add(-time.Nanosecond))
	return span, nil
}

// UsageFilter picks ledger rows. An empty field picks all.
type UsageFilter struct{ Key, Group, Model string }

// Usage sums the ledger over a span, keeping some dimensions apart.
func (c *Control) Usage(ctx context.Context, span Span, filter UsageFilter, by []usage.Dimension) ([]usage.Row, error) {
	var ids []string
	if filter.Key != "" {
		ids = []string{filter.Key}
	}
	if tomorrow := c.Now().Add(24 * time.Hour); span.To.After(tomorrow) {
		span.To = tomorrow
	}
	summary := usage.NewSummary(by, c.Rules().Policy.Location())
	err := c.Store.ReadLedger(ctx, ids, span.From, span.To, func(row usage.Row) error {
		if (filter.Group == "" || row.Group == filter.Group) && (filter.Model == "" || row.Model == filter.Model) {
			summary.Add(row)
		}
		if summary.Len() > maxUsageRows {
			return fault.Invalid("by", "gives more than %d rows; ask for a shorter range or fewer dimensions", maxUsageRows)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	rows, names := summary.Rows(), map[string]string{}
	for _, row := range rows {
		names[row.Key] = ""
	}
	records, err := c.Store.Keys(ctx, slices.Collect(maps.Keys(names))...)
	for _, record := range records {
		names[record.ID] = record.Name
	}
	for i := range rows {
		rows[i].KeyName = names[rows[i].Key]
	}
	return rows, err
}
