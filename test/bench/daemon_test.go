package bench_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/test/rig"
)

func timed(name string, work func()) string {
	began := time.Now()
	work()
	return fmt.Sprintf("%s|%d", name, time.Since(began).Milliseconds())
}

// eightWeeks makes up a route's half-hours, with a daily tide and noise.
func eightWeeks(route string, now time.Time) (slots []baseline.Observation) {
	for start := now.Truncate(time.Hour).Add(-baseline.Span + time.Hour); start.Before(now.Add(-time.Hour)); start = start.Add(30 * time.Minute) {
		load := (2 + math.Sin(float64(start.Unix())*2*math.Pi/86400)) * (1 + rand.Float64()/5)
		slots = append(slots, baseline.Observation{Summary: baseline.Summary{Route: route, Start: start, TotalRate: 100 * load, ClientRate: 5 * load}})
	}
	return slots
}

// BenchmarkDaemon times the jobs of a large installation.
func BenchmarkDaemon(b *testing.B) {
	var routes, keys strings.Builder
	var history []baseline.Observation
	for n := range 1000 {
		fmt.Fprintf(&routes, "  - {name: r%d, prefix: /r%d/}\n", n, n)
		history = append(history, eightWeeks(fmt.Sprint("r", n), rig.Epoch)...)
	}
	tailored := make([]key.Draft, rig.ManyKeys)
	for n := range rig.ManyKeys {
		fmt.Fprintf(&keys, "key-%d,free\n", n)
		tailored[n].Key = key.Key{Name: fmt.Sprint("special-", n), Plan: "free"}
		require.NoError(b, json.Unmarshal(fmt.Appendf(nil, `{"tokens": {"day": %d}}`, 5000+n), &tailored[n].Overrides))
	}
	large := "plans: [{name: free, tokens: {day: 1000, month: 100000}}]\nroutes:\n" + routes.String()
	s := rig.Start(b, large)
	c := s.Daemon.Control()
	require.NoError(b, c.Learn(b.Context(), history))
	for n := range 20 {
		start := rig.Epoch.Add(time.Duration(n) * time.Hour)
		s.Do(http.MethodPut, fmt.Sprint("/promos/p", n), rig.Object{"start": start, "end": start.Add(90 * time.Minute), "multiplier": 2 + n%3})
	}
	job := func(name string) func() { return func() { require.NoError(b, c.RunJobs(b.Context(), name)) } }
	apply := func(month string) func() {
		return func() { s.Do(http.MethodPut, "/policy", rig.YAML(strings.Replace(large, "100000}", month+"}", 1))) }
	}
	rows := []string{
		"Work|ms", timed("The threshold job", job("thresholds")),
		timed("Learn every baseline again", func() { require.NoError(b, c.Learn(b.Context(), nil)) }),
		timed("Import 100,000 keys", func() { s.Do(http.MethodPost, "/key-imports", rig.YAML("name,plan\n"+keys.String())) }),
		timed("The quota job", job("quotas")), timed("Apply a policy that changes their plan", apply("200000")),
	}
	_, err := c.IssueKeys(b.Context(), "admin", tailored...)
	require.NoError(b, err)
	printTable("The daemon, with 1,000 routes, 8 weeks of baselines and 20 promos", append(rows,
		timed("The quota job, with 100,000 more that have limits of their own", job("quotas")),
		timed("Apply a policy that changes all those", apply("300000")))...)
}

// BenchmarkIdle watches the real daemon, with one node, through a turn of the minute's jobs.
func BenchmarkIdle(b *testing.B) {
	const span = 70 * time.Second
	s := rig.Start(b, "{}")
	s.SetTime(time.Now())
	s.Nginx(rig.Conf{})
	s.StopDaemon()
	daemon := s.Serve()
	busy := microseconds(b, daemon.PID, int(span.Microseconds()), func() { time.Sleep(span) })
	printTable("The daemon when idle", "Resident MB|Peak MB|Share of a core",
		fmt.Sprintf("%d|%d|%.1f%%", megabytes(daemon.PID, "VmRSS"), peakMegabytes(daemon.PID), 100*busy))
}

// BenchmarkBackup backs up a crowded installation, and empties its Redis.
func BenchmarkBackup(b *testing.B) {
	s := rig.Crowded(b)
	s.DaemonLog.Expect(`pausing|reading a feed failed|a job failed`)
	var content []byte
	rows := []string{"Work|ms", timed("Back up", func() { content = s.Do(http.MethodPost, "/backups", nil) })}
	require.NoError(b, s.Redis.FlushAllAsync(b.Context()).Err())
	rows = append(rows, timed("From an emptied Redis to an API that has it all", func() {
		for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
			require.Less(b, time.Since(began), 5*time.Minute)
			if reply, _ := s.API.Do(b.Context(), http.MethodGet, "/overview", nil); strings.Contains(string(reply), fmt.Sprintf(`"bans":%d`, rig.ManyBans)) {
				return
			}
		}
	}))
	printTable(fmt.Sprintf("100,000 keys that have spent and 1 million bans: a file of %d MB, and a Redis of %d", len(content)>>20, megabytes(s.RedisProcess.PID(), "VmRSS")), rows...)
}

// BenchmarkTakeover kills the leader when there are more events than a standby will read again.
func BenchmarkTakeover(b *testing.B) {
	const requests = 400_000
	s := rig.Start(b, "{risk: {botnets: false}, posture: {enabled: false}}")
	s.SetTime(time.Now())
	node := s.Nginx(rig.Conf{Server: guarded, Workers: 1})
	s.StopDaemon()
	leader := s.Serve()
	s.API = leader.API
	send(b, node, 0, requests, usualClient)
	s.AwaitRequests(requests)
	rows := []string{"The leader is|Tries|Median ms|Worst ms"}
	for name, signal := range map[string]os.Signal{"Killed": os.Kill, "Stopped": os.Interrupt} {
		var delays []time.Duration
		for range 5 {
			standby := s.Serve()
			time.Sleep(time.Second + rand.N(time.Second))
			began := time.Now()
			require.NoError(b, leader.Signal(signal))
			s.API, leader = standby.API, standby
			rig.Eventually(b, "the standby leads and answers", func() bool {
				_, err := s.API.Do(b.Context(), http.MethodGet, "/clients?limit=1", nil)
				return err == nil && s.Metric("tideweir_leader") == 1
			})
			delays = append(delays, time.Since(began))
			require.Contains(b, string(s.Do(http.MethodGet, "/clients?order=rate&limit=1", nil)), fmt.Sprintf(`"total":%d`, clients))
		}
		rows = append(rows, spread(name, delays))
	}
	printTable("Until a standby leads, with the profiles of 10,000 clients rebuilt", rows...)
}
