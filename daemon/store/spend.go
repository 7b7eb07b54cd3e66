package store

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/usage"
)

// Beside each key's ledger, redis/ledger.lua keeps one for all keys together, and ranks the keys of each
// day and month. So neither question reads every key.
const allKeys = "*"

func rankingKey(period string) string { return llm + "ranking:" + period }

// ReadTotals is ReadLedger for all keys together. Its rows have no key or group, and only what a usage.Sum holds.
func (s *Store) ReadTotals(ctx context.Context, from, to time.Time, visit func(usage.Row) error) error {
	return s.ReadLedger(ctx, []string{allKeys}, from, to, visit)
}

// TopSpenders lists the ids of the keys that made calls in a day (2027-01-31) or month (2027-01), dearest first.
func (s *Store) TopSpenders(ctx context.Context, period string, page Page) ([]string, int, error) {
	return highest(ctx, s, rankingKey(period), page)
}

// Correction returns the factor by which a key's input estimates for a model are multiplied.
func (s *Store) Correction(ctx context.Context, id, model string) (float64, error) {
	correction, err := s.redis.Get(ctx, correctionKey(id, model)).Float64()
	if errors.Is(err, redis.Nil) {
		return 1, nil
	}
	return correction, err
}
