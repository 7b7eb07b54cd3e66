// Package usage sums the ledger of LLM calls.
package usage

import (
	"cmp"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/money"
)

// Retention is how long the ledger is kept: a little over 13 months.
const Retention = 400 * 24 * time.Hour

// Totals are settled and unweighted.
type Totals struct {
	Requests              int64        `json:"requests" doc:"Calls admitted, failed ones too"`
	Failed                int64        `json:"failed" doc:"Calls that did not reach the upstream or got an error from it"`
	InputTokens           int64        `json:"input_tokens" doc:"All input, cached and estimated too"`
	CachedInputTokens     int64        `json:"cached_input_tokens" doc:"The part of the input read from the provider's cache"`
	CacheWriteTokens      int64        `json:"cache_write_tokens" doc:"The part of the input written to the provider's cache"`
	OutputTokens          int64        `json:"output_tokens" doc:"All output, reasoning and estimated too"`
	EstimatedInputTokens  int64        `json:"estimated_input_tokens" doc:"The part of the input that no provider reported"`
	EstimatedOutputTokens int64        `json:"estimated_output_tokens" doc:"The part of the output that no provider reported"`
	Cost                  money.Amount `json:"cost" doc:"At the prices in force when each call began"`
	Unpriced              int64        `json:"unpriced" doc:"Calls that used tokens of a model with no price"`
	NearLimit             int64        `json:"near_limit" doc:"Calls that found a quota over 80% used"`
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Requests += other.Requests
	t.Failed += other.Failed
	t.InputTokens += other.InputTokens
	t.CachedInputTokens += other.CachedInputTokens
	t.CacheWriteTokens += other.CacheWriteTokens
	t.OutputTokens += other.OutputTokens
	t.EstimatedInputTokens += other.EstimatedInputTokens
	t.EstimatedOutputTokens += other.EstimatedOutputTokens
	t.Cost += other.Cost
	t.Unpriced += other.Unpriced
	t.NearLimit += other.NearLimit
}

// Label says whose usage a row holds. In a summary, the fields that were not asked for are empty.
type Label struct {
	Hour     time.Time `json:"hour,omitzero"`
	Day      string    `json:"day,omitempty"`
	Key      string    `json:"key,omitempty"`
	KeyName  string    `json:"key_name,omitempty"`
	Group    string    `json:"group,omitempty"`
	Model    string    `json:"model,omitempty"`
	Currency string    `json:"currency"`
}

// Row is the usage under one label.
type Row struct {
	Label
	Totals
}

// Dimension is something that a summary keeps apart.
type Dimension string

const (
	ByHour  Dimension = "hour"
	ByDay   Dimension = "day"
	ByKey   Dimension = "key"
	ByGroup Dimension = "group"
	ByModel Dimension = "model"
)

// Summary adds up ledger rows as they are read. Currencies are always kept apart.
type Summary struct {
	by       []Dimension
	location *time.Location
	sums     map[Label]*Totals
}

// NewSummary returns an empty summary whose days are those of location.
func NewSummary(by []Dimension, location *time.Location) *Summary {
	return &Summary{by, location, map[Label]*Totals{}}
}

// Add counts one ledger row.
func (s *Summary) Add(row Row) {
	label := Label{Currency: row.Currency}
	for _, dimension := range s.by {
		switch dimension {
		case ByHour:
			label.Hour = row.Hour.In(s.location)
		case ByDay:
			label.Day = row.Hour.In(s.location).Format(time.DateOnly)
		case ByKey:
			label.Key = row.Key
		case ByGroup:
			label.Group = row.Group
		case ByModel:
			label.Model = row.Model
		}
	}
	if s.sums[label] == nil {
		s.sums[label] = &Totals{}
	}
	s.sums[label].Add(row.Totals)
}

// Len returns the number of rows so far.
func (s *Summary) Len() int { return len(s.sums) }

// Rows returns the sums in order of time, key, group and model.
func (s *Summary) Rows() []Row {
	rows := make([]Row, 0, len(s.sums))
	for label, totals := range s.sums {
		rows = append(rows, Row{label, *totals})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(a.Hour.Compare(b.Hour), cmp.Compare(a.Day, b.Day), cmp.Compare(a.Key, b.Key),
			cmp.Compare(a.Group, b.Group), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Currency, b.Currency))
	})
	return rows
}

// Summarise sums rows that are already in memory.
func Summarise(rows []Row, by []Dimension, location *time.Location) []Row {
	summary := NewSummary(by, location)
	for _, row := range rows {
		summary.Add(row)
	}
	return summary.Rows()
}
