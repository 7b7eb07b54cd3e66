package redis_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
			if d.sentinels != nil { // the one that everybody asks first
				d.sentinels[0].kill()
				d.sentinels = d.sentinels[1:]
			}
			d.crash(d.shardOf(callsKey))
			l.finish(unreplicated)
			s.works("192.0.2.1")
			d.assertNothingDenied()
		})
	}
}

// underLoad puts each replicated topology through a failover of the calls' primary.
func underLoad(t *testing.T, mayLack int, failOver func(*deployment, *shard, *load)) {
	for name, start := range replicated {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(plainRedis(t), t)
			s := d.site()
			s.expectOutage()
			l := s.startLoad()
			failOver(d, d.shardOf(callsKey), l)
			l.finish(mayLack)
			s.works("192.0.2.1")
		})
	}
}

func TestAPrimaryFreezesUnderLoadAndWakesReplaced(t *testing.T) {
	t.Parallel()
	underLoad(t, unreplicated, func(d *deployment, s *shard, l *load) { d.freeze(s, l.flows) })
}

func TestAPlannedFailoverUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	underLoad(t, 0, func(d *deployment, s *shard, _ *load) { d.handOver(s) })
}

// With min-replicas-to-write, that is what a primary does when it is cut off from the rest.
func TestCallsGoOnWhileAPrimaryTakesNoWrites(t *testing.T) {
	t.Parallel()
	d := plainRedis(t).standalone(t)
	s := d.site()
	s.expectOutage()
	l := s.startLoad()
	d.running()[0].must("config", "set", "min-replicas-to-write", 1)
	served := l.served.Load()
	l.goesOn()
	assert.Greater(t, l.served.Load(), served+2*callers)
	d.running()[0].must("config", "set", "min-replicas-to-write", 0)
	l.finish(0)
}

func TestABanAndARevocationThatNoReplicaGotHoldAfterAFailover(t *testing.T) {
	t.Parallel()
	const unreplicatedCalls = 10
	for name, start := range replicated {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := start(plainRedis(t), t)
			s := d.site()
			s.expectOutage()
			revoked, kept := s.issue(), s.issue()
			s.awaitCall(kept)
			s.awaitLedger(kept, 0)
			ban := func() {
				s.banOutlaw()
				s.awaitBan(outlaw)
			}
			revokeAndSpend := func() {
				s.Do(http.MethodDelete, "/keys/"+revoked.ID, nil)
				for range unreplicatedCalls {
					s.awaitCall(kept)
				}
				s.awaitLedger(kept, 0)
			}
			lose := func(key string, changes ...func()) {
				epoch := s.epoch()
				d.crashAfter(d.shardOf(key), changes...)
				promoted := time.Now()
				s.awaitNewEpoch(epoch, func() { require.Equal(t, http.StatusForbidden, s.node.Get(outlaw, "/").Status) })
				t.Logf("the journal was replayed %v after the replica took over", time.Since(promoted).Round(10*time.Millisecond))
				s.ledger(kept) // once the daemon serves again
				s.Sync()
			}
			if d.sentinels != nil {
				lose(controlKey, ban, revokeAndSpend)
			} else {
				lose(controlKey, ban)
				s.works("192.0.2.1")
				lose(callsKey, revokeAndSpend)
			}

			s.node = s.Nginx(rig.Conf{}) // which knows only what Redis does
			assert.Equal(t, http.StatusForbidden, s.node.Get(outlaw, "/").Status)
			assert.Equal(t, http.StatusUnauthorized, s.call(revoked, standin.Script{}))
			assert.Equal(t, http.StatusOK, s.call(kept, standin.Script{}))
			t.Logf("the ledger lacks %d of the %d calls that no replica got", s.awaitLedger(kept, unreplicatedCalls), unreplicatedCalls)
		})
	}
}
