package instance

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/redisurl"
	"github.com/tideweir/tideweir/daemon/store"
)

// RedisSettings say which Redis to use. With no URL, the daemon runs a private one.
type RedisSettings struct {
	URL, EdgeURL string
	// Port is the private Redis's; 0 keeps the one that it had, or picks one.
	Port int
	// Listen is where edges on other hosts are admitted to the private Redis, and Advertise is how they reach that.
	Listen, Advertise string
}

// openRedis connects the daemon, and says how the edges connect.
func (i *Instance) openRedis(ctx context.Context, dir dataDir, s Settings) (data *store.Store, edge bundle.Settings, err error) {
	if err := s.Redis.checkGate(); err != nil {
		return nil, edge, err
	}
	if s.Redis.URL == "" {
		if err := i.startPrivateRedis(ctx, dir, s); err != nil {
			return nil, edge, err
		}
	}
	url, edgeURL := s.Redis.URLs(string(dir))
	target, err := redisurl.Parse(url)
	if err != nil {
		return nil, edge, fmt.Errorf("redis_url: %w", err)
	}
	edgeTarget, err := redisurl.Parse(edgeURL)
	if err != nil {
		return nil, edge, fmt.Errorf("edge_redis_url: %w", err)
	}
	if s.Redis.Listen != "" {
		if edgeTarget, err = i.openGate(dir, s.Redis, edgeTarget); err != nil {
			return nil, edge, err
		}
	}
	if edge, err = bundle.NewSettings(s.Version, edgeTarget); err != nil {
		return nil, edge, err
	}
	if err := checkFitness(ctx, target, s.Log); err != nil {
		return nil, edge, err
	}
	if data, err = store.Open(ctx, url); err != nil {
		return nil, edge, err
	}
	i.onStop(func() { data.Close() })
	if edgeTarget.Login == target.Login {
		s.Log.Warn("bundles hold the daemon's own Redis login, so any node could change the policy, keys and users; " +
			"set edge_redis_url, and see tideweir redis-users")
	}
	return data, edge, nil
}

// startPrivateRedis runs a Redis in the data folder. Its port and password are kept there,
// because bundles hold them.
func (i *Instance) startPrivateRedis(ctx context.Context, dir dataDir, s Settings) error {
	redis := local.Redis{Dir: dir.path("redis"), Password: access.NewSecret("")}
	if err := dir.readJSON(redisFile, &redis); err != nil {
		return err
	}
	if redis.Port = cmp.Or(s.Redis.Port, redis.Port); redis.Port == 0 {
		var err error
		if redis.Port, err = firstRedisPort(s.Listen); err != nil {
			return err
		}
	}
	if err := dir.writeJSON(redisFile, redis); err != nil {
		return err
	}
	process, err := redis.Start(ctx)
	if err != nil {
		return err
	}
	i.background(func(ctx context.Context) { watchRedis(ctx, redis, process, s.Log) })
	return nil
}

// DefaultListen is the API's address unless the settings give another.
const DefaultListen = "127.0.0.1:7780"

// firstRedisPort leaves the usual port to the daemon on the usual address, so that others can start beside it.
func firstRedisPort(listen string) (int, error) {
	if listen == DefaultListen {
		if usual, err := local.CheckFree("127.0.0.1:7781", "", ""); err == nil {
			return usual.Port, nil
		}
	}
	address, err := local.CheckFree("127.0.0.1:0", "the private Redis", "--redis-port")
	if err != nil {
		return 0, err
	}
	return address.Port, nil
}

func watchRedis(ctx context.Context, redis local.Redis, process *local.Process, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			process.Stop()
			return
		case <-process.Done():
			log.Error("the private Redis stopped; starting it again", "cause", process.Err())
		}
		for process = nil; process == nil; {
			var err error
			if process, err = redis.Start(ctx); err != nil {
				log.Error("starting the private Redis failed", "error", err)
				select {
				case <-ctx.Done():
					return
				case <-time.After(5 * time.Second):
				}
			}
		}
	}
}
