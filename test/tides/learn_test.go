package tides_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

var (
	shop = traffic.Site{Seed: 1, Peak: 2}
	// pastWeek ends at today's midnight.
	pastWeek = sync.OnceValue(func() []traffic.Request { return shop.Between(today.Add(-7*day), today) })

	night, afternoon = today.Add(day + 3*time.Hour), today.Add(day + 15*time.Hour)
)

func TestLearnedLimitsStopANightFlooderAndLetAPromoCrowdThrough(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "{}")
	run(t, s, "learn", logFile(t, pastWeek()))
	atNight, byDay := thresholdAt(t, s, "default", night), thresholdAt(t, s, "default", afternoon)
	require.True(t, atNight.Learned && byDay.Learned)
	assert.Less(t, atNight.ClientRate, byDay.ClientRate)
	assert.Less(t, 5*atNight.TotalRate, byDay.TotalRate)
	assert.Contains(t, byDay.Why, "learned from")

	node := s.Nginx(rig.Conf{})
	s.SetTime(night)
	flood := count(play(node, traffic.Flood("203.0.113.9", "/item/1", night, 16*time.Second, 40)))
	assert.Positive(t, flood[429])
	rig.Eventually(t, "the flooder is banned", func() bool { return node.Get("203.0.113.9", "/").Status == 403 })
	t.Logf("40 a second at 03:00, against %s: %v", atNight.Why, flood)

	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": afternoon, "end": afternoon.Add(time.Hour), "multiplier": 5})
	s.SetTime(afternoon)
	// Twenty minutes of five times the peak, pressed into ten seconds; each visitor keeps a page's pace.
	crowd := traffic.Site{Seed: 2, Peak: 5 * shop.Peak}.Between(afternoon, afternoon.Add(20*time.Minute))
	for i := range crowd {
		crowd[i].Time = afternoon.Add(crowd[i].Time.Sub(afternoon) % (10 * time.Second))
	}
	assert.Equal(t, statuses{200: len(crowd)}, count(play(node, traffic.Merge(crowd))))
	assert.LessOrEqual(t, rig.Call[api.List[verdict.Verdict]](s, http.MethodGet, "/bans", nil).Total, 1)
}

func schedule(t *testing.T, s *rig.Stack) (all []api.RouteThreshold) {
	for at := today.Add(day); at.Before(today.Add(2 * day)); at = at.Add(3 * time.Hour) {
		all = append(all, thresholdAt(t, s, "default", at), thresholdAt(t, s, "static", at))
	}
	return all
}

func TestEveryFormOfOneLogTeachesTheSame(t *testing.T) {
	t.Parallel()
	requests := shop.Between(today.Add(-2*day), today)
	plain := logText(t, requests)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(plain))
	require.NoError(t, zipper.Close())
	var jsonLines, custom strings.Builder
	var servers [2][]traffic.Request
	for i, r := range requests {
		line, _ := json.Marshal(rig.Object{"time": r.Time.Format(time.RFC3339), "remote_addr": r.Client, "request": "GET " + r.Path + " HTTP/1.1", "status": r.Status})
		fmt.Fprintf(&jsonLines, "%s\n", line)
		fmt.Fprintf(&custom, "%d.000|%s|GET|%s|200\n", r.Time.Unix(), r.Client, r.Path)
		servers[i%2] = append(servers[i%2], r)
	}
	shuffled := strings.SplitAfter(plain, "\n")
	for i := 0; i+1 < len(shuffled); i += 2 {
		shuffled[i], shuffled[i+1] = shuffled[i+1], shuffled[i]
	}

	s, path, half := rig.Start(t, "{}"), file(t, plain), len(requests)/2
	run(t, s, "learn", path)
	want := schedule(t, s)
	require.True(t, want[5].Learned)
	run(t, s, "learn", path)
	assert.Equal(t, want, schedule(t, s), "a second time")

	for name, args := range map[string][]string{
		"gzip":               {file(t, zipped.String())},
		"standard input":     {"-"},
		"JSON lines":         {file(t, jsonLines.String())},
		"a log_format":       {"--format", "$msec|$remote_addr|$request_method|$request_uri|$status", file(t, custom.String())},
		"out of order":       {file(t, strings.Join(shuffled, ""))},
		"rotated":            {logFile(t, requests[half:]), logFile(t, requests[:half])},
		"two servers":        {logFile(t, servers[0]), logFile(t, servers[1])},
		"a gzipped copy too": {path, file(t, zipped.String())},
		"the same file x 2":  {path, path},
	} {
		run(t, s, "forget", "default")
		run(t, s, "forget", "static")
		require.False(t, thresholdAt(t, s, "default", afternoon).Learned)
		out := try(t, s, plain, append([]string{"learn"}, args...)...)
		require.NoError(t, out.err, out.stderr)
		assert.Equal(t, want, schedule(t, s), name)
	}

	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	assert.Equal(t, want, schedule(t, s), "after a restart")
}

