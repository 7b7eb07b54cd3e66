package bench_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/replay"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/threshold"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

// BenchmarkFlooder times a ban from the flooder's first request until every worker of two nodes refuses it.
func BenchmarkFlooder(b *testing.B) {
	s := rig.Start(b, "periods: []")
	nodes := []*rig.Node{s.Nginx(rig.Conf{Server: guarded}), s.Nginx(rig.Conf{Server: guarded})}
	rows := []string{"Flooder, default policy|Tries|Median ms|Worst ms"}
	for _, rate := range []int{500, 1000, 5000} {
		var delays []time.Duration
		for try := range 10 {
			address := traffic.Address(rate + try).String()
			delays = append(delays, until(b, nodes, http.StatusForbidden, func() {
				for sent, began := 0, time.Now(); nodes[0].Get(address, "/").Status != http.StatusForbidden; sent++ {
					require.Less(b, time.Since(began), 10*time.Second)
					time.Sleep(time.Until(began.Add(time.Duration(sent) * time.Second / time.Duration(rate))))
				}
			}, func(node *rig.Node) *http.Request { return node.Request(address, http.MethodGet, "/", "") }))
		}
		rows = append(rows, spread(fmt.Sprint(rate, " requests a second"), delays))
	}
	printTable("From the first request to a ban on two nodes of two workers", rows...)
}

// BenchmarkMillion sends a request from each of a million addresses, and watches the real daemon's memory.
func BenchmarkMillion(b *testing.B) {
	const addresses, banned = 1_000_000, 100_000
	nth := func(network, n int) netip.Addr {
		return netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, byte(network), byte(n >> 16), byte(n >> 8), byte(n), 15: 1})
	}
	rows := []string{"A million addresses|Seconds|Daemon's peak MB|Node's errors|Bans still enforced"}
	for name, written := range map[string]string{
		"let in":                   "{risk: {botnets: false}, posture: {enabled: false}}",
		"under the default policy": "{}",
	} {
		s := rig.Start(b, written)
		node := s.Nginx(rig.Conf{Server: guarded, Workers: 1})
		ban(b, s, banned, func(n int) netip.Prefix { return netip.PrefixFrom(nth(255, n), 64) })
		s.Sync()
		s.StopDaemon()
		daemon := exec.Command(rig.Binary(b), "serve")
		daemon.Env = []string{
			"TIDEWEIR_REDIS_URL=" + s.RedisServer.URL(), "TIDEWEIR_DATA_DIR=" + b.TempDir(),
			"TIDEWEIR_LISTEN=" + s.API.URL[len("http://"):], "TIDEWEIR_ADMIN_TOKEN=" + s.API.Token,
		}
		require.NoError(b, daemon.Start())
		b.Cleanup(func() { _, _ = daemon.Process.Kill(), daemon.Wait() })
		rig.Eventually(b, "the daemon answers", func() bool {
			_, err := s.API.Do(b.Context(), http.MethodGet, "/nodes", nil)
			return err == nil
		})
		// It runs on the real clock, under which the bans are yet to begin, and so still hold.
		time.Sleep(15 * time.Second)

		began := time.Now()
		send(b, node, 0, addresses, func(n int) string { return nth(n%200, n).String() })
		s.AwaitRequests(addresses)
		took := time.Since(began)
		time.Sleep(3 * time.Second)
		enforced := send(b, node, 0, banned, func(n int) string { return nth(255, n).String() })[http.StatusForbidden]
		errors := rig.Call[api.List[store.Node]](s, http.MethodGet, "/nodes", nil).Items[0].Errors
		rows = append(rows, fmt.Sprintf("%s|%.0f|%d|%d|%d of %d", name, took.Seconds(), peakMegabytes(daemon.Process.Pid), errors, enforced, banned))
		require.NoError(b, daemon.Process.Signal(os.Interrupt))
	}
	printTable("One request from each, with 100,000 other addresses banned", rows...)
}

// BenchmarkScoring runs the daemon's whole pipeline, from decoded events to rungs, on one core.
func BenchmarkScoring(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p, err := policy.Parse([]byte(traffic.ShopPolicy))
	require.NoError(b, err)
	matcher, traits := policy.NewMatcher(p), replay.Traits{}
	var shop []event.Event
	for _, r := range seededShop(b).History(rig.Epoch, 1) {
		request := replay.Request{Method: r.Method, Path: r.Path, UserAgent: r.Agent, Referer: r.Referer}
		shop = append(shop, event.Event{
			Time: r.Time, Client: client.Of(r.Client), Route: policy.RouteID(matcher.Routes[matcher.Match("", r.Method, r.Path)].Name),
			Status: uint16(r.Status), Count: 1, Traits: traits.Of(&request),
		})
	}
	rows := []string{"Clients, with the shop's requests|Events a second of CPU"}
	for _, clients := range []int{10_000, 100_000, 1_000_000} {
		const total, batchSize = 3_000_000, 1000
		rules := threshold.Rules{}.WithPolicy(p)
		j, now, random := judge.New(&rules, risk.NewAssessor()), rig.Epoch, rand.New(rand.NewPCG(1, 2))
		var batches [][]event.Event
		for sent := 0; sent < total; sent += batchSize {
			now = now.Add(time.Duration(batchSize) * 2 * time.Second / time.Duration(clients)) // each comes every 2 s
			batch := slices.Clone(shop[sent%(len(shop)-batchSize):][:batchSize])
			for i := range batch {
				n := random.IntN(clients)
				batch[i].Time, batch[i].Fingerprint = now, uint32(n%500)
				batch[i].Client = client.Of(netip.AddrFrom4([4]byte{100, 64 + byte(n>>16), byte(n >> 8), byte(n)}))
			}
			batches = append(batches, batch)
		}
		runtime.GC()
		took := microseconds(b, os.Getpid(), total, func() {
			for _, batch := range batches {
				j.Observe(batch)
				j.Tick(batch[0].Time)
				j.Take()
			}
		})
		rows = append(rows, fmt.Sprintf("%d|%.0f", clients, 1e6/took))
	}
	printTable("Scoring events on one core", rows...)
}
