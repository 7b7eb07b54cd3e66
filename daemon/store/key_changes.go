package store

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/key"
)

const (
	keyChangesKey = llm + "key-changes"
	// keyChangesKept is more than an edge reads at once, so that one that has missed some can tell.
	keyChangesKept = 2000
)

// queueKeyChange makes the edges drop a key's outage allowances. Those include any that its secrets got as
// unknown keys, before they were imported.
func queueKeyChange(ctx context.Context, pipe redis.Pipeliner, record key.Record) {
	accounts := record.ID
	for _, secret := range record.Secrets {
		accounts += " ext_" + secret.Hash[:16]
	}
	pipe.XAdd(ctx, &redis.XAddArgs{Stream: keyChangesKey, MaxLen: keyChangesKept, Approx: true, Values: []string{"accounts", accounts}})
}
