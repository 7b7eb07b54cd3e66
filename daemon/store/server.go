package store

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/redisurl"
)

// RedisTime reads the clock that the fleet keeps. In a Cluster, that is the clock of the node with the meta key.
func (s *Store) RedisTime(ctx context.Context) (time.Time, error) { return s.timeAt(ctx, metaKey) }

// timeAt reads the clock of the server that has a key.
func (s *Store) timeAt(ctx context.Context, key string) (time.Time, error) {
	cluster, ok := s.redis.(*redis.ClusterClient)
	if !ok {
		return s.redis.Time(ctx).Result()
	}
	node, err := cluster.MasterForKey(ctx, key)
	if err != nil {
		return time.Time{}, err
	}
	return node.Time(ctx).Result()
}

// Server is how one of Redis's servers is set up.
type Server struct {
	Address string
	// Err is why the rest is unknown.
	Err error

	Version                 string
	Topology                redisurl.Topology
	Time                    time.Time
	Asked, Answered         time.Time
	AppendOnly, WriteFailed bool
	MemoryCapped            bool
	// Alone is a primary that no replica follows.
	Alone          bool
	EvictionPolicy string
}

// Servers asks each server, replicas too, since any of them may become a primary. It fails if they cannot be
// listed, or if one is not of a kind that the URL can use.
func Servers(ctx context.Context, target redisurl.Target) ([]Server, error) {
	addresses, err := target.Servers(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing Redis's servers: %w", err)
	}
	servers := make([]Server, len(addresses))
	var asking sync.WaitGroup // side by side, so that a frozen server does not use up the others' time
	for i, address := range addresses {
		servers[i].Address = address
		asking.Go(func() { servers[i].Err = servers[i].ask(ctx, target) })
	}
	asking.Wait()
	for _, server := range servers {
		if err := server.unsuited(target.Topology); err != nil {
			return nil, err
		}
	}
	return servers, nil
}

// ask uses INFO, because hosted Redis often forbids CONFIG.
func (s *Server) ask(ctx context.Context, target redisurl.Target) error {
	client := target.ServerClient(s.Address)
	defer client.Close()
	info, err := client.InfoMap(ctx).Result()
	if err != nil {
		return err
	}
	server, disk, memory := info["Server"], info["Persistence"], info["Memory"]
	s.Version, s.Topology = server["redis_version"], redisurl.Topology(cmp.Or(server["redis_mode"], server["server_mode"]))
	if s.Topology == redisurl.Sentinel {
		return nil
	}
	s.AppendOnly, s.WriteFailed = disk["aof_enabled"] == "1", disk["aof_last_write_status"] == "err"
	s.MemoryCapped, s.EvictionPolicy = memory["maxmemory"] != "0", memory["maxmemory_policy"]
	s.Alone = info["Replication"]["role"] == "master" && info["Replication"]["connected_slaves"] == "0"
	s.Asked = time.Now()
	s.Time, err = client.Time(ctx).Result()
	s.Answered = time.Now()
	return err
}

// Evicts reports whether the server drops keys when it is full. A volatile-* policy does too: the ledger expires.
func (s Server) Evicts() bool {
	return s.MemoryCapped && s.EvictionPolicy != "" && s.EvictionPolicy != "noeviction"
}

func (s Server) unsuited(named redisurl.Topology) error {
	digits, _, _ := strings.Cut(s.Version, ".")
	if major, err := strconv.Atoi(digits); err == nil && major < 7 {
		return fmt.Errorf("%s runs Redis %s; Tideweir needs Redis 7 or later, or Valkey", s.Address, s.Version)
	}
	if s.Topology != named && (s.Topology == redisurl.Cluster || s.Topology == redisurl.Sentinel) {
		return fmt.Errorf("%[1]s runs in %[2]s mode, so the Redis URL must begin with redis+%[2]s:// or rediss+%[2]s://", s.Address, s.Topology)
	}
	return nil
}
