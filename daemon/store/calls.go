package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/usage"
)

// CallScript reserves, renews and settles LLM calls.
var CallScript = link("calls")

var callScript = redis.NewScript(CallScript)

// absentKeys never exist. Two such keys make both servers refuse a script while its slot migrates between them.
var absentKeys = []string{llm + "absent", llm + "absent-too"}

func (s *Store) runCalls(ctx context.Context, operation string, now time.Time, args ...any) *redis.Cmd {
	return callScript.Run(ctx, s.redis, absentKeys, append([]any{operation, now.UnixMilli()}, args...)...)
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
