package store

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/channel"
)

// droppedKey counts, for as long as each channel exists, the notices that it never got.
const droppedKey = ctl + "notices-dropped"

// noticeKeys names a sorted set of alert ids by the microsecond at which they were queued, and a hash of their notices.
func noticeKeys(name string, queue channel.Queue) (order, notices string) {
	suffix := queue.Name + ":" + name
	return ctl + "notice-order:" + suffix, ctl + "notices:" + suffix
}

func queueNotice(ctx context.Context, pipe redis.Pipeliner, name string, n alert.Notice) {
	queue := channel.QueueOf(n)
	order, notices := noticeKeys(name, queue)
	pipe.HSet(ctx, notices, n.Alert.ID, encode(n))
	// An alert keeps its place, or one that flaps would never be due. One-offs must stay in the order of events.
	pipe.ZAddArgs(ctx, order, redis.ZAddArgs{NX: queue == channel.Grouped, Members: []redis.Z{
		{Score: float64(n.Time.UnixMicro()), Member: n.Alert.ID},
	}})
	trimNotices(ctx, pipe, name, queue, n.Time)
}

var trimQueue = redis.NewScript(`
local excess = math.max(redis.call("ZCARD", KEYS[1]) - ARGV[2], redis.call("ZCOUNT", KEYS[1], "-inf", ARGV[3]))
for _ = 1, excess do
    redis.call("HDEL", KEYS[2], redis.call("ZPOPMIN", KEYS[1])[1])
end
if excess > 0 then redis.call("HINCRBY", KEYS[3], ARGV[1], excess) end
return excess`)

func trimNotices(ctx context.Context, pipe redis.Pipeliner, name string, queue channel.Queue, now time.Time) {
	order, notices := noticeKeys(name, queue)
	trimQueue.Eval(ctx, pipe, []string{order, notices, droppedKey}, name, queue.Length, now.Add(-queue.Lifetime).UnixMicro())
}

// Backlog drops the notices that have waited too long for a channel, and counts the rest.
func (s *Store) Backlog(ctx context.Context, name string, now time.Time) (backlog channel.Backlog, err error) {
	var lengths []*redis.IntCmd
	var dropped *redis.StringCmd
	err = s.atomically(ctx, func(pipe redis.Pipeliner) {
		for _, queue := range channel.Queues {
			trimNotices(ctx, pipe, name, queue, now)
			order, _ := noticeKeys(name, queue)
			lengths = append(lengths, pipe.ZCard(ctx, order))
		}
		dropped = pipe.HGet(ctx, droppedKey, name)
	})
	for _, length := range lengths {
		backlog.Queued += int(length.Val())
	}
	backlog.Dropped, _ = dropped.Int() // absent means none
	return backlog, ignoreNil(err)
}

// Waiting returns the first notices of a queue, oldest first, provided that the first has been there since a time.
func (s *Store) Waiting(ctx context.Context, name string, queue channel.Queue, since time.Time, limit int) ([]alert.Notice, error) {
	order, notices := noticeKeys(name, queue)
	first, err := s.redis.ZRangeWithScores(ctx, order, 0, int64(limit-1)).Result()
	if len(first) == 0 || first[0].Score > float64(since.UnixMicro()) {
		return nil, err
	}
	ids := make([]string, len(first))
	for i, entry := range first {
		ids[i] = entry.Member.(string)
	}
	return getMany[alert.Notice](ctx, s, notices, ids...)
}

// Dequeue removes notices of one queue that were delivered or dropped. Any that was replaced on the way stays.
func (s *Store) Dequeue(ctx context.Context, name string, done []alert.Notice, dropped bool) error {
	order, notices := noticeKeys(name, channel.QueueOf(done[0]))
	ids := make([]string, len(done))
	for i, n := range done {
		ids[i] = n.Alert.ID
	}
	stored, err := getMany[alert.Notice](ctx, s, notices, ids...)
	if err != nil {
		return err
	}
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		for _, n := range stored {
			if slices.ContainsFunc(done, func(d alert.Notice) bool { return d.ID == n.ID }) {
				pipe.HDel(ctx, notices, n.Alert.ID)
				pipe.ZRem(ctx, order, n.Alert.ID)
			}
		}
		if dropped {
			pipe.HIncrBy(ctx, droppedKey, name, int64(len(done)))
		}
	})
}
