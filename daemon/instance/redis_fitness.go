package instance

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tideweir/tideweir/daemon/redisurl"
	"github.com/tideweir/tideweir/daemon/store"
)

// checkFitness refuses a Redis that would lose or misplace data. A server that will not say is let pass.
func checkFitness(ctx context.Context, target redisurl.Target, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	servers, err := store.Servers(ctx, target)
	if err != nil {
		return err
	}
	for _, server := range servers {
		if server.Evicts() {
			return fmt.Errorf("with maxmemory-policy %s, the Redis at %s would drop keys, bans and spend when it is full; "+
				"run CONFIG SET maxmemory-policy noeviction, and put the same in its redis.conf", server.EvictionPolicy, server.Address)
		}
		if server.Err != nil {
			log.Warn("could not check that Redis evicts nothing", "server", server.Address, "error", server.Err)
		}
	}
	return nil
}
