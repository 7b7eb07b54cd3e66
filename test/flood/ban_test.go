package flood_test

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

func TestABanCoversItsTargetOnEveryNodeUntilItIsLifted(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	nodes := []*rig.Node{s.Nginx(rig.Conf{}), s.Nginx(rig.Conf{})}
	for _, c := range []struct{ target, inside, outside string }{
		{"192.0.2.7", "192.0.2.7", "192.0.2.8"},
		{"192.0.2.7", "::ffff:192.0.2.7", "::192.0.2.7"},
		{"::ffff:192.0.2.7", "192.0.2.7", "192.0.2.6"},
		{"192.0.2.77/26", "192.0.2.127", "192.0.2.128"},
		{"2001:DB8:1:2::9", "2001:db8:1:2:ffff::", "2001:db8:1:3::9"},
		{"2001:db8::9/128", "2001:db8::9", "2001:db8::8"},
		{"2001:db8:8000::/33", "2001:db8:ffff::1", "2001:db8:7fff::1"},
	} {
		began := time.Now()
		ban := put(s, "bans", c.target, "")
		t.Logf("both nodes confirmed the ban on %s after %s", c.target, time.Since(began))
		for _, node := range nodes {
			assert.Equal(t, statuses{403: 6}, inParallel(6, 1, func(int) rig.Reply { return node.Get(c.inside, "/") }), c)
			assert.Equal(t, 200, node.Get(c.outside, "/").Status, c)
		}
		lift(s, ban)
		assert.Equal(t, 200, nodes[1].Get(c.inside, "/").Status, c)
	}
}

func TestABadBanIsRefusedByField(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	for field, requests := range map[string][]api.NewVerdict{
		"target":   {{}, {Target: "example.com"}, {Target: "192.0.2.7/33"}, {Target: "0.0.0.0/0"}, {Target: "::ffff:0:0/96"}},
		"duration": {{Target: alice, Duration: "10"}, {Target: alice, Duration: "0s"}, {Target: alice, Duration: "-5m"}},
	} {
		for _, request := range requests {
			assert.Equal(t, field, s.Refused(http.MethodPost, "/bans", request).Errors[0].Location, request)
		}
	}
	for _, id := range []string{"ban_", "ban_0420c0000207", "ban_ffff", "ban_0000"} {
		assert.Equal(t, 404, s.Refused(http.MethodDelete, "/bans/"+id, nil).Status, id)
	}
	assert.Empty(t, bans(s))
}

func TestEntriesExpireOnTimeWithTheDaemonStopped(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	node := s.Nginx(rig.Conf{})
	single, ranged := put(s, "bans", mallory, "10m"), put(s, "bans", "198.51.100.0/24", "1h")
	allowed := put(s, "allows", alice, "30m")
	s.StopDaemon()
	status := func(client string) func() int { return func() int { return node.Get(client, "/").Status } }

	assert.InDelta(t, 570, retryAfter(t, node.Get(mallory, "/")), 31)
	changesAt(t, s, single.Expires, 403, 200, status(mallory))
	changesAt(t, s, allowed.Expires, 200, 403, status(alice))
	changesAt(t, s, ranged.Expires, 403, 200, status(bob))

	require.NoError(t, s.StartDaemon())
	s.RunJobs()
	assert.Empty(t, bans(s))
}

func TestABannedAddressThatIsAllowedPassesAtOnceAndUnderANewPolicy(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	node := s.Nginx(rig.Conf{})
	put(s, "bans", alice, "")
	require.Equal(t, 403, node.Get(alice, "/").Status)

	allowed := put(s, "allows", "198.51.100.0/30", "")
	assert.Equal(t, 200, node.Get(alice, "/").Status)
	s.Apply(threeOnly)
	assert.Equal(t, statuses{200: 9}, node.Statuses(alice, "/", 9))
	assert.Contains(t, why(s, alice).Status, "allowed by admin (198.51.100.0/30)")
	lift(s, allowed)
	assert.Equal(t, 403, node.Get(alice, "/").Status)
}

