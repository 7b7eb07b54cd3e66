package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/stats"
)

// PastCall is a made-up LLM call. Its model is one that the policy names exactly, with a price.
type PastCall struct {
	Time                    time.Time
	Secret, Route, Model    string
	Estimate, Input, Output int64
}

// PlayCalls reserves and settles calls through the edges' script, each at its own time, for the demo and
// the benchmarks. One that its quota refuses leaves no trace.
func (s *Store) PlayCalls(ctx context.Context, p *policy.Policy, calls []PastCall) error {
	type object = map[string]any
	prices := map[string]object{}
	for _, m := range p.Models {
		if m.Price != nil && m.Price.Output != nil {
			input := m.Price.Input.Amount / 1000
			prices[string(m.Name)] = object{"input": int64(input), "cached_input": int64(input), "cache_write": int64(input), "output": int64(m.Price.Output.Amount / 1000)}
		}
	}
	if err := callScript.Load(ctx, s.redis).Err(); err != nil {
		return err
	}
	for batch := range slices.Chunk(calls, batchSize/4) {
		pipe := s.redis.Pipeline()
		for _, c := range batch {
			if prices[c.Model] == nil {
				return fmt.Errorf("the policy has no price for the model %q", c.Model)
			}
			id, at := access.NewID("past"), c.Time.In(p.Location())
			callScript.EvalSha(ctx, pipe, []string{quotasKey}, "reserve", at.UnixMilli(), encode(object{
				"id": id, "secret": access.Hash(c.Secret), "route": c.Route, "model": c.Model, "price": prices[c.Model], "currency": p.CurrencyCode(),
				"text": c.Estimate, "other_input": 0, "output": c.Output, "capped": true, "type": "chat", "hour": stats.HourOf(at, p.Location()),
				"day": object{
					"date": at.Format(time.DateOnly), "ends": p.DayStart(at.Year(), at.Month(), at.Day()+1).UnixMilli(),
					"month_ends": p.DayStart(at.Year(), at.Month()+1, 1).UnixMilli(),
				},
			}))
			callScript.EvalSha(ctx, pipe, []string{quotasKey}, "settle", at.UnixMilli(), encode(object{"id": id, "status": 200, "input": c.Input, "output": c.Output, "counted": true}))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}
