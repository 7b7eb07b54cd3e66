package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// Server is how Redis itself is set up.
type Server struct {
	Time                    time.Time
	AppendOnly, WriteFailed bool
	MemoryCapped            bool
	EvictionPolicy          string
}

// Server asks with INFO, because hosted Redis often forbids CONFIG.
func (s *Store) Server(ctx context.Context) (Server, error) {
	info, err := s.redis.(*redis.Client).InfoMap(ctx).Result()
	if err != nil {
		return Server{}, err
	}
	disk, memory := info["Persistence"], info["Memory"]
	now, err := s.redis.Time(ctx).Result()
	return Server{
		Time: now, AppendOnly: disk["aof_enabled"] == "1", WriteFailed: disk["aof_last_write_status"] == "err",
		MemoryCapped: memory["maxmemory"] != "0", EvictionPolicy: memory["maxmemory_policy"],
	}, err
}
