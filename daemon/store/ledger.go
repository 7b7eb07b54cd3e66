package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/usage"
)

// The ledger is written by redis/ledger.lua: one hash for each key and UTC day, with a counter for each
// "hour|metric|currency|group|model", and one set for each day of the keys that have such a hash.
func ledgerKey(id string, day int64) string {
	return llm + "ledger:" + id + ":" + strconv.FormatInt(day, 10)
}

func spendersKey(day int64) string { return llm + "spenders:" + strconv.FormatInt(day, 10) }

func ledgerDay(at time.Time) int64 { return at.Unix() / 86400 }

// ReadLedger visits one row for each key, hour, group and model, for the hours that start in [from, to).
// With no ids, it reads every key's.
func (s *Store) ReadLedger(ctx context.Context, ids []string, from, to time.Time, visit func(usage.Row) error) error {
	var pages []ledgerPage
	for day, last := ledgerDay(from), ledgerDay(to); day <= last; day++ {
		spenders := ids
		if ids == nil {
			var err error
			if spenders, err = s.redis.SMembers(ctx, spendersKey(day)).Result(); err != nil {
				return err
			}
		}
		for _, id := range spenders {
			pages = append(pages, ledgerPage{id, day})
		}
		if len(pages) < batchSize && day < last {
			continue
		}
		err := s.readPages(ctx, pages, func(row usage.Row) error {
			if row.Hour.Before(from) || !row.Hour.Before(to) {
				return nil
			}
			return visit(row)
		})
		if err != nil {
			return err
		}
		pages = pages[:0]
	}
	return nil
}

func (s *Store) readPages(ctx context.Context, pages []ledgerPage, visit func(usage.Row) error) error {
	for batch := range slices.Chunk(pages, batchSize) {
		pipe := s.redis.Pipeline()
		replies := make([]*redis.MapStringStringCmd, len(batch))
		for i, page := range batch {
			replies[i] = pipe.HGetAll(ctx, ledgerKey(page.key, page.day))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		for i, page := range batch {
			for label, totals := range readPage(page.key, replies[i].Val()) {
				if err := visit(usage.Row{Label: label, Totals: *totals}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

type ledgerPage struct {
	key string
	day int64
}

func readPage(id string, counters map[string]string) map[usage.Label]*usage.Totals {
	rows := map[usage.Label]*usage.Totals{}
	for field, text := range counters {
		parts := strings.SplitN(field, "|", 5)
		count, _ := strconv.ParseInt(text, 10, 64)
		if len(parts) < 5 || count == 0 {
			continue
		}
		hour, _ := strconv.ParseInt(parts[0], 10, 64)
		label := usage.Label{Hour: time.Unix(hour, 0).UTC(), Key: id, Currency: parts[2], Group: parts[3], Model: parts[4]}
		if rows[label] == nil {
			rows[label] = &usage.Totals{}
		}
		if metric := metricOf(rows[label], parts[1]); metric != nil {
			*metric = count
		}
	}
	return rows
}

func metricOf(t *usage.Totals, name string) *int64 {
	switch name {
	case "requests":
		return &t.Requests
	case "failed":
		return &t.Failed
	case "input":
		return &t.InputTokens
	case "cached":
		return &t.CachedInputTokens
	case "cache_write":
		return &t.CacheWriteTokens
	case "output":
		return &t.OutputTokens
	case "estimated_input":
		return &t.EstimatedInputTokens
	case "estimated_output":
		return &t.EstimatedOutputTokens
	case "cost":
		return (*int64)(&t.Cost)
	case "unpriced":
		return &t.Unpriced
	case "near_limit":
		return &t.NearLimit
	}
	return nil
}
