package store

import (
	"context"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/key"
)

// nameCache holds the keys' sorted names for searching: to walk them for each keystroke would take the time
// of the Redis that LLM calls wait for. Only this daemon writes them, and each write drops the cache.
type nameCache struct {
	sync.Mutex
	entries []string
}

func (c *nameCache) drop() {
	c.Lock()
	defer c.Unlock()
	c.entries = nil
}

func (s *Store) nameEntries(ctx context.Context) ([]string, error) {
	s.names.Lock()
	defer s.names.Unlock()
	if s.names.entries != nil {
		return s.names.entries, nil
	}
	var entries []string
	for after := "-"; ; after = "(" + entries[len(entries)-1] {
		more, err := s.redis.ZRangeArgs(ctx, redis.ZRangeArgs{Key: keyNamesKey, ByLex: true, Start: after, Stop: "+", Count: 5 * batchSize}).Result()
		if err != nil {
			return nil, err
		}
		if entries = append(entries, more...); len(more) == 0 {
			s.names.entries = entries
			return entries, nil
		}
	}
}

// SearchKeys lists the keys whose name holds some text, in any letter case, or whose id starts with it, in order of name.
func (s *Store) SearchKeys(ctx context.Context, text string, page Page) ([]key.Key, int, error) {
	entries, err := s.nameEntries(ctx)
	if err != nil {
		return nil, 0, err
	}
	text = strings.ToLower(text)
	isID := strings.HasPrefix(text, "key_")
	var found []string
	total := 0
	for _, entry := range entries {
		if name, id, _ := strings.Cut(entry, "\x00"); strings.Contains(name, text) || (isID && strings.HasPrefix(id, text)) {
			if total++; total > page.Offset && len(found) < page.Limit {
				found = append(found, entry)
			}
		}
	}
	keys, err := s.keysOfEntries(ctx, found)
	return keys, total, err
}
