package usage

import (
	"cmp"
	"math"
	"slices"
)

// Accuracy compares the input that was reserved for a model's calls with what the provider then counted.
type Accuracy struct {
	Model      string  `json:"model"`
	Calls      int     `json:"calls"`
	Estimated  int64   `json:"estimated" doc:"Input tokens"`
	Reported   int64   `json:"reported"`
	Bias       float64 `json:"bias" doc:"Of the sums; 0.07 means that estimates were 7% too high"`
	MeanError  float64 `json:"mean_error" doc:"Of one call, either way, as a share of the provider's count"`
	WorstError float64 `json:"worst_error"`
	Correction float64 `json:"correction" doc:"The learned factor by which estimates are now multiplied"`
}

// Counted reports whether the provider said how much input the call had.
func (c *Call) Counted() bool { return !c.Estimated && c.InputTokens > 0 }

// AccuracyOf judges the calls that the provider counted, by model, the most used first.
func AccuracyOf(calls []Call) []Accuracy {
	var models []Accuracy
	for _, call := range calls {
		if !call.Counted() {
			continue
		}
		i := slices.IndexFunc(models, func(a Accuracy) bool { return a.Model == call.Model })
		if i < 0 {
			i, models = len(models), append(models, Accuracy{Model: call.Model})
		}
		a, off := &models[i], math.Abs(float64(call.InputEstimate)/float64(call.InputTokens)-1)
		a.Calls, a.Estimated, a.Reported = a.Calls+1, a.Estimated+call.InputEstimate, a.Reported+call.InputTokens
		a.Bias, a.WorstError = float64(a.Estimated)/float64(a.Reported)-1, max(a.WorstError, off)
		a.MeanError += (off - a.MeanError) / float64(a.Calls)
	}
	slices.SortFunc(models, func(a, b Accuracy) int { return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Model, b.Model)) })
	return models
}
