package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/event"
)

const (
	eventsKey  = "tw:events"
	cursorsKey = "tw:cursors"
)

// Feed reads a stream in order, carrying on across restarts from where it last got to.
type Feed[T any] struct {
	store  *Store
	stream string
	cursor string
	decode func(fields map[string]any) (T, error)
}

// Next waits a moment for entries and hands each to handle, with an error if it cannot be read.
func (f *Feed[T]) Next(ctx context.Context, handle func(T, error)) error {
	client := f.store.redis
	if f.cursor == "" {
		saved, err := client.HGet(ctx, cursorsKey, f.stream).Result()
		if ignoreNil(err) != nil {
			return err
		}
		f.cursor = cmp.Or(saved, "0")
	}
	streams, err := client.XRead(ctx, &redis.XReadArgs{Streams: []string{f.stream, f.cursor}, Count: 200, Block: 250 * time.Millisecond}).Result()
	if err != nil {
		return ignoreNil(err)
	}
	for _, entry := range streams[0].Messages {
		handle(f.decode(entry.Values))
		f.cursor = entry.ID
	}
	return client.HSet(context.WithoutCancel(ctx), cursorsKey, f.stream, f.cursor).Err()
}

// Events returns the feed of the edges' batches.
func (s *Store) Events() *Feed[event.Batch] {
	return &Feed[event.Batch]{store: s, stream: eventsKey, decode: decodeBatch}
}

func decodeBatch(fields map[string]any) (batch event.Batch, err error) {
	if fields["format"] != event.Format {
		return batch, fmt.Errorf("an edge sent events in format %v; give it this daemon's bundle", fields["format"])
	}
	records, _ := fields["records"].(string)
	if batch.Events, err = event.Decode(nil, []byte(records)); err != nil {
		return batch, err
	}
	claims, _ := fields["claims"].(string)
	for claim := range slices.Chunk([]byte(claims), 16) {
		if address, ok := netip.AddrFromSlice(claim); ok {
			batch.Claims = append(batch.Claims, address.Unmap())
		}
	}
	if refusals, _ := fields["llm_refusals"].(string); refusals != "" {
		err = json.Unmarshal([]byte(refusals), &batch.LLMRefusals)
	}
	return batch, err
}
