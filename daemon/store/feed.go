package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	cursorsKey     = seen + "cursors"
	entriesPerRead = 200
	// streamStart is before every entry.
	streamStart = "0"
)

// Feed reads a stream in order, carrying on from where the last leader got to.
type Feed[T any] struct {
	store  *Store
	stream string
	cursor string
	decode func(fields map[string]any) (T, error)
}

func (f *Feed[T]) loadCursor(ctx context.Context) error {
	if f.cursor != "" {
		return nil
	}
	saved, err := f.store.redis.HGet(ctx, cursorsKey, f.stream).Result()
	if err = ignoreNil(err); err == nil {
		f.cursor = cmp.Or(saved, streamStart)
	}
	return err
}

// Next waits a moment for entries and hands each to handle, with an error if it cannot be read.
func (f *Feed[T]) Next(ctx context.Context, handle func(T, error)) error {
	if err := f.loadCursor(ctx); err != nil {
		return err
	}
	streams, err := f.store.redis.XRead(ctx, &redis.XReadArgs{Streams: []string{f.stream, f.cursor}, Count: entriesPerRead, Block: 250 * time.Millisecond}).Result()
	if err != nil {
		return ignoreNil(err)
	}
	for _, entry := range streams[0].Messages {
		handle(f.decode(entry.Values))
		f.cursor = entry.ID
	}
	return f.store.set(context.WithoutCancel(ctx), cursorsKey, f.stream, f.cursor)
}

// Recall hands over, in order, the latest of the entries that have been read already: those within a span, up to
// about so many bytes.
func (f *Feed[T]) Recall(ctx context.Context, span time.Duration, size int, handle func(T)) error {
	if err := f.loadCursor(ctx); err != nil || f.cursor == streamStart {
		return err
	}
	now, err := f.store.timeAt(ctx, f.stream)
	var entries []redis.XMessage
	for from, more := f.cursor, true; more && err == nil && size > 0; {
		var page []redis.XMessage
		page, err = f.store.redis.XRevRangeN(ctx, f.stream, from, fmt.Sprint(now.Add(-span).UnixMilli()), entriesPerRead/10).Result()
		for _, entry := range page {
			for _, value := range entry.Values {
				size -= len(value.(string))
			}
			entries, from = append(entries, entry), "("+entry.ID
		}
		more = len(page) > 0
	}
	for _, entry := range slices.Backward(entries) {
		if value, err := f.decode(entry.Values); err == nil {
			handle(value)
		}
	}
	return err
}
