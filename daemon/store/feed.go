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
	readWait       = 250 * time.Millisecond
	// streamStart is before every entry.
	streamStart = "0"
)

// Feed reads a stream in order, carrying on from where the last leader got to.
type Feed[T any] struct {
	store  *Store
	stream string
	cursor string
	decode func(fields map[string]any) (T, error)
	// Of the entries that have been read, those within span stay for Recall, up to about size bytes.
	span time.Duration
	size int

	saved                 time.Time
	kept                  []page
	keptSize, unsavedSize int
}

// page is a run of entries that were read between two saves.
type page struct {
	last string
	size int
	read time.Time
}

func sizeOf(entries []redis.XMessage) (size int) {
	for _, entry := range entries {
		for _, value := range entry.Values {
			size += len(value.(string))
		}
	}
	return size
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
	streams, err := f.store.redis.XRead(ctx, &redis.XReadArgs{Streams: []string{f.stream, f.cursor}, Count: entriesPerRead, Block: readWait}).Result()
	if ignoreNil(err) != nil {
		return err
	}
	for _, stream := range streams {
		for _, entry := range stream.Messages {
			handle(f.decode(entry.Values))
			f.cursor = entry.ID
		}
		f.unsavedSize += sizeOf(stream.Messages)
	}
	if time.Since(f.saved) < readWait {
		return nil
	}
	return f.Save(ctx)
}

// Save tells the next leader how far this one has read. Next does it a few times a second.
func (f *Feed[T]) Save(ctx context.Context) error {
	if f.unsavedSize == 0 {
		return nil
	}
	if err := f.store.set(ctx, cursorsKey, f.stream, f.cursor); err != nil {
		return err
	}
	latest := page{f.cursor, f.unsavedSize, time.Now()}
	f.saved, f.unsavedSize = latest.read, 0
	return f.trim(ctx, latest)
}

// trim drops what no leader will read again, so that a stream is long only while no daemon runs.
func (f *Feed[T]) trim(ctx context.Context, latest page) error {
	f.kept, f.keptSize = append(f.kept, latest), f.keptSize+latest.size
	dropped := ""
	for len(f.kept) > 0 && (f.keptSize > f.size || latest.read.Sub(f.kept[0].read) > f.span) {
		dropped, f.keptSize, f.kept = f.kept[0].last, f.keptSize-f.kept[0].size, f.kept[1:]
	}
	if dropped == "" {
		return nil
	}
	return f.store.redis.XTrimMinIDApprox(ctx, f.stream, dropped, 0).Err()
}

// Recall hands over, in order, the latest of the entries that have been read already.
func (f *Feed[T]) Recall(ctx context.Context, handle func(T)) error {
	if err := f.loadCursor(ctx); err != nil || f.cursor == streamStart {
		return err
	}
	now, err := f.store.timeAt(ctx, f.stream)
	var entries []redis.XMessage
	for from, size := f.cursor, 0; err == nil && size < f.size; {
		var earlier []redis.XMessage
		earlier, err = f.store.redis.XRevRangeN(ctx, f.stream, from, fmt.Sprint(now.Add(-f.span).UnixMilli()), entriesPerRead/10).Result()
		if len(earlier) == 0 {
			break
		}
		entries, from, size = append(entries, earlier...), "("+earlier[len(earlier)-1].ID, size+sizeOf(earlier)
	}
	for _, entry := range slices.Backward(entries) {
		if value, err := f.decode(entry.Values); err == nil {
			handle(value)
		}
	}
	return err
}
