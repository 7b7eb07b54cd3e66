package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/alert"
)

const (
	alertsKey     = ctl + "alerts"
	alertIndexKey = ctl + "alert-index"
	alertEndsKey  = ctl + "alert-ends"
)

// Alert returns the alert with an id, or nil.
func (s *Store) Alert(ctx context.Context, id string) (*alert.Alert, error) {
	return getOne[alert.Alert](ctx, s, alertsKey, id)
}

// PutAlert stores an alert under its id.
func (s *Store) PutAlert(ctx context.Context, a alert.Alert) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.HSet(ctx, alertsKey, a.ID, encode(a))
		pipe.ZAdd(ctx, alertIndexKey, scored(a.ID, a.Raised))
		pipe.ZAdd(ctx, alertEndsKey, scored(a.ID, a.Ends))
	})
}

// Alerts lists the alerts, newest first.
func (s *Store) Alerts(ctx context.Context, page Page) ([]alert.Alert, int, error) {
	return newest[alert.Alert](ctx, s, alertIndexKey, alertsKey, page)
}

// DropOldAlerts removes a batch of the alerts that are past their retention.
func (s *Store) DropOldAlerts(ctx context.Context, now time.Time) error {
	ids, err := s.due(ctx, alertEndsKey, now.Add(-alert.Retention))
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.HDel(ctx, alertsKey, ids...)
		pipe.ZRem(ctx, alertIndexKey, ids)
		pipe.ZRem(ctx, alertEndsKey, ids)
	})
}