func TestLearnSaysWhatItCannotUse(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "{}")
	good := logText(t, shop.Between(today.Add(-2*time.Hour), today))

	out := run(t, s, "learn", file(t, "half a line\n"+good))
	assert.Contains(t, out.stderr, "1 unreadable lines")
	assert.Contains(t, out.stderr, "half a line")

	out = try(t, s, "", "learn", file(t, strings.Repeat("2027/03/10 12:00:00 [error] 7#7: *1 open() failed\n", 500)))
	require.Error(t, out.err)
	assert.Contains(t, out.stderr, "mostly unreadable")

	out = try(t, s, "", "learn", logFile(t, shop.Between(today.Add(-70*day), today.Add(-69*day))))
	require.Error(t, out.err)
	assert.Contains(t, out.stderr, "8 weeks")
}

func TestOneAttackHardlyMovesNextWeeksLimit(t *testing.T) {
	t.Parallel()
	usual := traffic.Site{Seed: 3, Peak: 1}.Between(today.Add(-28*day), today)
	var attack []traffic.Request
	for bot := range 100 {
		attack = append(attack, traffic.Flood(traffic.Address(bot).String(), "/item/1", afternoon.Add(-7*day), 5*time.Minute, 5)...)
	}
	calm, attacked := rig.Start(t, "{}"), rig.Start(t, "{}")
	run(t, calm, "learn", logFile(t, usual))
	run(t, attacked, "learn", logFile(t, usual, attack))
	want, got := thresholdAt(t, calm, "default", afternoon), thresholdAt(t, attacked, "default", afternoon)
	assert.InEpsilon(t, want.ClientRate, got.ClientRate, 0.05)
	assert.InEpsilon(t, want.TotalRate, got.TotalRate, 0.05)
}

func TestAHolidayFromAnICSFileGetsAWeekendsLimits(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "{}")
	run(t, s, "learn", logFile(t, pastWeek()))
	workday := thresholdAt(t, s, "default", afternoon)

	// Yearly, so that the file covers whatever today's real date is.
	ics := "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART;VALUE=DATE:20200311\r\nRRULE:FREQ=YEARLY\r\nSUMMARY:Founders' day\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
	amended := run(t, nil, "holidays", file(t, ics), file(t, "# ours\nholidays: [2027-03-11]\nworkdays: [2027-03-13]\n")).stdout
	assert.Contains(t, amended, "# ours")
	assert.GreaterOrEqual(t, strings.Count(amended, "-03-11"), 2)
	s.Apply(amended)
	s.RunJobs()

	holiday := thresholdAt(t, s, "default", afternoon)
	assert.Less(t, holiday.TotalRate, 0.7*workday.TotalRate)
	assert.Contains(t, holiday.Why, "holiday")
	assert.Greater(t, thresholdAt(t, s, "default", afternoon.Add(2*day)).TotalRate, 1.4*thresholdAt(t, s, "default", afternoon.Add(9*day)).TotalRate, "a Saturday that is worked")
}

