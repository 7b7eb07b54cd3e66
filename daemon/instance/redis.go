package instance

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/store"
)

// RedisSettings say which Redis to use. With no URL, the daemon runs a private one.
type RedisSettings struct {
	URL, EdgeURL string
	// Port is the private Redis's; 0 keeps the one that it had, or picks one.
	Port int
}

// openRedis connects the daemon, and says how the edges connect.
func (i *Instance) openRedis(ctx context.Context, dir dataDir, s Settings) (data *store.Store, edge bundle.Settings, err error) {
	if s.Redis.URL == "" {
		if s.Redis.URL, err = i.startPrivateRedis(ctx, dir, s); err != nil {
			return nil, edge, err
		}
	}
	edgeRedis, err := store.ParseURL(cmp.Or(s.Redis.EdgeURL, s.Redis.URL))
	if err != nil {
		return nil, edge, err
	}
	if edge, err = bundle.NewSettings(s.Version, edgeRedis); err != nil {
		return nil, edge, err
	}
	if data, err = store.Open(ctx, s.Redis.URL); err != nil {
		return nil, edge, err
	}
	i.onStop(func() { data.Close() })
	return data, edge, nil
}

// startPrivateRedis returns the URL of a Redis in the data folder. Its port and password are kept there,
// because bundles hold them.
func (i *Instance) startPrivateRedis(ctx context.Context, dir dataDir, s Settings) (string, error) {
	redis := local.Redis{Dir: dir.path("redis"), Password: access.NewSecret("")}
	if err := dir.readJSON(redisFile, &redis); err != nil {
		return "", err
	}
	if redis.Port = cmp.Or(s.Redis.Port, redis.Port); redis.Port == 0 {
		var err error
		if redis.Port, err = firstRedisPort(s.Listen); err != nil {
			return "", err
		}
	}
	if err := dir.writeJSON(redisFile, redis); err != nil {
		return "", err
	}
	process, err := redis.Start(ctx)
	if err != nil {
		return "", err
	}
	i.background(func(ctx context.Context) { watchRedis(ctx, redis, process, s.Log) })
	return redis.URL(), nil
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
