package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/backup"
)

// Wipe empties some parts. It first takes the epoch away, so that the edges go on with what they have.
func (s *Store) Wipe(ctx context.Context, parts []string) error {
	for _, part := range parts {
		if err := s.fenced(ctx, part, redis.NewIntCmd(ctx, "hdel", fenceKey(part), "installation")); err != nil {
			return err
		}
	}
	if err := s.unset(ctx, metaKey, "epoch"); err != nil {
		return err
	}
	for _, part := range parts {
		keys, err := s.keysOf(ctx, part)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key string) bool { return key == fenceKey(part) || key == leaseKey || key == daemonsKey })
		for batch := range slices.Chunk(keys, batchSize) {
			if err := s.fenced(ctx, part, commandOf(ctx, append([]string{"unlink"}, batch...))); err != nil {
				return err
			}
		}
	}
	return nil
}

func commandOf(ctx context.Context, words []string) redis.Cmder {
	arguments := make([]any, len(words))
	for i, word := range words {
		arguments[i] = word
	}
	return redis.NewCmd(ctx, arguments...)
}

// Replay runs an entry of a backup or a journal.
func (s *Store) Replay(ctx context.Context, entry backup.Entry) error {
	if !slices.Contains(Parts, entry.Part) {
		return fmt.Errorf("the backup has a part that this version does not know, %q", entry.Part)
	}
	commands := make([]redis.Cmder, len(entry.Commands))
	for i, words := range entry.Commands {
		commands[i] = commandOf(ctx, words)
	}
	if entry.Position != (backup.Position{}) {
		commands = append(commands, setPosition(ctx, entry.Part, entry.Position))
	}
	return ignoreNil(s.fenced(ctx, entry.Part, commands...))
}

var releaseReservations = redis.NewScript(link("release"))

// ReleaseReservations is for restored windows: the calls that held room in them are not restored.
func (s *Store) ReleaseReservations(ctx context.Context, restored []string) error {
	if !slices.Contains(restored, llm) {
		return nil
	}
	keys, err := s.keysOf(ctx, llm)
	keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, llm+"count:") })
	for batch := range slices.Chunk(keys, batchSize) {
		if err == nil {
			err = s.fenced(ctx, llm, releaseReservations.Eval(ctx, s.redis.Pipeline(), batch))
		}
	}
	return err
}
