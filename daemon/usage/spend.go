package usage

import (
	"cmp"
	"slices"

	"github.com/tideweir/tideweir/daemon/money"
)

// Sum is the part of Totals that is also kept for all keys together.
type Sum struct {
	Requests     int64        `json:"requests"`
	InputTokens  int64        `json:"input_tokens"`
	OutputTokens int64        `json:"output_tokens"`
	Cost         money.Amount `json:"cost"`
}

// SumOf adds up rows. Money counts only if it is in a currency.
func SumOf(currency string, rows ...Row) (s Sum) {
	for _, row := range rows {
		s.Requests += row.Requests
		s.InputTokens += row.InputTokens
		s.OutputTokens += row.OutputTokens
		if row.Currency == currency {
			s.Cost += row.Cost
		}
	}
	return s
}

// Dearer orders sums by cost and then by tokens, highest first.
func Dearer(a, b Sum) int {
	return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.InputTokens+b.OutputTokens, a.InputTokens+a.OutputTokens))
}

// SumsBy adds up the rows that have the same label.
func SumsBy[L comparable](currency string, rows []Row, label func(Row) L) map[L]Sum {
	groups := map[L][]Row{}
	for _, row := range rows {
		groups[label(row)] = append(groups[label(row)], row)
	}
	sums := make(map[L]Sum, len(groups))
	for name, group := range groups {
		sums[name] = SumOf(currency, group...)
	}
	return sums
}

// ModelSum is what went to one model.
type ModelSum struct {
	Model string `json:"model" doc:"Empty for calls that failed or named none"`
	Sum
}

// ByModels adds up rows for each model, dearest first.
func ByModels(currency string, rows []Row) []ModelSum {
	models := []ModelSum{}
	for model, sum := range SumsBy(currency, rows, func(row Row) string { return row.Model }) {
		models = append(models, ModelSum{model, sum})
	}
	slices.SortFunc(models, func(a, b ModelSum) int { return cmp.Or(Dearer(a.Sum, b.Sum), cmp.Compare(a.Model, b.Model)) })
	return models
}