func TestADayOfLiveTrafficGivesABaselineThatLeavesOutItsPromo(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `routes: [{name: shop, limit: {rate: 50/s, floor: 1/s}}]`)
	node, sent := s.Nginx(rig.Conf{}), 0
	promoSlot := rig.Epoch.Add(8 * time.Hour)
	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": promoSlot, "end": promoSlot.Add(10 * time.Minute), "multiplier": 5})
	for at := rig.Epoch; at.Before(rig.Epoch.Add(28 * time.Hour)); at = at.Add(2 * time.Hour) {
		s.SetTime(at)
		for client := range 9 {
			node.Statuses(traffic.Address(client).String(), "/", 4)
		}
		sent += 36
		s.AwaitRequests(sent)
	}
	s.SetTime(rig.Epoch.Add(29 * time.Hour))

	next := rig.Epoch.Add(day + 6*time.Hour)
	rig.Eventually(t, "the route has a baseline", func() bool { return thresholdAt(t, s, "shop", next).Learned })
	learned := thresholdAt(t, s, "shop", next)
	assert.Contains(t, learned.Why, "usually send 1.2/m", "36 requests in half an hour")
	assert.Less(t, learned.ClientRate, 5.0)
	assert.False(t, thresholdAt(t, s, "shop", promoSlot.Add(day)).Learned)

	s.SetTime(next)
	got := node.Statuses("203.0.113.9", "/", 49)
	assert.Positive(t, got[429], "the route's own burst is 50")
	assert.GreaterOrEqual(t, got[200], int(learned.ClientBurst))
}

func TestARecurringPromoRampsUpAndDownWithTheDaemonStopped(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "timezone: Asia/Shanghai\nperiods: []\nroutes: [{name: shop, limit: {rate: 1/h, burst: 4}}]")
	run(t, s, "promos", "add", "noon", "--cron", "0 12 * * *", "--duration", "1h", "--lead-in", "20m", "--cool-down", "20m", "--multiplier", "3")
	node := s.Nginx(rig.Conf{})
	s.StopDaemon()
	noon := today.Add(day + 4*time.Hour)
	offsets := []int{-21, -19, -6, 30, 66, 79, 81}
	for i, burst := range []int{4, 6, 10, 12, 10, 6, 4} {
		s.SetTime(noon.Add(time.Duration(offsets[i]) * time.Minute))
		assert.Equal(t, burst, node.Statuses(traffic.Address(i).String(), "/", 14)[200], "%d minutes from noon", offsets[i])
	}
}

func TestAPromoAnnouncedLateIsLeftOutUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	sale := today.Add(-day + 14*time.Hour)
	log := logFile(t, shop.Between(today.Add(-2*day), today), traffic.Site{Seed: 7, Peak: 9 * shop.Peak}.Between(sale, sale.Add(3*time.Hour)))
	promo := rig.Object{"start": sale, "end": sale.Add(3 * time.Hour), "multiplier": 10}
	early, late := rig.Start(t, "{}"), rig.Start(t, "{}")
	early.Do(http.MethodPut, "/promos/sale", promo)
	run(t, early, "learn", log)
	run(t, late, "learn", log)
	want, misled := thresholdAt(t, early, "default", afternoon).TotalRate, thresholdAt(t, late, "default", afternoon).TotalRate
	require.Greater(t, misled, 1.5*want)

	late.Do(http.MethodPut, "/promos/sale", promo)
	assert.InEpsilon(t, want, thresholdAt(t, late, "default", afternoon).TotalRate, 1e-6)
	run(t, late, "promos", "remove", "sale")
	assert.InEpsilon(t, misled, thresholdAt(t, late, "default", afternoon).TotalRate, 1e-6)
}
