package store

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/channel"
)

// A channel is kept until it is deleted.
const channelsKey = ctl + "channels"

// Channel returns the channel with a name, or nil.
func (s *Store) Channel(ctx context.Context, name string) (*channel.Record, error) {
	return getOne[channel.Record](ctx, s, channelsKey, name)
}

// Channels returns every channel, by name.
func (s *Store) Channels(ctx context.Context) ([]channel.Record, error) {
	records, err := decodeAll[channel.Record](s.redis.HVals(ctx, channelsKey).Result())
	slices.SortFunc(records, func(a, b channel.Record) int { return strings.Compare(a.Name, b.Name) })
	return records, err
}

// PutChannel stores a channel under its name.
func (s *Store) PutChannel(ctx context.Context, r channel.Record) error {
	return s.set(ctx, channelsKey, r.Name, encode(r))
}

// DeleteChannel removes a channel and all that waits for it.
func (s *Store) DeleteChannel(ctx context.Context, name string) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		pipe.HDel(ctx, channelsKey, name)
		pipe.HDel(ctx, droppedKey, name)
		for _, queue := range channel.Queues {
			order, notices := noticeKeys(name, queue)
			pipe.Unlink(ctx, order, notices)
		}
	})
}
