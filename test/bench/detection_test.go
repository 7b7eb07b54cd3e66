package bench_test

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/detection"
	"github.com/tideweir/tideweir/test/traffic"
)

const historyDays = 7

func BenchmarkDetection(b *testing.B) {
	wanted, err := regexp.Compile(os.Getenv("TIDEWEIR_ATTACKS"))
	require.NoError(b, err, "TIDEWEIR_ATTACKS")
	scripts := slices.DeleteFunc(traffic.Scripts(), func(s traffic.Script) bool { return !wanted.MatchString(s.Name) })
	require.NotEmpty(b, scripts, "TIDEWEIR_ATTACKS matches nothing")

	shop, folder := seededShop(b), detection.NewFolder(b, cmp.Or(os.Getenv("TIDEWEIR_KEEP"), b.TempDir()))
	histories := map[time.Time]string{}
	var learned, cold, fixed scorecard
	var buckets []detection.Buckets
	for _, script := range scripts {
		start := script.Setting.Start()
		if histories[start] == "" {
			histories[start] = folder.WriteHistory(shop, script.Setting, historyDays)
		}
		scene := shop.Scene(script)
		folder.WriteScene(scene)
		learned.add(scene, folder.Replay(scene, histories[start]))
		cold.add(scene, folder.Replay(scene, ""))
		buckets = append(buckets, sortIntoBuckets(b, scene))
	}
	limits := detection.BestFixedLimits(buckets)
	for i, script := range scripts {
		// Making a scene again is cheaper than holding them all.
		fixed.add(shop.Scene(script), buckets[i].Stopped(limits))
	}
	learned.print("Tideweir, with a week of history")
	cold.print("Tideweir, with no history")
	fixed.print(fixedLimitsTitle(limits))
	printScorecardKey()
}