// banMany writes straight to the store, as a botnet's bans would come.
func banMany(t *testing.T, s *rig.Stack, count int) (last string) {
	t.Helper()
	many, address := make([]verdict.Verdict, count), netip.MustParseAddr("198.18.0.0")
	for i := range many {
		address = address.Next()
		many[i] = verdict.New(verdict.Ban, netip.PrefixFrom(address, 32), s.Now(), time.Hour)
	}
	require.NoError(t, s.Daemon.Control().Store.PutVerdicts(context.Background(), many...))
	return address.String()
}

func TestANodeThatIsNewOrTooFarBehindLoadsTheWholeList(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	behind := s.Nginx(rig.Conf{})
	lifted := put(s, "bans", alice, "")
	put(s, "bans", "203.0.113.0/24", "")

	resume := freezeWorkers(t, behind)
	s.Do(http.MethodDelete, "/bans/"+lifted.ID, nil)
	last := banMany(t, s, 3000)
	require.NoError(t, s.Redis.XTrimMaxLen(context.Background(), "tw:{ctl}:verdict-log", 10).Err())
	resume()

	fresh := s.Nginx(rig.Conf{})
	s.Sync()
	for _, node := range []*rig.Node{behind, fresh} {
		for client, want := range map[string]int{alice: 200, mallory: 403, "198.18.0.1": 403, last: 403} {
			assert.Equal(t, want, node.Get(client, "/").Status, client)
		}
	}
}

func TestWhyExplainsAnAddressAndAReferenceForThirtyDays(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{})
	const client = "2001:db8:1:2::9"
	node.Statuses(client, "/", 7)
	reference := node.Get(client, "/").Header.Get("X-Tideweir-Reference")
	s.AwaitRequests(8)

	byReference := why(s, reference)
	assert.Equal(t, "2001:db8:1:2::/64", byReference.Subject)
	assert.WithinDuration(t, s.Now(), byReference.Refused, time.Minute)
	require.Len(t, byReference.Decisions, 1)
	assert.EqualValues(t, 5, byReference.Decisions[0].Requests)
	assert.Contains(t, byReference.Decisions[0].Reason, "over the limit: 1/h")
	assert.Equal(t, byReference.Decisions, why(s, client).Decisions)

	put(s, "bans", "2001:db8::/32", "")
	assert.Equal(t, "banned by admin (2001:db8::/32): a test", why(s, client).Status)
	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	s.Advance(29 * 24 * time.Hour)
	assert.Len(t, why(s, client).Decisions, 2)
	s.Advance(2 * 24 * time.Hour)
	assert.Empty(t, why(s, client).Decisions)
	assert.Equal(t, 404, s.Refused(http.MethodGet, "/decisions?q=nonsense", nil).Status)
}

func TestTwoHundredAddressesInOneSlash64AreOneClient(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, threeOnly).Nginx(rig.Conf{})
	counts := statuses{}
	for i := range 200 {
		counts[node.Get(fmt.Sprintf("2001:db8:1:2:%x::1", i), "/").Status]++
	}
	assert.Equal(t, statuses{200: 3, 429: 197}, counts)
	assert.Equal(t, 200, node.Get("2001:db8:1:3::1", "/").Status)
}

func TestAForgedForwardedHeaderNamesNoOne(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	trusting := s.Nginx(rig.Conf{HTTP: "real_ip_recursive on;"})
	distrusting := s.Nginx(rig.Conf{Server: "set_real_ip_from 192.0.2.1;" + rig.UsualServer})

	assert.Equal(t, statuses{200: 3, 429: 3}, inParallel(1, 6, func(int) rig.Reply { return trusting.Get(stranger()+", "+mallory, "/") }))
	assert.Equal(t, 200, trusting.Get(mallory+", "+alice, "/").Status, "another client of the same proxy")
	assert.Equal(t, statuses{200: 3, 429: 3}, inParallel(1, 6, func(int) rig.Reply { return distrusting.Get(stranger(), "/") }))
}
