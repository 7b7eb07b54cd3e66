package faults_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestASnapshotThatIsDamagedOrNewerIsRefusedAndReported(t *testing.T) {
	t.Parallel()
	const partsKey = "tw:{ctl}:snapshot"
	l, ctx, noSuchDigest := oneNode(t).startLoad(), t.Context(), strings.Repeat("0", 24)
	node := l.nodes[0]
	l.StopDaemon()
	put := func(content []byte) string {
		sum := sha256.Sum256(content)
		digest := hex.EncodeToString(sum[:12])
		require.NoError(t, l.Redis.HSet(ctx, partsKey, digest, content).Err())
		return digest
	}
	damaged, sound := put([]byte("{}")), l.Redis.HGet(ctx, partsKey, l.Redis.HGet(ctx, metaKey, "revision").Val()).Val()
	require.NoError(t, l.Redis.HSet(ctx, partsKey, damaged, "[]").Err())

	client := 0
	for reason, change := range map[string]rig.Object{
		"the snapshot has format 2": {"format": 2},
		"is damaged":                {"site": damaged},
		"a part of it is missing":   {"llm": noSuchDigest},
		"Expected value":            {"routes": []string{put([]byte(`{"name":`))}},
	} {
		var head rig.Object
		require.NoError(t, json.Unmarshal([]byte(sound), &head))
		maps.Copy(head, change)
		spoilt, _ := json.Marshal(head)
		require.NoError(t, l.Redis.HSet(ctx, metaKey, "revision", put(spoilt)).Err())
		node.Reload() // the last snapshot must outlive the workers, too

		l.awaitLine(node, "the new snapshot is refused, so the last one stays: .*"+reason)
		rig.Eventually(t, "the node reports it", func() bool { return strings.Contains(fmt.Sprint(l.Redis.HVals(ctx, "tw:nodes").Val()), reason) })
		client++
		assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(fmt.Sprint("192.0.2.", client), "/tight", 5), reason)
		l.goesOn()
	}

	require.NoError(t, l.StartDaemon())
	l.Apply(strings.Replace(shopPolicy, "burst: 3", "burst: 1", 1))
	assert.Equal(t, statuses{200: 1, 429: 1}, node.Statuses(visitor, "/tight", 2))
	l.endExactly()
}
