package api

import (
	"bytes"
	"context"
	"strings"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/usage"
)

// SpanQuery selects a range of the ledger.
type SpanQuery struct {
	From string `query:"from" maxLength:"40" doc:"A date in the policy's zone, or an RFC 3339 time; by default the start of this month"`
	To   string `query:"to" maxLength:"40" doc:"Not included; by default now"`
}

func (s *server) span(q SpanQuery) (control.Span, error) {
	// The plus of an offset arrives as a space unless it was escaped.
	restore := func(text string) string {
		if strings.Contains(text, "T") {
			return strings.ReplaceAll(text, " ", "+")
		}
		return text
	}
	return s.control.UsageSpan(restore(q.From), restore(q.To))
}

type usageQuery struct {
	SpanQuery
	Key   string   `query:"key" maxLength:"200" doc:"Only this key, by id"`
	Group string   `query:"group" maxLength:"200"`
	Model string   `query:"model" maxLength:"200"`
	By    []string `query:"by" enum:"key,group,model,hour,day" default:"key" doc:"What to keep apart, separated by commas"`
}

type keyUsageQuery struct {
	ByID
	SpanQuery
}

// KeyUsage is what one key used in a span.
type KeyUsage struct {
	control.Span
	usage.Totals
	Currency string `json:"currency"`
}

// UsageReport is the ledger summed over a span.
type UsageReport struct {
	control.Span
	Rows []usage.Row `json:"rows"`
}

func (s *server) addUsage() {
	add(s, endpoint{call: "GET /keys/{id}/usage", summary: "Sum one key's settled usage", roles: readers}, s.keyUsage)
	add(s, endpoint{call: "GET /keys/{id}/calls", summary: "List a key's latest calls", roles: readers},
		func(ctx context.Context, in *ByID) (*reply[List[usage.Call]], error) {
			if err := s.keyExists(ctx, in.ID); err != nil {
				return nil, err
			}
			calls, err := s.control.Store.RecentCalls(ctx, in.ID)
			return listed(calls, len(calls), err)
		})
	add(s, endpoint{call: "GET /usage", summary: "Sum settled usage by key, group, model, hour or day", roles: readers},
		func(ctx context.Context, in *usageQuery) (*reply[UsageReport], error) { return with(s.report(ctx, in)) })
	add(s, endpoint{call: "GET /usage.csv", summary: "The same, for a spreadsheet", roles: readers},
		func(ctx context.Context, in *usageQuery) (*file, error) {
			report, err := s.report(ctx, in)
			if err != nil {
				return nil, err
			}
			var body bytes.Buffer
			err = usage.WriteCSV(&body, report.Rows)
			return &file{"text/csv; charset=utf-8", `attachment; filename="usage.csv"`, body.Bytes()}, err
		})
}

// keyExists also accepts the ids of unknown keys, which have usage but no record.
func (s *server) keyExists(ctx context.Context, id string) error {
	if strings.HasPrefix(id, "ext_") {
		return nil
	}
	_, err := s.control.Key(ctx, id)
	return err
}

func (s *server) report(ctx context.Context, in *usageQuery) (report UsageReport, err error) {
	if report.Span, err = s.span(in.SpanQuery); err != nil {
		return report, err
	}
	if in.Key != "" {
		if err := s.keyExists(ctx, in.Key); err != nil {
			return report, err
		}
	}
	by := make([]usage.Dimension, len(in.By))
	for i, name := range in.By {
		by[i] = usage.Dimension(name)
	}
	report.Rows, err = s.control.Usage(ctx, report.Span, control.UsageFilter{Key: in.Key, Group: in.Group, Model: in.Model}, by)
	return report, err
}

func (s *server) keyUsage(ctx context.Context, in *keyUsageQuery) (*reply[KeyUsage], error) {
	report, err := s.report(ctx, &usageQuery{SpanQuery: in.SpanQuery, Key: in.ID})
	switch {
	case err != nil:
		return nil, err
	case len(report.Rows) > 1:
		return nil, fault.Conflict("the policy's currency changed within this range; /usage gives one row for each")
	case len(report.Rows) == 0:
		return with(KeyUsage{Span: report.Span, Currency: s.control.Rules().Policy.CurrencyCode()}, nil)
	}
	return with(KeyUsage{report.Span, report.Rows[0].Totals, report.Rows[0].Currency}, nil)
}
