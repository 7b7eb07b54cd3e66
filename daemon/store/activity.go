package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/curb"
)

const (
	// activityKey is capped by the edges that write it.
	activityKey = "tw:activity"
	callersKey  = seen + "agent-callers"
	curbsPrefix = llm + "curbs:"
	capacityKey = seen + "capacities"

	capacityRetention = 30 * 24 * time.Hour
)

// Activity returns the feed of what the edges' agent and llm routes are doing.
func (s *Store) Activity() *Feed[activity.Batch] {
	return &Feed[activity.Batch]{store: s, stream: activityKey, span: 5 * time.Minute, size: 4 << 20, decode: func(fields map[string]any) (activity.Batch, error) {
		if fields["format"] != activity.Format {
			return activity.Batch{}, fmt.Errorf("an edge sent activity in format %v; give it this daemon's bundle", fields["format"])
		}
		summary, _ := fields["summary"].(string)
		requests, _ := fields["requests"].(string)
		return activity.Decode([]byte(summary), []byte(requests))
	}}
}

// AgentCallers returns the stored accounts of callers.
func (s *Store) AgentCallers(ctx context.Context) ([]agent.Caller, error) {
	ids, err := s.redis.HKeys(ctx, callersKey).Result()
	if err != nil {
		return nil, err
	}
	return getMany[agent.Caller](ctx, s, callersKey, ids...)
}

// PutAgentCallers stores some callers' accounts, and deletes others.
func (s *Store) PutAgentCallers(ctx context.Context, changed []agent.Caller, dropped []string) error {
	if len(changed)+len(dropped) == 0 {
		return nil
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		for _, caller := range changed {
			pipe.HSet(ctx, callersKey, caller.ID, encode(caller))
		}
		for batch := range slices.Chunk(dropped, batchSize) {
			pipe.HDel(ctx, callersKey, batch...)
		}
		pipe.Expire(ctx, callersKey, agent.Retention)
	})
}

// storedCurb is a curb as redis/curb.lua reads it. Times are in milliseconds.
type storedCurb struct {
	Model       string     `json:"model"`
	Type        string     `json:"type,omitempty"`
	Cause       curb.Cause `json:"cause"`
	Rate        float64    `json:"rate"`
	Tokens      float64    `json:"tokens,omitempty"`
	Concurrency int        `json:"concurrency,omitempty"`
	Burst       int64      `json:"burst"`
	Ends        int64      `json:"ends"`
}

// PutCurbs gives each of some owners those of the curbs that are its own and are enforced, and no others.
func (s *Store) PutCurbs(ctx context.Context, owners []string, curbs []curb.Curb, now time.Time) error {
	stored, ends := map[string][]storedCurb{}, now
	for _, c := range curbs {
		if c.Enforced {
			stored[c.Owner] = append(stored[c.Owner], storedCurb{c.Model, c.Type, c.Cause, c.Rate, c.Tokens, c.Concurrency, c.Burst().Milliseconds(), c.Ends.UnixMilli()})
		}
		if c.Ends.After(ends) {
			ends = c.Ends
		}
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		for _, owner := range owners {
			if stored[owner] == nil {
				pipe.Del(ctx, curbsPrefix+owner)
			} else {
				pipe.Set(ctx, curbsPrefix+owner, encode(stored[owner]), ends.Sub(now)+time.Second)
			}
		}
	})
}

// Capacities returns the capacity that was last announced for each route.
func (s *Store) Capacities(ctx context.Context) (map[string]int, error) {
	text, err := bytesOrNil(s.redis.Get(ctx, capacityKey))
	if text == nil {
		return nil, err
	}
	decoded, err := decodeAll[map[string]int]([]string{string(text)}, nil)
	if err != nil {
		return nil, err
	}
	return decoded[0], nil
}

// PutCapacities replaces them.
func (s *Store) PutCapacities(ctx context.Context, capacities map[string]int) error {
	return s.put(ctx, capacityKey, encode(capacities), capacityRetention)
}
