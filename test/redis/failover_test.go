package redis_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// unreplicated bounds what a replica that keeps up can lack: a settlement and the next reservation from each caller.
const unreplicated = 2 * callers

var replicated = map[string]func(kind, *testing.T) *deployment{"Sentinel": kind.sentinel, "Cluster": kind.cluster}

func TestAPrimaryIsKilledUnderLoad(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *deployment{
		"Sentinel with TLS": func(t *testing.T) *deployment { return redisWithTLS(t).sentinel(t) },
		"Cluster":           func(t *testing.T) *deployment { return plainRedis(t).cluster(t) },
		"Valkey Sentinel":   func(t *testing.T) *deployment { return valkey(t).sentinel(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(t)
			s := d.site()
			s.expectOutage()
			l := s.startLoad()
			d.crash(d.shardOf(callsKey))
			l.finish(unreplicated)
			s.works("192.0.2.1")
			d.assertNothingDenied()
		})
	}
}

func TestAPrimaryFreezesUnderLoadAndWakesReplaced(t *testing.T) {
	t.Parallel()
	for name, start := range replicated {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(plainRedis(t), t)
			s := d.site()
			s.expectOutage()
			l := s.startLoad()
			d.freeze(d.shardOf(callsKey), l.flows)
			l.finish(unreplicated)
			s.works("192.0.2.1")
		})
	}
}

func TestAPlannedFailoverUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	for name, start := range replicated {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(plainRedis(t), t)
			s := d.site()
			s.expectOutage()
			l := s.startLoad()
			d.handOver(d.shardOf(callsKey))
			l.finish(0)
			s.works("192.0.2.1")
		})
	}
}

func TestABanAndARevocationThatNoReplicaGotHoldAfterAFailover(t *testing.T) {
	t.Parallel()
	for name, start := range replicated {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(plainRedis(t), t)
			s := d.site()
			s.expectOutage()
			revoked, kept := s.issue(), s.issue()
			s.awaitCall(revoked)
			ban := func() {
				s.banOutlaw()
				s.awaitBan(outlaw)
			}
			revoke := func() { s.Do(http.MethodDelete, "/keys/"+revoked.ID, nil) }
			if d.sentinels != nil {
				d.crashAfter(d.shardOf(controlKey), func() { ban(); revoke() })
			} else {
				d.crashAfter(d.shardOf(controlKey), ban)
				s.works("192.0.2.1")
				d.crashAfter(d.shardOf(callsKey), revoke)
			}
			s.works("192.0.2.2")

			// A node that starts now knows only what Redis does.
			s.node = s.Nginx(rig.Conf{})
			assert.Equal(t, http.StatusForbidden, s.node.Get(outlaw, "/").Status)
			assert.Equal(t, http.StatusUnauthorized, s.call(revoked, standin.Script{}))
			assert.Equal(t, http.StatusOK, s.call(kept, standin.Script{}))
			assert.Contains(t, s.DaemonLog.String(), "Redis and the journal differ")
		})
	}
}
