package redis_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/store/acl"
	"github.com/tideweir/tideweir/test/rig"
)

// A key of each part that the tests fail over or move.
const callsKey, controlKey = "tw:{llm}:calls", "tw:{ctl}:meta"

// A server is taken for dead after patience, so that a busy machine causes no failover, and after haste once a test has stopped one.
const patience, haste = 60000, 1000

// shard is a primary and its replica, if it has one.
type shard struct{ primary, replica *server }

// deployment is a Redis in some topology.
type deployment struct {
	t                            *testing.T
	adminURL, daemonURL, edgeURL string
	shards                       []*shard
	sentinels                    []*server
}

func (k kind) deployment(t *testing.T, topology, where string, shards []*shard, options ...string) *deployment {
	for _, s := range shards {
		if s.replica != nil {
			// Only after the first acknowledgement does a primary send its replica what changes.
			rig.Eventually(t, "the replica follows", func() bool {
				return s.replica.replication("master_link_status") == "up" && !strings.Contains(s.primary.replication("slave0"), "offset=0,")
			})
		}
	}
	return &deployment{
		t: t, shards: shards, adminURL: k.url(topology, "", adminPassword, where, options...),
		daemonURL: k.url(topology, daemonUser, daemonPassword, where, options...), edgeURL: k.url(topology, edgeUser, edgePassword, where, options...),
	}
}

func (k kind) standalone(t *testing.T) *deployment {
	only := k.newServer(t).holdData()
	return k.deployment(t, "", only.address()+"/3", []*shard{{primary: only}})
}

func nodeID(s *server) string { return fmt.Sprintf("%040d", s.port) }

// sentinel starts a primary, a replica and three Sentinels, which know each other from the start.
func (k kind) sentinel(t *testing.T) *deployment {
	announce := "replica-announce-ip " + k.host()
	primary := k.newServer(t).holdData(announce)
	replica := k.newServer(t).holdData(announce, fmt.Sprint("replicaof ", k.host(), " ", primary.port))
	sentinels := []*server{k.newServer(t), k.newServer(t), k.newServer(t)}
	var addresses []string
	for _, s := range sentinels {
		addresses = append(addresses, s.address())
	}
	d := k.deployment(t, "+sentinel", strings.Join(addresses, ",")+"/main/2", []*shard{{primary, replica}},
		"sentinel_user="+watcherUser, "sentinel_password="+url.QueryEscape(watcherPassword))
	for _, s := range sentinels {
		lines := []string{
			acl.SentinelUser(watcherUser, watcherPassword), "sentinel myid " + nodeID(s),
			"sentinel resolve-hostnames yes", "sentinel announce-hostnames yes", "sentinel announce-ip " + k.host(),
			fmt.Sprint("sentinel monitor main ", k.host(), " ", primary.port, " 2"), "sentinel auth-pass main " + adminPassword,
			fmt.Sprint("sentinel down-after-milliseconds main ", patience), "sentinel failover-timeout main 3000",
			fmt.Sprint("sentinel known-replica main ", k.host(), " ", replica.port),
		}
		for _, other := range sentinels {
			if other != s {
				lines = append(lines, fmt.Sprint("sentinel known-sentinel main ", k.host(), " ", other.port, " ", nodeID(other)))
			}
		}
		s.run(lines, "--sentinel")
	}
	d.sentinels = sentinels
	return d
}

const clusterSlots = 16384

