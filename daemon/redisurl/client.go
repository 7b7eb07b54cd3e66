package redisurl

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	dialTimeout = 2 * time.Second
	// A frozen node sends no redirection, so only asking the others shows that it has been replaced.
	clusterMapAge = time.Second
)

var (
	errReplica   = errors.New("the server is a replica; Tideweir needs its primary")
	errNoCluster = errors.New("the server is not a Cluster's node, so the Redis URL must not have +cluster")
)

// Client returns a client that follows the primaries. It connects when it is first used.
func (t Target) Client() redis.UniversalClient {
	options := t.options(t.Login, t.Addresses...)
	if t.Topology != Standalone {
		options.DialerRetries = 1 // a command's own retries may find the new primary; these would not
	}
	switch t.Topology {
	case Cluster:
		cluster := options.Cluster()
		cluster.ClusterStateReloadInterval = clusterMapAge
		if t.TLS != nil {
			cluster.TLSConfig = &tls.Config{} // dial does the handshake; this has the client pick each node's TLS port
		}
		return redis.NewClusterClient(cluster)
	case Sentinel:
		options.OnConnect, options.MasterName = refuseReplica, t.Primary
		options.SentinelUsername, options.SentinelPassword = t.SentinelLogin.User, t.SentinelLogin.Password
		return redis.NewFailoverClient(options.Failover())
	default:
		options.OnConnect = refuseReplica
		return redis.NewClient(options.Simple())
	}
}

// ServerClient returns a client of one of the Servers, whatever its role.
func (t Target) ServerClient(address string) *redis.Client {
	options := t.options(t.Login, address).Simple()
	options.MaxRetries, options.DialerRetries = -1, 1
	return redis.NewClient(options)
}

func (t Target) options(login Login, addresses ...string) *redis.UniversalOptions {
	return &redis.UniversalOptions{
		Addrs: addresses, DB: t.Database, Username: login.User, Password: login.Password, AuthEmptyPassword: login.User != "",
		Dialer: t.dial, DialTimeout: dialTimeout, ContextTimeoutEnabled: true,
		// Each of these would send a command that a narrow ACL refuses and logs.
		DisableIdentity: true, MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
}

func (t Target) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if t.Socket != "" {
		network, address = "unix", t.Socket
	}
	if t.TLS == nil {
		return dialer.DialContext(ctx, network, address)
	}
	config, err := t.TLS.config()
	if err != nil {
		return nil, err
	}
	config.ServerName = t.certificateName(address)
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, address)
}

// refuseReplica lets pass a server that will not say, as proxies do not.
func refuseReplica(ctx context.Context, conn *redis.Conn) error {
	if role, _ := conn.Do(ctx, "role").Slice(); len(role) > 0 && role[0] == "slave" {
		return errReplica
	}
	return nil
}

// Servers returns the address of each server that holds data, replicas included, leaving out those known to be down.
func (t Target) Servers(ctx context.Context) ([]string, error) {
	if t.Socket != "" {
		return []string{t.Socket}, nil
	}
	if t.Topology == Standalone {
		return t.Addresses, nil
	}
	list := t.clusterServers
	if t.Topology == Sentinel {
		list = t.watchedServers
	}
	var failures []error
	for _, address := range t.Addresses {
		servers, err := list(ctx, address)
		if err == nil {
			slices.Sort(servers)
			return slices.Compact(servers), nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", address, err))
	}
	return nil, errors.Join(failures...)
}

func (t Target) clusterServers(ctx context.Context, address string) (servers []string, err error) {
	client := t.ServerClient(address)
	defer client.Close()
	// CLUSTER SLOTS would leave out a replica that has had nothing to copy yet.
	shards, err := client.ClusterShards(ctx).Result()
	if redis.HasErrorPrefix(err, "This instance has cluster support disabled") {
		return nil, errNoCluster
	}
	askedHost, _, _ := net.SplitHostPort(address)
	for _, shard := range shards {
		for _, node := range shard.Nodes {
			if t.TLS != nil {
				node.Port = cmp.Or(node.TLSPort, node.Port)
			}
			if !strings.HasPrefix(node.Health, "fail") {
				servers = append(servers, net.JoinHostPort(cmp.Or(strings.Trim(node.Endpoint, "?"), askedHost), fmt.Sprint(node.Port)))
			}
		}
	}
	return servers, err
}

func (t Target) watchedServers(ctx context.Context, address string) ([]string, error) {
	options := t.options(t.SentinelLogin, address).Simple()
	options.DB, options.MaxRetries, options.DialerRetries = 0, -1, 1
	sentinel := redis.NewSentinelClient(options)
	defer sentinel.Close()
	primary, err := sentinel.GetMasterAddrByName(ctx, t.Primary).Result()
	if errors.Is(err, redis.Nil) {
		return nil, fmt.Errorf("this Sentinel watches no primary named %s", t.Primary)
	}
	if err != nil {
		return nil, err
	}
	servers := []string{net.JoinHostPort(primary[0], primary[1])}
	replicas, err := sentinel.Replicas(ctx, t.Primary).Result()
	for _, replica := range replicas {
		if !strings.Contains(replica["flags"], "down") {
			servers = append(servers, net.JoinHostPort(replica["ip"], replica["port"]))
		}
	}
	return servers, err
}
