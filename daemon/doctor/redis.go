package doctor

import (
	"context"
	"slices"

	"github.com/tideweir/tideweir/daemon/redisurl"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/store/acl"
)

const (
	checkEdgeUser Check = "edge_user"
	checkReplicas Check = "replicas"
)

// ExamineRedis checks that each server of the Redis at a URL keeps what it is given, and trusts the nodes no
// further than they need. The URLs are empty if they are not known here.
func ExamineRedis(ctx context.Context, url, edgeURL string) []Finding {
	if url == "" {
		return []Finding{checkRedis.found(Skipped, "the settings here name no Redis").fix(
			"run tideweir doctor beside the daemon too, or set TIDEWEIR_REDIS_URL")}
	}
	target, servers, err := reach(ctx, url)
	if err != nil {
		return []Finding{checkRedis.found(Fault, "%v", err).fix("start Redis, or correct redis_url")}
	}
	edge, err := redisurl.Parse(edgeURL)
	if err != nil {
		return []Finding{checkRedis.found(Fault, "%v", err).fix("correct edge_redis_url")}
	}
	var findings []Finding
	// The nodes' address may not be one that this machine reaches.
	asEdge := target
	asEdge.Login = edge.Login
	for _, server := range servers {
		for _, finding := range examineServer(ctx, server, asEdge) {
			if target.Topology != redisurl.Standalone && finding.Level != OK {
				finding.Message = server.Address + ": " + finding.Message
			}
			findings = append(findings, finding)
		}
	}
	return withoutRepeats(findings)
}

func reach(ctx context.Context, url string) (target redisurl.Target, servers []store.Server, err error) {
	if target, err = redisurl.Parse(url); err != nil {
		return target, nil, err
	}
	if servers, err = store.Servers(ctx, target); err != nil {
		return target, nil, err
	}
	data, err := store.Open(ctx, url)
	if err != nil {
		return target, nil, err
	}
	return target, servers, data.Close()
}

// withoutRepeats says once that a check went well, and only if it did so on every server.
func withoutRepeats(findings []Finding) (kept []Finding) {
	for _, f := range findings {
		failed := slices.ContainsFunc(findings, func(other Finding) bool { return other.Check == f.Check && other.Level != OK })
		if f.Level != OK || !failed && !slices.Contains(kept, f) {
			kept = append(kept, f)
		}
	}
	return kept
}

func examineServer(ctx context.Context, server store.Server, asEdge redisurl.Target) []Finding {
	if server.Err != nil {
		return []Finding{checkRedis.found(Warning, "Redis does not tell its settings: %v", server.Err).fix("start it, or allow its user INFO and TIME")}
	}
	findings := []Finding{
		examinePersistence(server), examineEviction(server), examineEdgeUser(ctx, asEdge, server.Address),
		examineClock("Redis's", server.Time, server.Asked, server.Answered),
	}
	if asEdge.Topology != redisurl.Standalone {
		findings = append(findings, examineReplicas(server))
	}
	return findings
}

func examineReplicas(server store.Server) Finding {
	if server.Alone {
		return checkReplicas.found(Warning, "no replica follows this primary, so none can take over").fix("start a replica, or check its masterauth")
	}
	return checkReplicas.found(OK, "each primary has a replica")
}

func examineEdgeUser(ctx context.Context, asEdge redisurl.Target, address string) Finding {
	const fix = "give edge_redis_url a user of its own, and every Redis server the lines that tideweir redis-users prints"
	client := asEdge.ServerClient(address)
	defer client.Close()
	switch lacks, exceeds, err := acl.CheckEdge(ctx, client); {
	case err != nil:
		return checkEdgeUser.found(Fault, "the nodes' user cannot work: %v", err).fix(fix)
	case len(lacks) > 0:
		return checkEdgeUser.found(Fault, "the nodes' user is denied %d of the keys that it needs, such as %s", len(lacks), lacks[0]).fix(fix)
	case len(exceeds) > 0:
		return checkEdgeUser.found(Warning, "with the settings here, whoever has a bundle may run %s", exceeds[0]).fix(fix)
	}
	return checkEdgeUser.found(OK, "the nodes' user cannot change the policy, keys or users")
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
	case !server.Evicts():
		return checkEviction.found(Warning, "with maxmemory-policy %s, Redis will drop data once it has a maxmemory", server.EvictionPolicy).fix(fix)
	}
	return checkEviction.found(Fault, "with maxmemory-policy %s, Redis drops Tideweir's data when it is full", server.EvictionPolicy).fix(fix)
}
