package bench_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
	"github.com/tideweir/tideweir/test/traffic"
)

// until returns how long it takes, from the start of a change, for every node to answer with a status on
// each of several new connections, which land on any worker.
func until(b *testing.B, nodes []*rig.Node, status int, change func(), request func(*rig.Node) *http.Request) time.Duration {
	time.Sleep(rand.N(100 * time.Millisecond)) // so as not to keep step with the nodes' ticks
	began := time.Now()
	change()
	for _, node := range nodes {
		for running := 0; running < 12; running++ {
			require.Less(b, time.Since(began), 10*time.Second)
			probe := request(node)
			if probe.Close = true; node.Send(probe).Status != status {
				running = -1
				time.Sleep(2 * time.Millisecond)
			}
		}
	}
	return time.Since(began)
}

func spread(name string, delays []time.Duration) string {
	slices.Sort(delays)
	return fmt.Sprintf("%s|%d|%d|%d|%d", name, len(delays), delays[len(delays)/2].Milliseconds(),
		delays[(len(delays)*99+99)/100-1].Milliseconds(), delays[len(delays)-1].Milliseconds())
}

func BenchmarkControl(b *testing.B) {
	const changes, wide = 200, "{posture: {enabled: false}, routes: [{name: all, limit: {rate: 100000/s}}]}"
	s := rig.Start(b, wide)
	nodes := []*rig.Node{s.Nginx(rig.Conf{}), s.Nginx(rig.Conf{})}
	var bans, policies, defences []time.Duration
	for n := range changes {
		address := traffic.Address(n << 8).String()
		from := func(node *rig.Node) *http.Request { return node.Request(address, http.MethodGet, "/", "") }
		target := address + []string{"", "/24"}[n%2]
		bans = append(bans, until(b, nodes, 403, func() { s.Do(http.MethodPost, "/bans", rig.Object{"target": target}) }, from))
		allowing := rig.YAML(strings.Replace(wide, "{", "{allow: ["+address+"], ", 1))
		policies = append(policies, until(b, nodes, 200, func() { s.Do(http.MethodPut, "/policy", allowing) }, from))
	}

	s.Apply("routes: [{name: all, limit: {total: 50/s}}]")
	for n, stranger := 0, 1<<16; n < 5; n++ {
		for site, _ := s.Daemon.Control().Postures(); n > 0 && (site.Level != posture.Normal || len(s.Daemon.Control().Rules().Stances) > 0); site, _ = s.Daemon.Control().Postures() {
			s.Advance(10 * time.Minute)
		}
		began := time.Now()
		for shed := false; !shed; time.Sleep(2 * time.Millisecond) {
			require.Less(b, time.Since(began), 10*time.Second)
			stranger++
			request := nodes[stranger%2].Request(traffic.Address(stranger).String(), http.MethodGet, "/", "")
			request.Header.Set(standin.Script{Status: 503}.Header())
			shed = nodes[stranger%2].Send(request).Status == 429
		}
		defences = append(defences, time.Since(began))
	}
	printTable("Delay until two nodes of two workers act", "Change|Tries|Median ms|p99 ms|Worst ms",
		spread("A ban", bans), spread("A policy", policies), spread("A failing surge, to the first request shed", defences))
}

// stallWatch wakes each millisecond in a worker. /_stall gives the longest gaps since it was last asked, in
// milliseconds of the worker's processor time and of the clock. Only the second counts what other processes took.
const stallWatch = `location = /_stall { access_by_lua_block {
  local gaps = package.loaded.stall_watch or {}
  ngx.print(("%.1f|%.0f"):format((gaps.busy or 0) * 1000, (gaps.real or 0) * 1000))
  gaps.busy, gaps.real = 0, 0
  package.loaded.stall_watch = package.loaded.stall_watch or ngx.timer.at(0, function()
    while not ngx.worker.exiting() do
      ngx.update_time()
      local busy, real = os.clock(), ngx.now()
      ngx.sleep(0.001)
      ngx.update_time()
      gaps.busy, gaps.real = math.max(gaps.busy, os.clock() - busy), math.max(gaps.real, ngx.now() - real)
    end
  end) and gaps
} }`

func policyOf(routes, ranges, rate int) string {
	var text strings.Builder
	text.WriteString("allow:\n")
	for n := range ranges {
		fmt.Fprintf(&text, "  - 2001:db8:%x:%x::/64\n", rate, 2*n)
	}
	text.WriteString("routes:\n")
	for n := range routes {
		fmt.Fprintf(&text, "  - {name: r%d, prefix: /shop/%[1]d/, limit: {rate: %d/s}}\n", n, rate)
	}
	return text.String()
}

// BenchmarkStalls watches a node's only worker, which so both fetches and loads.
func BenchmarkStalls(b *testing.B) {
	const banned = 1_000_000
	s := rig.Start(b, "{}")
	node := s.Nginx(rig.Conf{Workers: 1, Server: stallWatch + guarded})
	rows := []string{"Work|Seconds|Longest stall, processor ms|Clock ms"}
	watch := func(name string, work func()) {
		began := time.Now()
		node.Get("", "/_stall")
		work()
		s.Sync()
		took := time.Since(began)
		time.Sleep(2 * time.Second) // for the copy on disk
		rows = append(rows, fmt.Sprintf("%s|%.1f|%s", name, took.Seconds(), node.Get("", "/_stall").Body))
	}
	watch("Nothing", func() {})
	watch("A snapshot of 1,000 routes", func() { s.Apply(policyOf(1000, 1, 10)) })
	watch("One of 5,000 routes and 10,000 ranges", func() { s.Apply(policyOf(5000, 10_000, 20)) })
	watch("Another in its place", func() { s.Apply(policyOf(5000, 10_000, 30)) })
	s.Apply(policyOf(1000, 1, 10))
	node.Reload() // leaves those snapshots' garbage behind

	nth := func(n int) netip.Addr { return netip.AddrFrom4([4]byte{11, byte(n >> 16), byte(n >> 8), byte(n)}) }
	enforced := func() {
		for n := 0; n < banned; n += 997 {
			require.Equal(b, http.StatusForbidden, node.Get(nth(n).String(), "/").Status)
		}
	}
	watch("With 1,000 routes, a million bans as they are made", func() {
		for first := 0; first < banned; first += 50_000 {
			ban(b, s, 50_000, func(n int) netip.Prefix { return netip.PrefixFrom(nth(first+n), 32) })
			s.Sync()
		}
	})
	enforced()
	s.StopDaemon()
	node.Stop()
	require.NoError(b, os.RemoveAll(node.StateDir()))
	node.Start()
	watch("The same, on a new node", func() {})
	enforced()

	node.Stop()
	began := time.Now()
	node.Start()
	rows = append(rows, fmt.Sprintf("Starting with them on disk, before it listens|%.1f||", time.Since(began).Seconds()))
	watch("Then checking them against Redis", enforced)
	printTable("How long background work keeps a worker from requests", rows...)
}
