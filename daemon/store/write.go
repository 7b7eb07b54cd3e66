package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/backup"
)

// atomically is how the daemon writes. The commands for each part of the data run as one transaction, which
// fails if another daemon has taken over. Those that matter are journalled, so they must be safe to repeat.
func (s *Store) atomically(ctx context.Context, queue func(redis.Pipeliner)) error {
	queued := s.redis.Pipeline()
	queue(queued)
	byPart := map[string][]redis.Cmder{}
	for _, command := range queued.Cmds() {
		part := partOf(keyOf(command))
		byPart[part] = append(byPart[part], command)
	}
	for _, part := range Parts {
		write := s.fenced
		if slices.ContainsFunc(byPart[part], func(c redis.Cmder) bool { return isJournalled(keyOf(c)) }) {
			write = s.journalled
		}
		if byPart[part] != nil {
			if err := write(ctx, part, byPart[part]...); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyOf returns a command's first key. Of a script, that is the one which says whether it is journalled.
func keyOf(command redis.Cmder) string {
	if command.Name() == "eval" {
		return command.Args()[3].(string)
	}
	return command.Args()[1].(string)
}

func (s *Store) fenced(ctx context.Context, part string, commands ...redis.Cmder) error {
	return s.behindFence(ctx, part, nil, commands)
}

// behindFence runs commands if the term is still on and, given a position, if the part stands at it.
func (s *Store) behindFence(ctx context.Context, part string, expected *backup.Position, commands []redis.Cmder) error {
	for {
		err := s.redis.Watch(ctx, func(tx *redis.Tx) error {
			if err := s.checkFence(ctx, tx, part, expected); err != nil {
				return err
			}
			_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.BatchProcess(ctx, commands...) })
			return err
		}, fenceKey(part))
		if !errors.Is(err, redis.TxFailedErr) { // the fence moved, so look at it again
			return err
		}
	}
}

// journalled also moves the part's position on, which shows later whether Redis has kept the change.
func (s *Store) journalled(ctx context.Context, part string, commands ...redis.Cmder) error {
	s.term.Lock()
	defer s.term.Unlock()
	last := s.term.positions[part]
	entry := backup.Entry{Part: part, Position: backup.Position{Term: s.term.number, Serial: last.Serial + 1}}
	for _, command := range commands {
		if isJournalled(keyOf(command)) {
			entry.Commands = append(entry.Commands, words(command.Args()...))
		}
	}
	// Once the commands may be on their way, a caller who gives up must not keep them out of the journal.
	ctx = context.WithoutCancel(ctx)
	if err := s.behindFence(ctx, part, &last, append(commands, setPosition(ctx, part, entry.Position))); err != nil {
		return err
	}
	s.term.positions[part] = entry.Position
	s.term.journal(entry)
	return nil
}

func words(arguments ...any) []string {
	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		switch value := argument.(type) {
		case string:
			texts[i] = value
		case []byte:
			texts[i] = string(value)
		default:
			texts[i] = fmt.Sprint(value)
		}
	}
	return texts
}

// set stores a field of a hash.
func (s *Store) set(ctx context.Context, hash, field string, value any) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) { pipe.HSet(ctx, hash, field, value) })
}

// unset removes fields of a hash.
func (s *Store) unset(ctx context.Context, hash string, fields ...string) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) { pipe.HDel(ctx, hash, fields...) })
}

// put stores a key that expires.
func (s *Store) put(ctx context.Context, key string, value any, life time.Duration) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) { pipe.Set(ctx, key, value, life) })
}

func (s *Store) remove(ctx context.Context, keys ...string) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) { pipe.Unlink(ctx, keys...) })
}

func (s *Store) run(ctx context.Context, script *redis.Script, keys []string, args ...any) error {
	return s.atomically(ctx, func(pipe redis.Pipeliner) { script.Eval(ctx, pipe, keys, args...) })
}
