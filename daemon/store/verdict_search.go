package store

import (
	"context"
	"net/netip"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/verdict"
)

const (
	// verdictOrderKey sorts every verdict's id, which spells out its kind, prefix length and address.
	verdictOrderKey  = ctl + "verdict-order"
	automaticBansKey = ctl + "verdict-index:automatic"
)

func indexForSearch(ctx context.Context, pipe redis.Pipeliner, verdicts []verdict.Verdict, keep bool) {
	var ids []string
	var ordered, automatic []redis.Z
	for _, v := range verdicts {
		ids, ordered = append(ids, v.ID), append(ordered, redis.Z{Member: v.ID})
		if v.Automatic && v.Kind == verdict.Ban {
			automatic = append(automatic, scored(v.ID, v.Created))
		}
	}
	pipe.ZRem(ctx, automaticBansKey, ids) // an admin's ban may be replacing one
	if !keep {
		pipe.ZRem(ctx, verdictOrderKey, ids)
		return
	}
	if pipe.ZAdd(ctx, verdictOrderKey, ordered...); automatic != nil {
		pipe.ZAdd(ctx, automaticBansKey, automatic...)
	}
}

// AutomaticBans lists the bans that the daemon issued, newest first.
func (s *Store) AutomaticBans(ctx context.Context, page Page) ([]verdict.Verdict, int, error) {
	return newest[verdict.Verdict](ctx, s, automaticBansKey, verdictsKey, page)
}

// OverlappingVerdicts lists the verdicts of a kind that cover a range or lie in it, widest first and then by address.
func (s *Store) OverlappingVerdicts(ctx context.Context, kind verdict.Kind, sought netip.Prefix, page Page) ([]verdict.Verdict, int, error) {
	// Spans are turned into ranks, because Redis walks to an offset within a span one entry at a time.
	var ranks [][2]*redis.IntCmd
	err := s.atomically(ctx, func(pipe redis.Pipeliner) {
		for _, span := range verdict.Overlapping(kind, sought) {
			ranks = append(ranks, [2]*redis.IntCmd{
				pipe.ZLexCount(ctx, verdictOrderKey, "-", "("+span.First), pipe.ZLexCount(ctx, verdictOrderKey, "-", "["+span.Last+"\xff"),
			})
		}
	})
	if err != nil {
		return nil, 0, err
	}
	var ids []string
	total := 0
	for _, rank := range ranks {
		first, end := int(rank[0].Val()), int(rank[1].Val())
		from := first + max(page.Offset-total, 0)
		if to := min(end, from+page.Limit-len(ids)); from < to {
			more, err := s.redis.ZRange(ctx, verdictOrderKey, int64(from), int64(to-1)).Result()
			if err != nil {
				return nil, 0, err
			}
			ids = append(ids, more...)
		}
		total += end - first
	}
	verdicts, err := getMany[verdict.Verdict](ctx, s, verdictsKey, ids...)
	return verdicts, total, err
}
