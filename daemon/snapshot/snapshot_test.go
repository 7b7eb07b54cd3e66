package snapshot_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/snapshot"
	"github.com/tideweir/tideweir/daemon/threshold"
	"github.com/tideweir/tideweir/lua"
)

func rulesOf(t *testing.T, source string) *threshold.Rules {
	t.Helper()
	p, err := policy.Parse([]byte(source))
	require.NoError(t, err)
	return new(threshold.Rules{}.WithPolicy(p))
}

func compile(t *testing.T, rules *threshold.Rules, now time.Time) snapshot.Snapshot {
	t.Helper()
	compiled, err := snapshot.Compile(snapshot.Sources{Rules: rules, Nodes: 2}, now)
	require.NoError(t, err)
	return compiled
}

func TestTheDaemonWritesTheSnapshotThatTheEdgeIsTestedOn(t *testing.T) {
	t.Parallel()
	var vectors struct {
		Policy string
		Now    time.Time
		Promo  promo.Promo
		Stance posture.Stance
		Route  json.RawMessage
		Hashes []struct {
			Client     string
			Salt, Hash uint32
		}
	}
	content, err := lua.Specs.ReadFile("spec/vectors/snapshot.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &vectors))

	rules := rulesOf(t, vectors.Policy)
	rules.Promos, rules.Stances = []promo.Promo{vectors.Promo}, map[string]posture.Stance{"shop": vectors.Stance}
	compiled := compile(t, rules, vectors.Now)
	var head struct{ Routes []string }
	require.NoError(t, json.Unmarshal(compiled.Parts[compiled.Revision], &head))
	assert.JSONEq(t, string(vectors.Route), string(compiled.Parts[head.Routes[0]]))

	require.NotEmpty(t, vectors.Hashes)
	for _, c := range vectors.Hashes {
		raw, _ := hex.DecodeString(c.Client)
		assert.Equal(t, c.Hash, client.FromBytes(raw).Hash(c.Salt), c.Client)
	}
}

func TestOnlyWhatChangesIsPublishedAgain(t *testing.T) {
	t.Parallel()
	const routes = "routes: [{name: a, prefix: /a}, {name: b, prefix: /b, limit: {rate: %d/s}}]"
	morning := time.Date(2027, time.March, 10, 0, 1, 0, 0, time.UTC)
	first := compile(t, rulesOf(t, fmt.Sprintf(routes, 1)), morning)
	assert.Equal(t, first.Revision, compile(t, rulesOf(t, fmt.Sprintf(routes, 1)), morning.Add(23*time.Hour)).Revision)

	changed := 0
	for digest := range compile(t, rulesOf(t, fmt.Sprintf(routes, 2)), morning).Parts {
		if first.Parts[digest] == nil {
			changed++
		}
	}
	assert.Equal(t, 2, changed, "the route and the head")
}

func TestEachSaltPicksItsOwnEvenShareOfNeighbouringClients(t *testing.T) {
	t.Parallel()
	first, both := 0, 0
	for address, n := netip.MustParseAddr("198.18.0.0"), 0; n < 10_000; address, n = address.Next(), n+1 {
		if id := client.Of(address); id.Hash(1) < client.HashRange/4 {
			if first++; id.Hash(987_654_321) < client.HashRange/4 {
				both++
			}
		}
	}
	assert.InDelta(t, 2500, first, 150)
	assert.InDelta(t, 625, both, 100)
}
