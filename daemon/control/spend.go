package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/quota"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/usage"
)

// Spend is where the money of a day or a month went.
type Spend struct {
	Period string `json:"period"`
	Span
	Currency string           `json:"currency" doc:"The policy's; costs in an earlier one are left out"`
	Total    usage.Sum        `json:"total"`
	Models   []usage.ModelSum `json:"models" doc:"Dearest first"`
	Series   []SpendStep      `json:"series" doc:"Each hour of a day, or each day of a month"`
	Keys     Spenders         `json:"keys"`
}

// SpendStep is the spend of one hour or day.
type SpendStep struct {
	Start time.Time `json:"start"`
	usage.Sum
}

// Spenders is a page of the keys that made calls, dearest first.
type Spenders struct {
	Items []Spender `json:"items"`
	Total int       `json:"total"`
}

// Spender is what one key spent.
type Spender struct {
	Key     string `json:"key"`
	KeyName string `json:"key_name" doc:"Empty for a key that is not one of ours"`
	usage.Sum
	Models []usage.ModelSum `json:"models"`
}

// emptySpend reads a period, and lays out its steps.
func (c *Control) emptySpend(period string) (Spend, error) {
	p := c.Rules().Policy
	now, monthLayout := c.Now().In(p.Location()), quota.PeriodLayouts["month"]
	switch period {
	case "today":
		period = now.Format(time.DateOnly)
	case "month":
		period = now.Format(monthLayout)
	}
	s := Spend{Period: period, Currency: p.CurrencyCode(), Keys: Spenders{Items: []Spender{}}}
	if day, err := time.Parse(time.DateOnly, period); err == nil {
		s.Span = Span{p.DayStart(day.Date()), p.DayStart(day.Year(), day.Month(), day.Day()+1)}
		for hour := s.From; hour.Before(s.To); hour = hour.Add(time.Hour) {
			s.Series = append(s.Series, SpendStep{Start: hour})
		}
		return s, nil
	}
	month, err := time.Parse(monthLayout, period)
	if err != nil {
		return s, fault.Invalid("period", "must be today, month, a date such as 2027-01-31, or a month such as 2027-01")
	}
	s.Span = Span{p.DayStart(month.Date()), p.DayStart(month.Year(), month.Month()+1, 1)}
	for day := month; day.Month() == month.Month(); day = day.AddDate(0, 0, 1) {
		s.Series = append(s.Series, SpendStep{Start: p.DayStart(day.Date())})
	}
	return s, nil
}

// Spend sums a period, with a page of the keys that made calls in it.
func (c *Control) Spend(ctx context.Context, period string, page store.Page) (Spend, error) {
	s, err := c.emptySpend(period)
	if err != nil {
		return s, err
	}
	var rows []usage.Row
	err = c.Store.ReadTotals(ctx, s.From, s.To, func(row usage.Row) error {
		rows = append(rows, row)
		return nil
	})
	s.Total, s.Models = usage.SumOf(s.Currency, rows...), usage.ByModels(s.Currency, rows)
	for step, sum := range usage.SumsBy(s.Currency, rows, s.stepOf) {
		s.Series[step].Sum = sum
	}
	return s, errors.Join(err, c.addSpenders(ctx, &s, page))
}

func (s *Spend) stepOf(row usage.Row) int {
	step, exact := slices.BinarySearchFunc(s.Series, row.Hour, func(step SpendStep, hour time.Time) int { return step.Start.Compare(hour) })
	if exact {
		return step
	}
	return step - 1
}

func (c *Control) addSpenders(ctx context.Context, s *Spend, page store.Page) error {
	ids, total, err := c.Store.TopSpenders(ctx, s.Period, page)
	if s.Keys.Total = total; err != nil || len(ids) == 0 {
		return err
	}
	rows := map[string][]usage.Row{}
	err = c.Store.ReadLedger(ctx, ids, s.From, s.To, func(row usage.Row) error {
		rows[row.Key] = append(rows[row.Key], row)
		return nil
	})
	if err != nil {
		return err
	}
	records, err := c.Store.Keys(ctx, ids...)
	names := map[string]string{}
	for _, record := range records {
		names[record.ID] = record.Name
	}
	for _, id := range ids {
		s.Keys.Items = append(s.Keys.Items, Spender{id, names[id], usage.SumOf(s.Currency, rows[id]...), usage.ByModels(s.Currency, rows[id])})
	}
	slices.SortStableFunc(s.Keys.Items, func(a, b Spender) int { return usage.Dearer(a.Sum, b.Sum) })
	return err
}

// Anomalies lists the keys whose anomaly waits for an admin, newest first. Each has an open alert.
func (c *Control) Anomalies(ctx context.Context, page store.Page) ([]key.Key, int, error) {
	alerts, total, err := c.Store.Alerts(ctx, store.AlertFilter{Kind: "key_anomaly", Open: true}, page)
	if err != nil {
		return nil, 0, err
	}
	ids := make([]string, len(alerts))
	for i, a := range alerts {
		ids[i] = a.Subject
	}
	records, err := c.Store.Keys(ctx, ids...)
	keys := make([]key.Key, len(records))
	for i, record := range records {
		keys[i] = record.Key
	}
	return keys, total, err
}

// Accuracy says how well the input of a key's latest calls was estimated.
func (c *Control) Accuracy(ctx context.Context, id string) ([]usage.Accuracy, error) {
	calls, err := c.Store.RecentCalls(ctx, id)
	models := usage.AccuracyOf(calls)
	for i := 0; i < len(models) && err == nil; i++ {
		models[i].Correction, err = c.Store.Correction(ctx, id, models[i].Model)
	}
	return models, err
}
