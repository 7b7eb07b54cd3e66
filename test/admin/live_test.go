package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
)

func get[T any](s *rig.Stack, path string) T { return rig.Call[T](s, http.MethodGet, path, nil) }

func sum(rates []float32) (total float64) {
	for _, rate := range rates {
		total += float64(rate)
	}
	return total
}

// learn gives a route two weeks of 100 requests a second from noon on, and 10 before.
func learn(s *rig.Stack, route string) {
	var history api.LoggedSlots
	for at := rig.Epoch.AddDate(0, 0, -14); at.Before(rig.Epoch); at = at.Add(calendar.SlotLength) {
		history.Slots = append(history.Slots, api.LoggedSlot{Route: route, Start: at, TotalRate: []float64{10, 100}[at.Hour()/12], ClientRate: 5})
	}
	s.Do(http.MethodPost, "/baselines", history)
}

func TestTrafficIsShownByActionAgainstWhatIsExpected(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `
routes:
  - {name: shop, prefix: /shop, methods: [GET], hosts: [127.0.0.1], limit: {rate: 1/h, burst: 3, fixed: true}}
  - {name: trial, prefix: /trial, mode: shadow, limit: {rate: 1/h, burst: 1, fixed: true}}`)
	assert.Equal(t, control.Setup{Policy: true}, get[api.Overview](s, "/overview").Setup)
	learn(s, "shop")
	s.Do(http.MethodPost, "/bans", rig.Object{"target": "192.0.2.2"})
	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": rig.Epoch, "end": rig.Epoch.Add(time.Hour), "multiplier": 2})
	node := s.Nginx(rig.Conf{})
	node.Statuses("192.0.2.1", "/shop", 8)
	node.Statuses("192.0.2.2", "/shop", 2)
	node.Statuses("192.0.2.3", "/trial", 5)
	s.AwaitRequests(15)
	s.Advance(2 * time.Second)

	routes := get[api.List[api.RouteState]](s, "/routes").Items
	assert.Equal(t, "GET,HEAD 127.0.0.1/shop", routes[0].Match)
	assert.InDeltaSlice(t, []float64{10, 7, 4}, []float64{60 * routes[0].Rate, 60 * routes[0].Refused, 60 * routes[1].Shadow}, 1e-6)
	s.Advance(2 * time.Minute)
	for step, query := range map[float64]string{1: "?points=900", 60: "?step=60&points=30"} {
		site := get[control.Traffic](s, "/traffic"+query)
		a, last := site.Actions, len(site.Baseline)-1
		assert.InDeltaSlice(t, []float64{4, 5, 2, 4}, []float64{step * sum(a.Allow), step * sum(a.Throttle), step * sum(a.Ban), step * sum(a.Shadow)}, 1e-3)
		assert.InEpsilon(t, 100, site.Baseline[0], 0.05)
		assert.InEpsilon(t, 200, site.Baseline[last], 0.05, "under the promo")
		assert.True(t, site.Low[last] < site.Baseline[last] && site.Baseline[last] < site.High[last] && site.High[last] <= site.Threshold[last])
		assert.Equal(t, []string{"trial"}, site.Unlearned)
	}
	assert.EqualValues(t, 3, sum(get[control.Traffic](s, "/traffic?route=shop&points=900").Actions.Allow))
	assert.Contains(t, s.Refused(http.MethodGet, "/traffic?route=nope", nil).Error(), "no route named")
	assert.Contains(t, s.Refused(http.MethodGet, "/traffic?points=901", nil).Error(), "only 900")

	overview := get[api.Overview](s, "/overview")
	assert.Equal(t, control.Setup{Node: true, Request: true, Policy: true, Baseline: true}, overview.Setup)
	assert.Equal(t, []any{1, "sale", api.NodeCounts{Total: 1, Healthy: 1}}, []any{overview.Bans, overview.Promos[0].ID, overview.Nodes})
	seen := get[api.Tides](s, "/routes/shop/tides").Seen
	assert.Equal(t, []api.SeenHour{{Hour: rig.Epoch, Admitted: 3, Refused: 7}}, seen)

	s.Advance(910 * time.Second)
	assert.Zero(t, sum(get[control.Traffic](s, "/traffic?points=900").Actions.Allow), "old counts do not come round again")
}

