package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/tideweir/tideweir/daemon/redisurl"
)

// Open connects to the Redis at a URL.
func Open(ctx context.Context, url string) (*Store, error) {
	target, err := redisurl.Parse(url)
	if err != nil {
		return nil, err
	}
	s := newStore(target.Client())
	if _, err := s.RedisTime(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("reaching Redis at %s: %w", target, err), s.Close())
	}
	return s, nil
}
