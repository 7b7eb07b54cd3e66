package store

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/snapshot"
)

// snapshotKey maps the digest of each part, and of the head, to its JSON.
const snapshotKey = ctl + "snapshot"

// PublishSnapshot switches the edges to a snapshot. It writes only the parts that changed, but for a term's
// first, which mends any that were damaged.
func (s *Store) PublishSnapshot(ctx context.Context, next snapshot.Snapshot) error {
	names, err := s.redis.HKeys(ctx, snapshotKey).Result()
	if err != nil {
		return err
	}
	first := !s.published.Swap(true)
	return s.atomically(ctx, func(pipe redis.Pipeliner) {
		stored := map[string]bool{}
		for _, name := range names {
			stored[name] = true
			if next.Parts[name] == nil {
				pipe.HDel(ctx, snapshotKey, name)
			}
		}
		for name, part := range next.Parts {
			if first || !stored[name] {
				pipe.HSet(ctx, snapshotKey, name, part)
			}
		}
		pipe.HSet(ctx, metaKey, "revision", next.Revision)
	})
}
