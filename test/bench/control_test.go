package bench_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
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
	return fmt.Sprintf("%s|%d|%d|%d", name, len(delays), delays[len(delays)/2].Milliseconds(), delays[len(delays)-1].Milliseconds())
}

func BenchmarkControl(b *testing.B) {
	const changes, wide = 40, "{posture: {enabled: false}, routes: [{name: all, limit: {rate: 100000/s}}]}"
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
	printTable("Delay until two nodes of two workers act", "Change|Tries|Median ms|Worst ms",
		spread("A ban", bans), spread("A policy", policies), spread("A failing surge, to the first request shed", defences))
}
