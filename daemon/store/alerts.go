package store

import (
	"context"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/alert"
)

const (
	alertsKey    = ctl + "alerts"
	alertEndsKey = ctl + "alert-ends"
	// unresolvedKey holds, by their end, the alerts whose end has not been announced.
	unresolvedKey = ctl + "alert-unresolved"
)

// AlertFilter picks alerts. Its zero value picks all.
type AlertFilter struct {
	Kind string
	// Open leaves out those whose end has been announced, as it is within a second.
	Open bool
}

// index names the sorted set of the filter's alerts, by when they were raised.
func (f AlertFilter) index() string {
	if f.Open {
		return strings.TrimSuffix(ctl+"alert-open:"+f.Kind, ":")
	}
	return strings.TrimSuffix(ctl+"alert-index:"+f.Kind, ":")
}

func filtersOf(a alert.Alert, open bool) []AlertFilter {
	return []AlertFilter{{Open: open}, {Kind: a.Kind, Open: open}}
}

// Alert returns the alert with an id, or nil.
func (s *Store) Alert(ctx context.Context, id string) (*alert.Alert, error) {
	return getOne[alert.Alert](ctx, s, alertsKey, id)
}

// PutAlert stores an alert under its id, and tells no channel.
func (s *Store) PutAlert(ctx context.Context, a alert.Alert) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) { putAlert(ctx, pipe, a) })
}

func putAlert(ctx context.Context, pipe redis.Pipeliner, a alert.Alert) {
	pipe.HSet(ctx, alertsKey, a.ID, encode(a))
	for _, filter := range append(filtersOf(a, false), filtersOf(a, true)...) {
		pipe.ZAdd(ctx, filter.index(), scored(a.ID, a.Raised))
	}
	pipe.ZAdd(ctx, alertEndsKey, scored(a.ID, a.Ends))
	pipe.ZAdd(ctx, unresolvedKey, scored(a.ID, a.Ends))
}

// unlistAlert takes an alert off the lists of open alerts, or off the others.
func unlistAlert(ctx context.Context, pipe redis.Pipeliner, a alert.Alert, open bool) {
	pipe.ZRem(ctx, unresolvedKey, a.ID)
	for _, filter := range filtersOf(a, open) {
		pipe.ZRem(ctx, filter.index(), a.ID)
	}
}

// Announce stores a notice's alert and queues the notice for some channels, all or nothing. A one-off is only queued.
func (s *Store) Announce(ctx context.Context, n alert.Notice, channels []string) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		if n.State != alert.OneOff {
			putAlert(ctx, pipe, n.Alert)
		}
		if n.State == alert.Resolved {
			unlistAlert(ctx, pipe, n.Alert, true)
		}
		for _, name := range channels {
			queueNotice(ctx, pipe, name, n)
		}
	})
}

// LapsedAlerts returns a batch of the alerts that have run out, and whose end has not been announced.
func (s *Store) LapsedAlerts(ctx context.Context, now time.Time) ([]alert.Alert, error) {
	ids, err := s.due(ctx, unresolvedKey, now)
	if err != nil {
		return nil, err
	}
	return getMany[alert.Alert](ctx, s, alertsKey, ids...)
}

// Alerts lists the alerts, newest first.
func (s *Store) Alerts(ctx context.Context, filter AlertFilter, page Page) ([]alert.Alert, int, error) {
	return newest[alert.Alert](ctx, s, filter.index(), alertsKey, page)
}

// DropOldAlerts removes a batch of the alerts that are past their retention.
func (s *Store) DropOldAlerts(ctx context.Context, now time.Time) error {
	ids, err := s.due(ctx, alertEndsKey, now.Add(-alert.Retention))
	if err != nil || len(ids) == 0 {
		return err
	}
	old, err := getMany[alert.Alert](ctx, s, alertsKey, ids...)
	if err != nil {
		return err
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.HDel(ctx, alertsKey, ids...)
		pipe.ZRem(ctx, alertEndsKey, ids)
		for _, a := range old {
			unlistAlert(ctx, pipe, a, true)
			unlistAlert(ctx, pipe, a, false)
		}
	})
}
