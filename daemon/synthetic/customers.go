package synthetic

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/store"
)

// customer is an LLM key and its habits.
type customer struct {
	name, plan string
	// share is of all calls.
	share      float64
	models     []string
	id, secret string
}

// Places among the customers: one whose use has just jumped, and one that is near its budget.
const runaway, nearBudget = 4, 2

const (
	// A live call has about so many tokens of input, and a quarter as many of output.
	liveInput = 1200
	// A past call is so many times larger and rarer, which makes the same spend in less time.
	pastScale = 60
)

func (s *Shop) issueKeys(ctx context.Context) error {
	s.customers = []customer{
		{name: "demo-support-chat", plan: "team", share: 0.35, models: []string{"demo-large", "demo-small"}},
		{name: "demo-code-review", plan: "team", share: 0.2, models: []string{"demo-reasoner", "demo-large"}},
		{name: "demo-translations", plan: "team", share: 0.2, models: []string{"demo-large"}},
		{name: "demo-search-ranking", plan: "starter", share: 0.12, models: []string{"demo-small"}},
		{name: "demo-nightly-batch", plan: "starter", share: 0.08, models: []string{"demo-large"}},
		{name: "demo-staging", plan: "starter", share: 0.05, models: []string{"demo-small", "demo-reasoner"}},
	}
	for i := range s.customers {
		c := &s.customers[i]
		issued, err := s.control.IssueKeys(ctx, User, key.Draft{Key: key.Key{Name: c.name, Plan: c.plan}})
		if err != nil {
			return err
		}
		c.id, c.secret = issued[0].ID, issued[0].Secret
	}
	return nil
}

func pick[T any](choices []T) T { return choices[rand.IntN(len(choices))] }

// playCalls reserves and settles the calls of the past, as an edge would have.
func (s *Shop) playCalls(ctx context.Context) error {
	now := s.control.Now()
	var calls []store.PastCall
	for hour := now.AddDate(0, 0, -countedDays).Truncate(time.Hour); hour.Before(now); hour = hour.Add(time.Hour) {
		length := min(time.Hour, now.Sub(hour))
		for i, c := range s.customers {
			wanted := about(peakRates["chat"]*c.share*tide(hour)*length.Seconds()/pastScale, 0.3)
			if i == runaway && now.Sub(hour) <= time.Hour {
				wanted = 40
			}
			count := math.Ceil(wanted)
			for n := range int(count) {
				input := about(liveInput*pastScale*wanted/count, 0.2)
				calls = append(calls, store.PastCall{
					Time: hour.Add(length * time.Duration(n) / time.Duration(count)), Secret: c.secret, Route: "chat", Model: pick(c.models),
					Estimate: int64(about(input, 0.1)), Input: int64(input), Output: int64(about(input/4, 0.5)),
				})
			}
		}
	}
	if err := s.control.Store.PlayCalls(ctx, s.control.Rules().Policy, calls); err != nil {
		return err
	}
	return s.tightenBudget(ctx, s.customers[nearBudget].id)
}

// tightenBudget leaves a key with a sixth of its month's budget, whatever the date.
func (s *Shop) tightenBudget(ctx context.Context, id string) error {
	spend, err := s.control.Spend(ctx, "month", store.Page{Limit: len(s.customers)})
	for _, spender := range spend.Keys.Items {
		if spender.Key == id && err == nil {
			const cent = money.Unit / 100
			var terms policy.Terms
			terms.Budget.Month.Amount = (spender.Cost*6/5/cent + 1) * cent
			_, err = s.control.EditKey(ctx, User, id, func(k *key.Key) (string, error) {
				k.Overrides = &terms
				return "a budget of " + terms.Budget.Month.String() + " a month", nil
			})
		}
	}
	return err
}
