package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/backup"
)

// keysPerEntry keeps a backup's commands short, so that Redis keeps answering the edges.
const keysPerEntry = 100

// Dump hands add the commands that would write the data again. What changes meanwhile may be in them or not.
func (s *Store) Dump(ctx context.Context, add func(backup.Entry) error) error {
	for _, part := range Parts {
		keys, err := s.keysOf(ctx, part)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(slices.DeleteFunc(keys, func(key string) bool { return !isBackedUp(key) }), keysPerEntry) {
			if err := s.dumpKeys(ctx, batch, func(commands [][]string) error { return add(backup.Entry{Part: part, Commands: commands}) }); err != nil {
				return err
			}
		}
	}
	// Had Redis been emptied on the way, this would be a backup of nothing.
	for _, part := range Parts {
		if err := s.checkFence(ctx, s.redis, part, nil); err != nil {
			return err
		}
	}
	return nil
}

// keysOf lists a part's keys. Watch picks the server that has them.
func (s *Store) keysOf(ctx context.Context, part string) (keys []string, err error) {
	err = s.redis.Watch(ctx, func(tx *redis.Tx) error {
		scan := tx.Scan(ctx, 0, part+"*", batchSize).Iterator()
		keys = slices.Collect(scan.Vals(ctx))
		// With a key that is not there, this fails if the slot has begun to move, when the list would have gaps.
		return errors.Join(scan.Err(), tx.Exists(ctx, fenceKey(part), part+"absent").Err())
	}, fenceKey(part))
	slices.Sort(keys)
	return slices.Compact(keys), err
}

func (s *Store) dumpKeys(ctx context.Context, keys []string, add func([][]string) error) error {
	pipe := s.redis.Pipeline()
	kinds, lives := make([]*redis.StatusCmd, len(keys)), make([]*redis.DurationCmd, len(keys))
	for i, key := range keys {
		kinds[i], lives[i] = pipe.Type(ctx, key), pipe.PTTL(ctx, key)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	firstPages := make([]redis.Cmder, len(keys))
	for i, key := range keys {
		firstPages[i] = readPageOf(ctx, pipe, kinds[i].Val(), key, 0)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	var commands [][]string
	for i, key := range keys {
		for page := firstPages[i]; ; {
			command, cursor, err := writingCommand(kinds[i].Val(), key, page)
			if err != nil {
				return err
			}
			if len(command) > 2 {
				commands = append(commands, command)
			}
			if cursor == 0 {
				break
			}
			if err := add(commands); err != nil {
				return err
			}
			commands, page = nil, readPageOf(ctx, s.redis, kinds[i].Val(), key, cursor)
		}
		if life := lives[i].Val(); life >= 0 {
			commands = append(commands, words("pexpire", key, life.Milliseconds()))
		}
	}
	return add(commands)
}

func readPageOf(ctx context.Context, client redis.Cmdable, kind, key string, cursor uint64) redis.Cmder {
	switch kind {
	case "string":
		return client.Get(ctx, key)
	case "hash":
		return client.HScan(ctx, key, cursor, "", batchSize)
	case "zset":
		return client.ZScan(ctx, key, cursor, "", batchSize)
	case "set":
		return client.SScan(ctx, key, cursor, "", batchSize)
	case "list": // none is long
		return client.LRange(ctx, key, 0, -1)
	}
	return nil
}

// writingCommand turns a page of a key into the command that writes it, and says where the next page starts.
func writingCommand(kind, key string, page redis.Cmder) (command []string, cursor uint64, err error) {
	switch reply := page.(type) {
	case *redis.StringCmd:
		if reply.Err() != nil {
			return nil, 0, ignoreNil(reply.Err())
		}
		return []string{"set", key, reply.Val()}, 0, nil
	case *redis.StringSliceCmd:
		return append([]string{"rpush", key}, reply.Val()...), 0, reply.Err()
	case *redis.ScanCmd:
		items, cursor := reply.Val()
		for i := 0; kind == "zset" && i < len(items); i += 2 {
			items[i], items[i+1] = items[i+1], items[i]
		}
		return append([]string{map[string]string{"hash": "hset", "zset": "zadd", "set": "sadd"}[kind], key}, items...), cursor, reply.Err()
	}
	if kind == "none" {
		return nil, 0, nil
	}
	return nil, 0, fmt.Errorf("%s is a %s, which a backup cannot hold", key, kind)
}
