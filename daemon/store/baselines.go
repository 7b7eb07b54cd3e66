package store

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/posture"
)

const (
	historyPrefix = seen + "history:"
	regularsKey   = seen + "regulars"
	ordersKey     = ctl + "postures"
	// A route that leaves the policy keeps its history for as long as any of it would be used.
	historyRetention  = baseline.Span + 7*24*time.Hour
	regularsRetention = 14 * 24 * time.Hour
)

// History returns a route's history, or nil if it has none.
func (s *Store) History(ctx context.Context, route string) (*baseline.RouteHistory, error) {
	series, err := s.redis.HGetAll(ctx, historyPrefix+route).Result()
	if err != nil || len(series) == 0 {
		return nil, err
	}
	var h baseline.RouteHistory
	return &h, errors.Join(h.Total.UnmarshalBinary([]byte(series["total"])), h.Client.UnmarshalBinary([]byte(series["client"])))
}

// PutHistory stores a route's history.
func (s *Store) PutHistory(ctx context.Context, route string, h *baseline.RouteHistory) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.HSet(ctx, historyPrefix+route, "total", &h.Total, "client", &h.Client)
		pipe.Expire(ctx, historyPrefix+route, historyRetention)
	})
}

// DeleteHistory makes a route start learning again.
func (s *Store) DeleteHistory(ctx context.Context, route string) error {
	return s.remove(ctx, historyPrefix+route)
}

// Regulars returns the stored memory of regular clients, or nil.
func (s *Store) Regulars(ctx context.Context) ([]byte, error) {
	return bytesOrNil(s.redis.Get(ctx, regularsKey))
}

// PutRegulars stores the memory of regular clients.
func (s *Store) PutRegulars(ctx context.Context, encoded []byte) error {
	return s.put(ctx, regularsKey, encoded, regularsRetention)
}

// Orders returns the postures that admins have forced.
func (s *Store) Orders(ctx context.Context) ([]posture.Order, error) {
	return decodeAll[posture.Order](s.redis.HVals(ctx, ordersKey).Result())
}

// PutOrders replaces the forced postures.
func (s *Store) PutOrders(ctx context.Context, orders []posture.Order) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.Del(ctx, ordersKey)
		for _, order := range orders {
			pipe.HSet(ctx, ordersKey, order.Route, encode(order))
		}
	})
}
