package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/trial"
)

const (
	trialKey = ctl + "trial"
	// trialCountsKey has a counter for each "arm|metric".
	trialCountsKey = ctl + "trial-counts"
)

// Trial returns the running trial with its candidate's source, or nil.
func (s *Store) Trial(ctx context.Context) (*trial.Trial, []byte, error) {
	terms, err := getOne[trial.Trial](ctx, s, trialKey, "terms")
	if terms == nil {
		return nil, nil, err
	}
	source, err := s.redis.HGet(ctx, trialKey, "source").Bytes()
	return terms, source, err
}

// PutTrial starts a trial with counts of zero, or ends it when terms is nil.
func (s *Store) PutTrial(ctx context.Context, terms *trial.Trial, source []byte) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.Del(ctx, trialKey, trialCountsKey)
		if terms != nil {
			pipe.HSet(ctx, trialKey, "terms", encode(terms), "source", source)
		}
	})
}

// TrialCounts returns what each arm has seen.
func (s *Store) TrialCounts(ctx context.Context) (map[trial.Arm]stats.Counts, error) {
	counters, err := s.redis.HGetAll(ctx, trialCountsKey).Result()
	arms := map[trial.Arm]stats.Counts{trial.Current: {}, trial.Candidate: {}}
	for field, text := range counters {
		arm, metric, _ := strings.Cut(field, "|")
		arms[trial.Arm(arm)][stats.Metric(metric)], _ = strconv.ParseInt(text, 10, 64)
	}
	return arms, err
}
