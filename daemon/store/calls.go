package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/usage"
)

const (
	settlementsKey      = llm + "settlements"
	correctionRetention = 30 * 24 * time.Hour
)

// CallScript reserves, renews and settles LLM calls.
var CallScript = link("calls")

var callScript = redis.NewScript(CallScript)

func (s *Store) runCalls(ctx context.Context, operation string, now time.Time, args ...any) *redis.Cmd {
	return callScript.Run(ctx, s.redis, []string{quotasKey}, append([]any{operation, now.UnixMilli()}, args...)...)
}

// ReapLeases settles the calls whose edge has stopped renewing them.
func (s *Store) ReapLeases(ctx context.Context, now time.Time) error {
	for {
		if reaped, err := s.runCalls(ctx, "reap", now).Int(); err != nil || reaped == 0 {
			return err
		}
	}
}

// Standing returns how much of each of a key's windows is used, and how many of its calls are running.
func (s *Store) Standing(ctx context.Context, id string, p *policy.Policy, now time.Time) ([]usage.Standing, int, error) {
	reply, err := s.runCalls(ctx, "standing", now, id, now.In(p.Location()).Format(time.DateOnly)).Slice()
	if err != nil {
		return nil, 0, err
	}
	windows := make([]usage.Standing, 0, len(reply))
	for _, entry := range reply[1:] {
		w := entry.([]any)
		windows = append(windows, usage.Standing{
			Owner: w[0].(string), Model: w[1].(string), Window: w[2].(string),
			Requests: w[3].(int64), RequestLimit: w[4].(int64), Tokens: w[5].(int64), TokenLimit: w[6].(int64),
			Spent: money.Amount(w[7].(int64)), Budget: money.Amount(w[8].(int64)),
		})
	}
	return windows, int(reply[0].(int64)), nil
}

// storedCall is a call as redis/ledger.lua writes it. Amounts are strings because Redis's cjson rounds numbers.
type storedCall struct {
	usage.Call
	Millis       int64 `json:"time"`
	Billionths   int64 `json:"cost,string"`
	TextEstimate int64 `json:"text_estimate"`
}

func (c storedCall) call() usage.Call {
	c.Time, c.Cost, c.Call.TextEstimate = time.UnixMilli(c.Millis).UTC(), money.Amount(c.Billionths), c.TextEstimate
	return c.Call
}

type storedNotice struct {
	usage.BudgetNotice
	Spent int64 `json:"spent,string"`
	Limit int64 `json:"limit,string"`
	Ends  int64 `json:"ends"`
}

// RecentCalls returns a key's latest calls, newest first.
func (s *Store) RecentCalls(ctx context.Context, id string) ([]usage.Call, error) {
	stored, err := decodeAll[storedCall](s.redis.LRange(ctx, llm+"recent:"+id, 0, -1).Result())
	calls, seen := make([]usage.Call, 0, len(stored)), map[string]bool{}
	for _, c := range stored {
		// A late settlement stands above the estimate that it corrected.
		if !seen[c.ID] {
			calls, seen[c.ID] = append(calls, c.call()), true
		}
	}
	return calls, err
}

// Settlement is one entry of the feed that the call script writes: a call, or a notice about a budget.
type Settlement struct {
	Call   *usage.Call
	Notice *usage.BudgetNotice
}

// Settlements returns the feed of settled calls.
func (s *Store) Settlements() *Feed[Settlement] {
	return &Feed[Settlement]{store: s, stream: settlementsKey, decode: func(fields map[string]any) (Settlement, error) {
		if text, ok := fields["budget"].(string); ok {
			var n storedNotice
			err := json.Unmarshal([]byte(text), &n)
			notice := n.BudgetNotice
			notice.Spent, notice.Limit, notice.Ends = money.Amount(n.Spent), money.Amount(n.Limit), time.UnixMilli(n.Ends).UTC()
			return Settlement{Notice: &notice}, err
		}
		text, _ := fields["call"].(string)
		var c storedCall
		err := json.Unmarshal([]byte(text), &c)
		return Settlement{Call: new(c.call())}, err
	}}
}

func correctionKey(id, model string) string {
	return llm + "correction:" + id + ":" + policy.LowerASCII(model)
}

// UpdateCorrection changes the factor by which a key's input estimates for a model are multiplied.
func (s *Store) UpdateCorrection(ctx context.Context, id, model string, change func(float64) float64) error {
	correction, err := s.Correction(ctx, id, model)
	if err != nil {
		return err
	}
	return s.redis.Set(ctx, correctionKey(id, model), change(correction), correctionRetention).Err()
}
