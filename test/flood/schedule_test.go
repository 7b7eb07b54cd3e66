package flood_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
)

// Epoch is 02:00 in this zone.
const overnight = `
timezone: Asia/Shanghai
periods: [{name: night, from: "23:00", to: "01:30", factor: 0.5}]
routes:
  - {name: capped, prefix: /capped, limit: {rate: 1/h, burst: 2, floor: 0.75/h, ceiling: 2/h}}
  - {name: fixed, prefix: /fixed, limit: {rate: 1/h, burst: 2, fixed: true}}
  - {name: all, limit: {rate: 1/h, burst: 2}}`

func burstOf(node *rig.Node) func() int {
	return func() int { return node.Statuses(stranger(), "/", 7)[200] }
}

func announce(s *rig.Stack, id string, from, to time.Duration, multiplier float64) {
	s.Do(http.MethodPut, "/promos/"+id, rig.Object{"start": rig.Epoch.Add(from), "end": rig.Epoch.Add(to), "multiplier": multiplier})
	s.Sync()
}

func TestAPeriodAcrossMidnightKeepsItsTimesWithTheDaemonStopped(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, overnight)
	burst := burstOf(s.Nginx(rig.Conf{}))
	s.StopDaemon()

	nightfall := rig.Epoch.Add(21 * time.Hour)
	changesAt(t, s, nightfall, 2, 1, burst)
	changesAt(t, s, nightfall.Add(150*time.Minute), 1, 2, burst)
	changesAt(t, s, nightfall.AddDate(0, 0, 9), 2, 1, burst)
}

func TestPromosKeepTheirTimesWithTheDaemonStoppedAndTheLargestWins(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, overnight)
	burst := burstOf(s.Nginx(rig.Conf{}))
	announce(s, "sale", time.Hour+7*time.Second, 3*time.Hour, 2)
	announce(s, "flash", 2*time.Hour, 4*time.Hour+13*time.Second, 3)
	s.StopDaemon()

	changesAt(t, s, rig.Epoch.Add(time.Hour+7*time.Second), 2, 4, burst)
	changesAt(t, s, rig.Epoch.Add(2*time.Hour), 4, 6, burst)
	changesAt(t, s, rig.Epoch.Add(4*time.Hour+13*time.Second), 6, 2, burst)
	s.SetTime(rig.Epoch.Add(150*time.Minute).AddDate(0, 0, 3))
	assert.Equal(t, 2, burst(), "the schedule repeats without its promos")
}

func TestAPromoBeyondTheFirstScheduleArrivesInTimeAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, overnight)
	burst := burstOf(s.Nginx(rig.Conf{}))
	announce(s, "sale", 241*time.Hour, 243*time.Hour, 2)

	s.Advance(242 * time.Hour)
	assert.Equal(t, 4, burst())
	s.Do(http.MethodDelete, "/promos/sale", nil)
	s.Sync()
	assert.Equal(t, 2, burst())
}

func TestThresholdsExplainAnyMoment(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, overnight)
	announce(s, "sale", time.Hour, 2*time.Hour, 10)

	for at, perHour := range map[string][]float64{
		"2027-03-11T02:59:59+08:00": {1, 1, 1},
		"2027-03-11T03:00:00+08:00": {2, 1, 3},
		"2027-03-10T20:00:00Z":      {1, 1, 1},
		"2031-01-01T00:30:00+08:00": {0.75, 1, 0.5},
	} {
		routes := rig.Call[api.Thresholds](s, http.MethodGet, "/thresholds?at="+at, nil).Routes
		for i, want := range perHour {
			assert.InDelta(t, want, routes[i].ClientRate*3600, 1e-9, "%s at %s", routes[i].Name, at)
		}
	}
	assert.Contains(t, string(s.Do(http.MethodGet, "/thresholds?at=2027-03-10T19:00:00Z", nil)), "(promo sale), lowered to the ceiling")
	assert.ErrorContains(t, s.Refused(http.MethodGet, "/thresholds?at=2027-03-10T19:00:00", nil), "at: must be a time with an offset")
}
