package bench_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/test/detection"
	"github.com/tideweir/tideweir/test/traffic"
)

func seededShop(b *testing.B) *traffic.Shop {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("TIDEWEIR_SEED"), "1"), 10, 64)
	require.NoError(b, err, "TIDEWEIR_SEED")
	fmt.Printf("\nGenerated traffic, seed %d\n", seed)
	return traffic.NewShop(seed)
}

// scorecard is one defender's table.
type scorecard struct {
	rows  []string
	users detection.Disturbance
	// stopped has each attack's share.
	stopped []float64
}

func (c *scorecard) add(scene traffic.Scene, stopped []bool) {
	users := detection.Disturb(scene, stopped)
	if c.users == nil {
		c.users = detection.Disturbance{}
	}
	c.users.Add(users)
	for _, attack := range scene.Attacks {
		d := detection.Defend(scene, attack.Name, stopped)
		c.stopped = append(c.stopped, d.Share())
		row := fmt.Sprintf("%s|%d|%s|%s|%s", attack.Name, d.Requests, share(d.Tally, d.Share() < detection.LeastStopped), after(d.First), after(d.Held))
		if len(scene.Attacks) == 1 {
			row += userCells(users)
		} else {
			row += userCells(nil)
		}
		c.rows = append(c.rows, row)
	}
	if len(scene.Attacks) == 0 {
		c.rows = append(c.rows, scene.Name+"|-|-|-|-"+userCells(users))
	}
}

func (c *scorecard) print(title string) {
	head, mean := "Attack|Requests|Stopped|First|Held|Disturbed", 0.0
	for _, label := range traffic.Users {
		head += "|" + string(label)
	}
	for _, stopped := range c.stopped {
		mean += stopped / float64(len(c.stopped))
	}
	total := fmt.Sprintf("mean of attacks; all users|-|%.2f%%|-|-%s", 100*mean, userCells(c.users))
	printTable(title, slices.Concat([]string{head}, c.rows, []string{total})...)
}

func printScorecardKey() {
	fmt.Printf(`
Stopped, disturbed: challenged or worse. * misses the target of %g%% stopped or %g%% disturbed.
First: the time to the first stopped request. Held: the time from which 90%% of each second's requests are stopped.
`, 100*detection.LeastStopped, 100*detection.MostDisturbed)
}

func userCells(users detection.Disturbance) string {
	cells := "|" + share(users.All(), users.All().Share() > detection.MostDisturbed)
	for _, label := range traffic.Users {
		cells += "|" + share(users[label], false)
	}
	return cells
}

func share(t detection.Tally, missed bool) string {
	switch {
	case t.Requests == 0:
		return "-"
	case missed:
		return fmt.Sprintf("%.2f%%*", 100*t.Share())
	case t.Stopped == 0:
		return "0"
	}
	return fmt.Sprintf("%.2f%%", 100*t.Share())
}

func after(d time.Duration) string {
	if d == detection.Never {
		return "never"
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func sortIntoBuckets(b *testing.B, scene traffic.Scene) detection.Buckets {
	p, err := policy.Parse([]byte(traffic.ShopPolicy))
	require.NoError(b, err)
	return detection.SortIntoBuckets(p, scene)
}

func fixedLimitsTitle(limits map[string]detection.Limit) string {
	var parts []string
	for _, route := range slices.Sorted(maps.Keys(limits)) {
		if limit := limits[route]; limit != (detection.Limit{}) {
			parts = append(parts, fmt.Sprintf("%s %.3g/s, burst %g", route, limit.PerSecond, limit.Burst))
		}
	}
	return "The best fixed limits for each address and route, chosen with hindsight: " + cmp.Or(strings.Join(parts, "; "), "none")
}
