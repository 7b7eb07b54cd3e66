package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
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

func recentKey(id string) string { return llm + "recent:" + id }

// RecentCalls returns a key's latest calls, newest first.
func (s *Store) RecentCalls(ctx context.Context, id string) ([]usage.Call, error) {
	stored, err := decodeAll[storedCall](s.redis.LRange(ctx, recentKey(id), 0, -1).Result())
	calls, listed := make([]usage.Call, 0, len(stored)), map[string]bool{}
	for _, c := range stored {
		// A late settlement stands above the estimate that it corrected.
		if !listed[c.ID] {
			calls, listed[c.ID] = append(calls, c.call()), true
		}
	}
	return calls, err
}

// Settlement is one entry of the feed that the call script writes: a call, or a notice about a budget.
type Settlement struct {
	Call   *usage.Call
	Notice *usage.BudgetNotice

	stored  string
	touched touched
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
		where, _ := fields["touched"].(string)
		var t touched
		err := errors.Join(json.Unmarshal([]byte(text), &c), json.Unmarshal([]byte(where), &t))
		return Settlement{Call: new(c.call()), stored: text, touched: t}, err
	}}
}

func correctionKey(id, model string) string {
	return llm + "correction:" + id + ":" + policy.LowerASCII(model)
}

// UpdateCorrections changes the factors by which input estimates are multiplied, for pairs of a key and a model.
func (s *Store) UpdateCorrections(ctx context.Context, pairs [][2]string, change func(pair [2]string, correction float64) float64) error {
	if len(pairs) == 0 {
		return nil
	}
	keys := make([]string, len(pairs))
	for i, pair := range pairs {
		keys[i] = correctionKey(pair[0], pair[1])
	}
	stored, err := s.redis.MGet(ctx, keys...).Result()
	if err != nil {
		return err
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		for i, pair := range pairs {
			text, _ := stored[i].(string)
			correction, _ := strconv.ParseFloat(text, 64)
			pipe.Set(ctx, keys[i], change(pair, cmp.Or(correction, 1)), correctionRetention)
		}
	})
}
