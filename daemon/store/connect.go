package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// Open connects to the Redis at a URL.
func Open(ctx context.Context, url string) (*Store, error) {
	options, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled = true
	s := newStore(redis.NewClient(options))
	if err := s.redis.Ping(ctx).Err(); err != nil {
		return nil, errors.Join(fmt.Errorf("reaching Redis at %s: %w", options.Addr, err), s.Close())
	}
	return s, nil
}

// ParseURL reads a Redis URL. Its error leaves the URL out, because that may hold a password.
func ParseURL(url string) (*redis.Options, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, errors.New("the Redis URL is not of the form redis://[user]:password@host:port/db")
	}
	return options, nil
}
