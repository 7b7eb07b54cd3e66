package detection_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/detection"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

func TestMain(m *testing.M) { rig.Main(m) }

// oneOfEachKind leaves the other variants to the benchmark.
var oneOfEachKind = []string{
	"flooder/sale", "night/browser", "botnet/sequence", "pulses/browser", "guessing/browser", "spread-guessing/pool",
	"random-urls/spread", "ipv6/in-56", "office/browser",
}

// fewestDays is the least history from which limits are learned.
const fewestDays = 6

func TestEachKindOfAttackIsStoppedAndUsersAreLeftAlone(t *testing.T) {
	scripts := slices.DeleteFunc(traffic.Scripts(), func(s traffic.Script) bool { return !slices.Contains(oneOfEachKind, s.Name) })
	require.Len(t, scripts, len(oneOfEachKind))
	shop := traffic.NewShop(1)
	histories := detection.NewFolder(t, t.TempDir())
	day, night := histories.WriteHistory(shop, traffic.Day, fewestDays), histories.WriteHistory(shop, traffic.Night, fewestDays)

	for _, script := range scripts {
		t.Run(script.Name, func(t *testing.T) {
			t.Parallel()
			scene, folder, history := shop.Scene(script), detection.NewFolder(t, t.TempDir()), day
			if script.Setting == traffic.Night {
				history = night
			}
			folder.WriteScene(scene)
			stopped := folder.Replay(scene, history)
			defence, users := detection.Defend(scene, script.Name, stopped), detection.Disturb(scene, stopped)
			assert.GreaterOrEqual(t, defence.Share(), detection.LeastStopped, "stopped: %+v", defence)
			assert.LessOrEqual(t, users.All().Share(), detection.MostDisturbed, "disturbed: %+v", users)
		})
	}
}
