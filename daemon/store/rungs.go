package store

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

const (
	rungLogKey  = ctl + "rung-log"
	habitPrefix = seen + "habits:"
)

// The log need only reach back to the last renewal of what still holds.
var appendRungs = redis.NewScript(`
local position = redis.call("HINCRBY", KEYS[1], "rungs", 1)
redis.call("XADD", KEYS[2], "MAXLEN", "~", 3000, position .. "-0", unpack(ARGV))
return redis.call("EXPIRE", KEYS[2], 86400)`)

// PutRungs sends changes of rung to the edges.
func (s *Store) PutRungs(ctx context.Context, changes []rung.Change) error {
	for batch := range slices.Chunk(changes, 200) {
		var args []any
		for _, change := range batch {
			args = append(args, change.Subject, change.Encode())
		}
		if err := s.run(ctx, appendRungs, []string{metaKey, rungLogKey}, args...); err != nil {
			return err
		}
	}
	return nil
}

// PutHabits stores shards of the clients' habits.
func (s *Store) PutHabits(ctx context.Context, shards iter.Seq2[int, []byte]) error {
	for number, shard := range shards {
		if err := s.put(ctx, habitPrefix+strconv.Itoa(number), shard, profile.HabitLife); err != nil {
			return err
		}
	}
	return nil
}

// LoadHabits adds the stored habits that are still alive at a time to habits.
func (s *Store) LoadHabits(ctx context.Context, habits profile.Habits, now time.Time) error {
	pipe := s.redis.Pipeline()
	for number := range profile.Shards {
		pipe.Get(ctx, habitPrefix+strconv.Itoa(number))
	}
	replies, _ := pipe.Exec(ctx) // each reply has its own error
	for _, reply := range replies {
		shard, err := bytesOrNil(reply.(*redis.StringCmd))
		if shard != nil {
			err = habits.Load(shard)
		}
		if err != nil {
			return err
		}
	}
	habits.Forget(now)
	return nil
}

// Offences returns how many automatic bans a subject has on record.
func (s *Store) Offences(ctx context.Context, id rung.Subject) (int, error) {
	count, err := s.redis.Get(ctx, offencesKey(id)).Int()
	return count, ignoreNil(err)
}
