package doctor

import (
	"context"
	"time"

	"github.com/tideweir/tideweir/daemon/store"
)

// ExamineRedis checks that the Redis at a URL keeps what it is given. The URL is empty if it is not known here.
func ExamineRedis(ctx context.Context, url string) []Finding {
	if url == "" {
		return []Finding{checkRedis.found(Skipped, "the settings here name no Redis").fix(
			"run tideweir doctor beside the daemon too, or set TIDEWEIR_REDIS_URL")}
	}
	data, err := store.Open(ctx, url)
	if err != nil {
		return []Finding{checkRedis.found(Fault, "%v", err).fix("start Redis, or correct redis_url")}
	}
	defer data.Close()
	asked := time.Now()
	server, err := data.Server(ctx)
	if err != nil {
		return []Finding{checkRedis.found(Warning, "Redis does not tell its settings: %v", err).fix("allow its user INFO and TIME")}
	}
	return []Finding{examinePersistence(server), examineEviction(server), examineClock("Redis's", server.Time, asked, time.Now())}
}

func examinePersistence(server store.Server) Finding {
	switch {
	case !server.AppendOnly:
		return checkPersistence.found(Fault, "Redis keeps no append-only file, so a crash loses the keys, bans and spend since its last dump, if any").fix(
			"run CONFIG SET appendonly yes, and only then put `appendonly yes` in redis.conf")
	case server.WriteFailed:
		return checkPersistence.found(Fault, "Redis could not write its append-only file").fix("make room on its disk; its log has the cause")
	}
	return checkPersistence.found(OK, "Redis keeps an append-only file")
}

func examineEviction(server store.Server) Finding {
	const fix = "run CONFIG SET maxmemory-policy noeviction, and put the same in redis.conf"
	switch {
	case server.EvictionPolicy == "noeviction":
		return checkEviction.found(OK, "Redis evicts nothing")
	case server.EvictionPolicy == "":
		return checkEviction.found(Skipped, "Redis does not tell its maxmemory-policy")
	case !server.MemoryCapped:
		return checkEviction.found(Warning, "with maxmemory-policy %s, Redis will drop data once it has a maxmemory", server.EvictionPolicy).fix(fix)
	}
	return checkEviction.found(Fault, "with maxmemory-policy %s, Redis drops Tideweir's data when it is full", server.EvictionPolicy).fix(fix)
}