func TestTidesShowTheWeekAndTheComingDay(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{timezone: Asia/Shanghai, routes: [{name: shop, prefix: /shop}]}`)
	learn(s, "shop")
	start := rig.Epoch.Add(2*time.Hour + 10*time.Minute)
	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": start, "end": start.Add(10 * time.Minute), "multiplier": 2})

	tides := get[api.Tides](s, "/routes/shop/tides")
	assert.Equal(t, []string{"Monday", "2027-03-15", "2027-03-11"}, []string{tides.Week[0].Weekday, tides.Week[0].Date, tides.Week[3].Date})
	for _, day := range tides.Week { // noon in UTC is 20:00 there
		assert.InEpsilonSlice(t, []float32{100, 10, 100}, []float32{day.Baseline[8], day.Baseline[24], day.Baseline[44]}, 0.1, day.Weekday)
	}
	coming := tides.Coming
	assert.Equal(t, 24*time.Hour, coming[len(coming)-1].Until.Sub(coming[0].From))
	for i, step := range coming {
		assert.True(t, i == 0 || step.From.Equal(coming[i-1].Until))
		assert.Equal(t, get[api.Thresholds](s, "/thresholds?at="+url.QueryEscape(step.From.Format(time.RFC3339))).Routes[0], step.RouteThreshold)
		assert.Equal(t, step.From.Equal(start), slices.Equal(step.Promos, []string{"sale"}))
	}
	assert.True(t, slices.ContainsFunc(coming, func(step api.ComingLimit) bool { return strings.Contains(step.Why, "promo sale") }))
	assert.Equal(t, 404, s.Refused(http.MethodGet, "/routes/nope/tides", nil).Status)
}

func TestAPromosPreviewSavesNothingAndItsRunsFillACalendar(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{timezone: Asia/Shanghai, periods: [], routes: [{name: shop, prefix: /shop, limit: {rate: 10/s}}]}`)
	weekly := rig.Object{"cron": "0 20 * * FRI", "duration": "2h", "lead_in": "10m", "multiplier": 2, "routes": []string{"shop"}}
	preview := rig.Call[api.PromoPreview](s, http.MethodPost, "/promo-previews?id=fridays", weekly)
	require.Len(t, preview.Limits, 1)
	assert.Equal(t, []float64{10, 20}, []float64{preview.Before[0].ClientRate, preview.Limits[0].ClientRate})
	require.Len(t, preview.Runs, 10)
	assert.Equal(t, "2027-03-12T20:00:00+08:00", preview.Runs[0].Start.Format(time.RFC3339))
	assert.Empty(t, get[api.List[promo.Run]](s, "/promo-runs").Items)
	assert.Contains(t, s.Refused(http.MethodPost, "/promo-previews", rig.Object{"multiplier": 2}).Error(), "start: is required")

	assert.Equal(t, preview.Limits, rig.Call[api.PromoEffect](s, http.MethodPut, "/promos/fridays", weekly).Limits)
	assert.Equal(t, preview.Runs[:3], get[api.List[promo.Run]](s, "/promo-runs?from=2027-03-12T13:00:00Z&to=2027-04-01T00:00:00Z").Items)
	assert.Contains(t, s.Refused(http.MethodGet, "/promo-runs?to=2028-01-01T00:00:00Z", nil).Error(), "100 days")
}

func TestNodesSayHowTheyStand(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	node := s.Nginx(rig.Conf{})
	nodes := func() []api.NodeState { return get[api.List[api.NodeState]](s, "/nodes").Items }
	first := nodes()[0]
	assert.Equal(t, []any{control.Healthy, 2, false}, []any{first.Health, first.Workers, first.Outdated})
	assert.Regexp(t, `^1\.\d+\.\d+$`, first.Nginx)
	assert.Equal(t, 409, s.Refused(http.MethodDelete, "/nodes/"+first.ID, nil).Status)

	verdicts := func(n api.NodeState) store.Dict {
		return n.Dicts[slices.IndexFunc(n.Dicts, func(d store.Dict) bool { return d.Name == "tideweir_verdicts" })]
	}
	var list strings.Builder
	for n := range 2000 {
		fmt.Fprintf(&list, "10.0.%d.%d\n", n/256, n%256)
	}
	s.Do(http.MethodPost, "/ban-imports", rig.YAML(list.String()))
	s.Sync()
	assert.Greater(t, verdicts(nodes()[0]).Used-verdicts(first).Used, int64(2000*64))
	assert.EqualValues(t, 144<<20, verdicts(first).Capacity)

	node.Stop()
	s.Advance(time.Minute)
	silent := nodes()[0]
	assert.True(t, silent.Health == control.Silent && silent.Silence >= 60 && silent.SnapshotAge >= 60, "%+v", silent)
	assert.EqualValues(t, 1, s.Metric("tideweir_nodes", `health="silent"`))

	node.Start()
	s.Sync()
	require.Len(t, nodes(), 1, "a restart leaves no silent node behind")
	node.Stop()
	s.Advance(time.Minute)
	s.Do(http.MethodDelete, "/nodes/"+nodes()[0].ID, nil)
	assert.Empty(t, nodes())
}

func TestANodeThatCannotTakeTheSnapshotIsBehindUntilItCan(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	s.Nginx(rig.Conf{}).Log.Expect("the new snapshot is refused")
	health := func() control.Health { return get[api.List[api.NodeState]](s, "/nodes").Items[0].Health }
	rig.Eventually(t, "the node is behind", func() bool {
		require.NoError(t, s.Redis.HSet(context.Background(), "tw:{ctl}:meta", "revision", "one that is not there").Err())
		return health() == control.Behind
	})
	s.Apply("mode: shadow")
	rig.Eventually(t, "the node is healthy", func() bool { return health() == control.Healthy })
}
