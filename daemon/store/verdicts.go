package store

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/verdict"
)

const (
	verdictsKey      = ctl + "verdicts"
	verdictSetKey    = ctl + "verdict-set"
	verdictLogKey    = ctl + "verdict-log"
	verdictExpiryKey = ctl + "verdict-expiry"
)

func verdictIndexKey(kind verdict.Kind) string { return ctl + "verdict-index:" + string(kind) }

func offencesKey(s rung.Subject) string {
	return strings.TrimSpace(seen + "offences:" + s.Client.String() + " " + s.DeviceName())
}

var writeVerdicts = redis.NewScript(link("verdicts"))

// PutVerdicts stores verdicts and sends them to the edges.
func (s *Store) PutVerdicts(ctx context.Context, verdicts ...verdict.Verdict) error {
	return s.changeVerdicts(ctx, verdicts, true)
}

// DeleteVerdicts removes verdicts, here and on the edges.
func (s *Store) DeleteVerdicts(ctx context.Context, verdicts ...verdict.Verdict) error {
	return s.changeVerdicts(ctx, verdicts, false)
}

func (s *Store) changeVerdicts(ctx context.Context, verdicts []verdict.Verdict, keep bool) error {
	keys := []string{
		verdictsKey, metaKey, verdictSetKey, verdictLogKey, verdictExpiryKey,
		verdictIndexKey(verdict.Ban), verdictIndexKey(verdict.Allow), verdictIndexKey(verdict.Crawler),
	}
	for batch := range slices.Chunk(verdicts, batchSize) {
		var args []any
		for _, v := range batch {
			record, terms, expires := "", "", int64(0)
			if keep {
				record, terms = encode(v), v.Terms()
			}
			if !v.Expires.IsZero() {
				expires = v.Expires.UnixMilli()
			}
			args = append(args, v.ID, v.Subject(), record, terms, v.Created.UnixMilli(), expires)
		}
		err := s.atomically(ctx, func(pipe redis.Pipeliner) {
			writeVerdicts.Eval(ctx, pipe, keys, args...)
			indexForSearch(ctx, pipe, batch, keep)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// LiveVerdicts returns those of the verdicts with these ids that exist and have not expired.
func (s *Store) LiveVerdicts(ctx context.Context, now time.Time, ids ...string) ([]verdict.Verdict, error) {
	verdicts, err := getMany[verdict.Verdict](ctx, s, verdictsKey, ids...)
	return slices.DeleteFunc(verdicts, func(v verdict.Verdict) bool { return !v.LiveAt(now) }), err
}

// Verdicts lists the verdicts of a kind, newest first.
func (s *Store) Verdicts(ctx context.Context, kind verdict.Kind, page Page) ([]verdict.Verdict, int, error) {
	return newest[verdict.Verdict](ctx, s, verdictIndexKey(kind), verdictsKey, page)
}

// AllVerdicts hands use the verdicts of a kind that have not expired, in order of id, a batch in memory at a time.
func (s *Store) AllVerdicts(ctx context.Context, kind verdict.Kind, now time.Time, use func(iter.Seq[verdict.Verdict]) error) error {
	var ids []string
	for cursor := uint64(0); ; {
		members, next, err := s.redis.ZScan(ctx, verdictIndexKey(kind), cursor, "", batchSize).Result()
		if err != nil {
			return err
		}
		for i := 0; i < len(members); i += 2 { // an id, then its score
			ids = append(ids, members[i])
		}
		if cursor = next; cursor == 0 {
			break
		}
	}
	slices.Sort(ids)
	var readErr error
	useErr := use(func(yield func(verdict.Verdict) bool) {
		for batch := range slices.Chunk(slices.Compact(ids), batchSize) {
			var verdicts []verdict.Verdict
			if verdicts, readErr = s.LiveVerdicts(ctx, now, batch...); readErr != nil {
				return
			}
			for _, v := range verdicts {
				// In a list of addresses, a device's ban would become its whole address's.
				if v.Device == "" && !yield(v) {
					return
				}
			}
		}
	})
	return errors.Join(readErr, useErr)
}

// DropExpiredVerdicts removes the verdicts that have run out. Edges have stopped applying them by then.
func (s *Store) DropExpiredVerdicts(ctx context.Context, now time.Time) error {
	for {
		ids, err := s.due(ctx, verdictExpiryKey, now)
		if err != nil {
			return err
		}
		expired, err := getMany[verdict.Verdict](ctx, s, verdictsKey, ids...)
		if err != nil || len(expired) == 0 {
			return err
		}
		if err := s.DeleteVerdicts(ctx, expired...); err != nil {
			return err
		}
	}
}

// CountOffence notes an automatic ban, and returns how many the client had before it.
func (s *Store) CountOffence(ctx context.Context, id rung.Subject) (int, error) {
	var count *redis.IntCmd
	err := s.atomically(ctx, func(pipe redis.Pipeliner) {
		count = pipe.Incr(ctx, offencesKey(id))
		pipe.Expire(ctx, offencesKey(id), risk.OffenceMemory)
	})
	return int(count.Val()) - 1, err
}

// ForgetOffences gives a client a clean record.
func (s *Store) ForgetOffences(ctx context.Context, id rung.Subject) error {
	return s.remove(ctx, offencesKey(id))
}
