// Package store is the only Go code that knows Redis keys. Its redis folder holds the scripts that run
// inside Redis; lua/tideweir/edge/keys.lua names the few keys that edges touch directly.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// batchSize bounds the work of one command, so that Redis keeps answering the edges.
const batchSize = 1000

// Store reads Tideweir's data. One that Lead has returned also writes it.
type Store struct {
	redis     redis.UniversalClient
	term      *term
	names     nameCache
	auditLock sync.Mutex
	published atomic.Bool
}

func newStore(client redis.UniversalClient) *Store { return &Store{redis: client} }

// Close ends the connections.
func (s *Store) Close() error { return s.redis.Close() }

// ShareClock records how far now is ahead of Redis's clock. Edges add that to Redis's time, so the whole
// fleet keeps the daemon's.
func (s *Store) ShareClock(ctx context.Context, now func() time.Time) error {
	before := now()
	theirs, err := s.RedisTime(ctx)
	trip := now().Sub(before)
	if err != nil || trip.Abs() > 100*time.Millisecond {
		return err
	}
	return s.set(ctx, metaKey, "clock_offset", before.Add(trip/2).Sub(theirs).Milliseconds())
}

// encode is for this package's own types, which always have a JSON form.
func encode(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func decodeAll[T any](texts []string, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	values := make([]T, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			return nil, fmt.Errorf("reading stored %T: %w", values[i], err)
		}
	}
	return values, nil
}

// getMany returns the JSON values of those fields of a hash that exist.
func getMany[T any](ctx context.Context, s *Store, hash string, fields ...string) ([]T, error) {
	var texts []string
	for batch := range slices.Chunk(fields, batchSize) {
		found, err := s.redis.HMGet(ctx, hash, batch...).Result()
		if err != nil {
			return nil, err
		}
		for _, value := range found {
			if text, ok := value.(string); ok {
				texts = append(texts, text)
			}
		}
	}
	return decodeAll[T](texts, nil)
}

// getOne returns the JSON value of a field of a hash, or nil.
func getOne[T any](ctx context.Context, s *Store, hash, field string) (*T, error) {
	values, err := getMany[T](ctx, s, hash, field)
	if len(values) == 0 {
		return nil, err
	}
	return &values[0], nil
}

// Page is a part of a list.
type Page struct{ Offset, Limit int }

// newest returns a page of the hash values whose fields a sorted set lists, highest score first, and
// the length of the whole list.
func newest[T any](ctx context.Context, s *Store, index, hash string, page Page) ([]T, int, error) {
	fields, total, err := highest(ctx, s, index, page)
	if err != nil {
		return nil, 0, err
	}
	values, err := getMany[T](ctx, s, hash, fields...)
	return values, total, err
}

// highest returns a page of a sorted set's members, highest score first, and how many it has.
func highest(ctx context.Context, s *Store, index string, page Page) ([]string, int, error) {
	total, err := s.redis.ZCard(ctx, index).Result()
	if err != nil {
		return nil, 0, err
	}
	members, err := s.redis.ZRangeArgs(ctx, redis.ZRangeArgs{Key: index, Start: page.Offset, Stop: page.Offset + page.Limit - 1, Rev: true}).Result()
	return members, int(total), err
}

// due returns up to one batch of a sorted set's members whose score, in Unix milliseconds, has passed.
func (s *Store) due(ctx context.Context, index string, now time.Time) ([]string, error) {
	return s.redis.ZRangeArgs(ctx, redis.ZRangeArgs{Key: index, Start: "-inf", Stop: now.UnixMilli(), ByScore: true, Count: batchSize}).Result()
}

func scored(member string, at time.Time) redis.Z {
	return redis.Z{Score: float64(at.UnixMilli()), Member: member}
}

func bytesOrNil(reply *redis.StringCmd) ([]byte, error) {
	stored, err := reply.Bytes()
	if err != nil {
		return nil, ignoreNil(err)
	}
	return stored, nil
}

func ignoreNil(err error) error {
	if errors.Is(err, redis.Nil) {
		return nil
	}
	return err
}

// scanMatching returns the fields or members that hold some text, each with its value or score.
func scanMatching(ctx context.Context, scan func(context.Context, string, uint64, string, int64) *redis.ScanCmd, key, text string) (map[string]string, error) {
	found, pattern := map[string]string{}, "*"+globSpecials.Replace(text)+"*"
	for cursor := uint64(0); ; {
		pairs, next, err := scan(ctx, key, cursor, pattern, 2*batchSize).Result()
		for i := 0; i < len(pairs); i += 2 {
			found[pairs[i]] = pairs[i+1]
		}
		if cursor = next; err != nil || cursor == 0 {
			return found, err
		}
	}
}

var globSpecials = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
