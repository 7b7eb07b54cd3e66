package store

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/backup"
)

// Migration turns the data into the next format. One that was interrupted is run again.
type Migration func(context.Context, *Store) error

// Migrations has one for each format after the first.
var Migrations []Migration

// State is what a daemon must know of the data before it leads.
type State struct {
	// Format is 0 in an empty Redis.
	Format int `redis:"format"`
	// Epoch names this life of the data. Edges use nothing in Redis without it, and load all again when it changes.
	Epoch string `redis:"epoch"`
	Parts map[string]Part
}

// State reads it.
func (s *Store) State(ctx context.Context) (state State, err error) {
	err, state.Parts = s.redis.HGetAll(ctx, metaKey).Scan(&state), map[string]Part{}
	for _, name := range Parts {
		if err == nil {
			state.Parts[name], err = readPart(ctx, s.redis, name)
		}
	}
	return state, err
}

// Migrate brings the data from a format to the latest.
func (s *Store) Migrate(ctx context.Context, from int, migrations []Migration) error {
	for format := from + 1; format <= len(migrations)+1; format++ {
		if err := migrations[format-2](ctx, s); err != nil {
			return fmt.Errorf("migrating the data to format %d: %w", format, err)
		}
		if err := s.set(ctx, metaKey, "format", format); err != nil {
			return err
		}
	}
	return nil
}

// Adopt makes the data as it now stands this term's starting point.
func (s *Store) Adopt(ctx context.Context, format int) error {
	s.term.Lock()
	defer s.term.Unlock()
	for _, part := range Parts {
		s.term.positions[part] = backup.Position{Term: s.term.number}
		if err := s.fenced(ctx, part, setPosition(ctx, part, s.term.positions[part])); err != nil {
			return err
		}
	}
	return s.fenced(ctx, ctl, redis.NewIntCmd(ctx, "hset", metaKey, "format", format))
}

// Release marks new or restored data as whole, under a new epoch, which it writes last.
func (s *Store) Release(ctx context.Context, installation string) error {
	for _, part := range Parts {
		if err := s.fenced(ctx, part, redis.NewIntCmd(ctx, "hset", fenceKey(part), "installation", installation)); err != nil {
			return err
		}
	}
	return s.set(ctx, metaKey, "epoch", access.NewID("epoch"))
}