// cluster starts three shards with a replica each, from a ready-made map. Its URLs name one node.
func (k kind) cluster(t *testing.T) *deployment {
	var shards []*shard
	var nodes []*server
	entries, busPorts := map[*server]string{}, map[*server]int{}
	for i := range 3 {
		s := &shard{k.newServer(t), k.newServer(t)}
		entries[s.primary] = fmt.Sprintf("master - 0 0 %d connected %d-%d", i+1, i*clusterSlots/3, (i+1)*clusterSlots/3-1)
		entries[s.replica] = fmt.Sprintf("slave %s 0 0 %d connected", nodeID(s.primary), i+1)
		busPorts[s.primary], busPorts[s.replica] = rig.FreePort(t), rig.FreePort(t)
		shards, nodes = append(shards, s), append(nodes, s.primary, s.replica)
	}
	for _, self := range nodes {
		var known strings.Builder
		for _, node := range nodes {
			flags := entries[node]
			if node == self {
				flags = "myself," + flags
			}
			fmt.Fprintf(&known, "%s 127.0.0.1:%d@%d %s\n", nodeID(node), node.port, busPorts[node], flags)
		}
		known.WriteString("vars currentEpoch 3 lastVoteEpoch 0\n")
		require.NoError(t, os.WriteFile(filepath.Join(self.dir, "nodes.conf"), []byte(known.String()), 0o600))
		lines := []string{
			"cluster-enabled yes", fmt.Sprint("cluster-port ", busPorts[self]), fmt.Sprint("cluster-node-timeout ", patience),
			"cluster-require-full-coverage no", "cluster-allow-replica-migration no", "cluster-replica-validity-factor 0",
		}
		if k.identity != nil {
			lines = append(lines, "tls-cluster yes")
		}
		self.holdData(lines...)
	}
	for _, node := range nodes {
		rig.Eventually(t, "the Cluster is up", func() bool { return strings.Contains(node.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	d := k.deployment(t, "+cluster", nodes[0].address(), shards)
	require.NotSame(t, d.shardOf(callsKey), d.shardOf(controlKey))
	return d
}

// running returns the servers that hold data and have not been killed.
func (d *deployment) running() (servers []*server) {
	for _, s := range d.shards {
		for _, one := range []*server{s.primary, s.replica} {
			if one != nil && !one.killed {
				servers = append(servers, one)
			}
		}
	}
	return servers
}

func (d *deployment) slotOf(key string) int {
	slot, err := d.running()[0].ClusterKeySlot(d.t.Context(), key).Result()
	require.NoError(d.t, err)
	return int(slot)
}

// shardOf returns the shard that had a key at the start.
func (d *deployment) shardOf(key string) *shard {
	if len(d.shards) == 1 {
		return d.shards[0]
	}
	return d.shards[d.slotOf(key)*len(d.shards)/clusterSlots]
}

// awaitFailover waits until the Sentinels or the Cluster have replaced a primary that has stopped answering.
func (d *deployment) awaitFailover(s *shard) {
	setTimeout := func(millis int) {
		for _, sentinel := range d.sentinels {
			sentinel.must("sentinel", "set", "main", "down-after-milliseconds", millis)
		}
		for _, node := range d.running() {
			if d.sentinels == nil {
				node.must("config", "set", "cluster-node-timeout", millis)
			}
		}
	}
	s.primary, s.replica = s.replica, nil
	setTimeout(haste)
	rig.Eventually(d.t, "the replica takes over", func() bool { return s.primary.replication("role") == "master" })
	setTimeout(patience)
}

// crash kills a primary, and waits for its replica to take over.
func (d *deployment) crash(s *shard) {
	s.primary.kill()
	d.awaitFailover(s)
}

// freeze is crash for a primary that goes silent with its connections open, and wakes once it has been replaced.
func (d *deployment) freeze(s *shard, whileFrozen func()) {
	old := s.primary
	old.signal(syscall.SIGSTOP)
	d.awaitFailover(s)
	whileFrozen()
	old.signal(syscall.SIGCONT)
}

// handOver asks for a failover, as docs/redis.md has an operator do before maintenance.
func (d *deployment) handOver(s *shard) {
	s.primary, s.replica = s.replica, s.primary
	if d.sentinels == nil {
		s.primary.must("cluster", "failover")
	} else {
		s.replica.must("client", "pause", patience, "write")
		rig.Eventually(d.t, "a Sentinel agrees", func() bool { return d.sentinels[0].Do(d.t.Context(), "sentinel", "failover", "main").Err() == nil })
	}
	rig.Eventually(d.t, "the replica takes over", func() bool { return s.primary.replication("role") == "master" })
}

// crashAfter is crash for a replica that gets none of some changes.
func (d *deployment) crashAfter(s *shard, changes ...func()) {
	s.replica.signal(syscall.SIGSTOP)
	s.primary.must("client", "kill", "type", "replica")
	for _, change := range changes {
		change()
	}
	s.primary.kill()
	s.replica.signal(syscall.SIGCONT)
	d.awaitFailover(s)
}

// migrate moves a key's slot to the next shard as redis-cli does, and calls midway when only some last keys are left.
func (d *deployment) migrate(key string, last []string, midway func()) {
	slot, from := d.slotOf(key), d.shardOf(key).primary
	to := d.shards[(slot*len(d.shards)/clusterSlots+1)%len(d.shards)].primary
	keysLeft := func() []string {
		keys, err := from.ClusterGetKeysInSlot(d.t.Context(), slot, 10000).Result()
		require.NoError(d.t, err)
		return keys
	}
	move := func(keys []string) {
		for _, key := range keys {
			from.must("migrate", "127.0.0.1", to.port, key, 0, 10000, "auth", adminPassword)
		}
	}
	to.must("cluster", "setslot", slot, "importing", nodeID(from))
	from.must("cluster", "setslot", slot, "migrating", nodeID(to))
	move(slices.DeleteFunc(keysLeft(), func(key string) bool { return slices.Contains(last, key) }))
	midway()
	move(keysLeft())
	to.must("cluster", "setslot", slot, "node", nodeID(to))
	for _, s := range d.shards {
		s.primary.must("cluster", "setslot", slot, "node", nodeID(to))
	}
}
