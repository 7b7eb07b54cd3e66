package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/stats"
)

const (
	// Each hour lists this many of the most refused clients, and as many that shadow mode would have refused.
	refusalsPerHour = 500
	reportsKey      = ctl + "reports"
	refusalsPrefix  = seen + "refusals:"
	keptReports     = 53
)

// statsKey is a hash for one UTC day, with a counter for each "hour|route|metric".
func statsKey(unix int64) string { return fmt.Sprint(seen+"stats:", unix/86400) }

// refusalsKey is a sorted set for one UTC hour of "client|route|action", scored by requests.
func refusalsKey(unix int64, shadow bool) string {
	return fmt.Sprint(refusalsPrefix, unix/3600, ":", shadow)
}

// AddStats stores what has been counted.
func (s *Store) AddStats(ctx context.Context, delta stats.Delta, now time.Time) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) { queueStats(ctx, pipe, delta, now) })
}

func queueStats(ctx context.Context, pipe redis.Pipeliner, delta stats.Delta, now time.Time) {
	touched := map[string]bool{}
	for cell, counts := range delta.Cells {
		key := statsKey(cell.Hour)
		touched[key] = true
		for metric, count := range counts {
			field := fmt.Sprintf("%d|%s|%s", cell.Hour, cell.Route, metric)
			if metric == stats.ClientLimit || metric == stats.TotalLimit {
				pipe.HSet(ctx, key, field, count)
			} else {
				pipe.HIncrBy(ctx, key, field, count)
			}
		}
	}
	for arm, counts := range delta.Arms {
		for metric, count := range counts {
			pipe.HIncrBy(ctx, trialCountsKey, string(arm)+"|"+string(metric), count)
		}
	}
	refusals := heaviestFirst(delta.Refusals)
	for _, r := range refusals[:min(len(refusals), 2*refusalsPerHour)] {
		key := refusalsKey(now.Unix(), r.Shadow)
		pipe.ZIncrBy(ctx, key, float64(r.Requests), r.Client+"|"+r.Route+"|"+r.Action)
		touched[key] = true
	}
	for key := range touched {
		if strings.HasPrefix(key, refusalsPrefix) {
			pipe.ZRemRangeByRank(ctx, key, 0, -refusalsPerHour-1)
		}
		pipe.Expire(ctx, key, stats.Retention)
	}
}

func heaviestFirst(counts map[stats.Refusal]int64) []stats.RefusalCount {
	list := make([]stats.RefusalCount, 0, len(counts))
	for refusal, requests := range counts {
		list = append(list, stats.RefusalCount{Refusal: refusal, Requests: requests})
	}
	slices.SortFunc(list, func(a, b stats.RefusalCount) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Client, b.Client), cmp.Compare(a.Route, b.Route), cmp.Compare(a.Action, b.Action))
	})
	return list
}

// Stats returns the counts of the hours that start in [from, to).
func (s *Store) Stats(ctx context.Context, from, to time.Time) (map[stats.Cell]stats.Counts, error) {
	return s.statsWith(ctx, "|", from, to)
}

// RouteStats is Stats for one route.
func (s *Store) RouteStats(ctx context.Context, route string, from, to time.Time) (map[stats.Cell]stats.Counts, error) {
	return s.statsWith(ctx, "|"+route+"|", from, to)
}

func (s *Store) statsWith(ctx context.Context, text string, from, to time.Time) (map[stats.Cell]stats.Counts, error) {
	cells := map[stats.Cell]stats.Counts{}
	for day := from.Unix() / 86400; day <= to.Unix()/86400; day++ {
		counters, err := scanMatching(ctx, s.redis.HScan, statsKey(day*86400), text)
		if err != nil {
			return nil, err
		}
		for field, text := range counters {
			parts := strings.Split(field, "|")
			cell := stats.Cell{Route: parts[1]}
			if cell.Hour, _ = strconv.ParseInt(parts[0], 10, 64); cell.Hour < from.Unix() || cell.Hour >= to.Unix() {
				continue
			}
			if cells[cell] == nil {
				cells[cell] = stats.Counts{}
			}
			cells[cell][stats.Metric(parts[2])], _ = strconv.ParseInt(text, 10, 64)
		}
	}
	return cells, nil
}

// Refusals lists who was refused, or who would have been, in the hours that touch [from, to), most requests first.
func (s *Store) Refusals(ctx context.Context, from, to time.Time, shadow bool) ([]stats.RefusalCount, error) {
	pipe := s.redis.Pipeline()
	var hours []*redis.ZSliceCmd
	for hour := from.Truncate(time.Hour); hour.Before(to); hour = hour.Add(time.Hour) {
		hours = append(hours, pipe.ZRangeWithScores(ctx, refusalsKey(hour.Unix(), shadow), 0, -1))
	}
	_, err := pipe.Exec(ctx)
	counts := map[stats.Refusal]int64{}
	for _, hour := range hours {
		for _, entry := range hour.Val() {
			parts := strings.Split(entry.Member.(string), "|")
			counts[stats.Refusal{Client: parts[0], Route: parts[1], Action: parts[2], Shadow: shadow}] += int64(entry.Score)
		}
	}
	return heaviestFirst(counts), err
}

// ReportWeeks returns the Mondays of the stored weekly reports, newest first.
func (s *Store) ReportWeeks(ctx context.Context) ([]string, error) {
	weeks, err := s.redis.HKeys(ctx, reportsKey).Result()
	slices.Sort(weeks)
	slices.Reverse(weeks)
	return weeks, err
}

// Report returns the stored report of a week, or nil.
func (s *Store) Report(ctx context.Context, week string) ([]byte, error) {
	return bytesOrNil(s.redis.HGet(ctx, reportsKey, week))
}

// PutReport stores a week's report, and drops those more than a year old.
func (s *Store) PutReport(ctx context.Context, week string, page []byte) error {
	if err := s.set(ctx, reportsKey, week, page); err != nil {
		return err
	}
	weeks, err := s.ReportWeeks(ctx)
	if err != nil || len(weeks) <= keptReports {
		return err
	}
	return s.unset(ctx, reportsKey, weeks[keptReports:]...)
}
