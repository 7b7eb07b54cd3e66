package bench_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

const (
	clients = 10_000
	allowed = "Tideweir, allowed"
	// The content is served by Nginx itself, after the access phase, so that little but the guard is measured.
	guarded   = "location / { include BUNDLE/guard.conf; empty_gif; }"
	unguarded = "location / { empty_gif; }"
	// callHeaders are those of a request that a page makes in a browser.
	callHeaders = "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0\r\nAccept: */*\r\n" +
		"Accept-Language: en-US,en;q=0.5\r\nReferer: http://shop.example/\r\n"
	// oneRequestEach keeps refusing with 429, and never climbs the ladder.
	oneRequestEach = "{auto_ban: {enabled: false}, risk: {enabled: false}, routes: [{name: all, limit: {rate: 1/h, burst: 1}}]}"
	// withoutTideweir leaves out its handlers, and keeps what the rig needs.
	withoutTideweir = "lua_shared_dict tideweir_state 1m;"
	emptyHandlers   = "access_by_lua_block { ngx.exit(ngx.DECLINED) } log_by_lua_block { return }"
)

type floodCase struct {
	name    string
	policy  string
	conf    rig.Conf
	prepare func(*rig.Stack, *rig.Conf)
	client  func(n int) string
	status  int
}

// start returns the case's stack, its node's configuration, and a function that sends it the next requests.
func (c floodCase) start(t testing.TB) (*rig.Stack, rig.Conf, func(node *rig.Node, count int)) {
	s, sent := rig.Start(t, cmp.Or(c.policy, "{}")), 0
	if c.prepare != nil {
		c.prepare(s, &c.conf)
	}
	if c.client == nil {
		c.client = usualClient
	}
	c.conf.Workers = 1
	return s, c.conf, func(node *rig.Node, count int) {
		hammer(t, node, sent, count, c.client, max(c.status, http.StatusOK))
		sent += count
	}
}

func usualClient(n int) string { return traffic.Address(n % clients).String() }

func fewClients(n int) string { return usualClient(n % 100) }

// hammer is send for replies that should all have one status.
func hammer(t testing.TB, node *rig.Node, first, count int, client func(int) string, status int) {
	// A limited client gets its first request through.
	require.LessOrEqual(t, count-send(t, node, first, count, client)[status], 100, "replies other than %d", status)
}

// send asks for many different paths over one connection, several at a time, and counts the replies by status.
func send(t testing.TB, node *rig.Node, first, count int, client func(int) string) map[int]int {
	const depth = 20
	conn, err := net.Dial("tcp", strings.TrimPrefix(node.URL, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(5*time.Minute)))
	in, out, statuses := bufio.NewReader(conn), bufio.NewWriter(conn), map[int]int{}
	for n := first; n < first+count; n += depth {
		for i := n; i < n+depth; i++ {
			fmt.Fprintf(out, "GET /shop/%d/item/%d HTTP/1.1\r\nHost: shop.example\r\n%s%s: %s\r\n\r\n", i%200, i%7919, callHeaders, rig.ClientHeader, client(i))
		}
		require.NoError(t, out.Flush())
		for range depth {
			response, err := http.ReadResponse(in, nil)
			require.NoError(t, err)
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
			statuses[response.StatusCode]++
		}
	}
	return statuses
}

func ban(b *testing.B, s *rig.Stack, count int, target func(n int) netip.Prefix) {
	verdicts := make([]verdict.Verdict, count)
	for n := range verdicts {
		verdicts[n] = verdict.New(verdict.Ban, target(n).Masked(), s.Now(), time.Hour)
	}
	require.NoError(b, s.Daemon.Control().Store.PutVerdicts(context.Background(), verdicts...))
}

func floodCases(b *testing.B) []floodCase {
	var routes strings.Builder
	for n := range 200 {
		fmt.Fprintf(&routes, "  - {name: shop-%d, prefix: /shop/%d/}\n", n, n)
	}
	bare := func(http string) rig.Conf {
		return rig.Conf{Include: withoutTideweir, HTTP: http, Server: unguarded, NoSync: true}
	}
	ours := rig.Conf{Server: guarded}
	return slices.Concat([]floodCase{
		{name: "bare Nginx", conf: bare("")},
		{name: "limit_req", conf: bare("limit_req_zone $binary_remote_addr zone=z:32m rate=30r/s; limit_req zone=z burst=300 nodelay;")},
		{name: "empty Lua handlers", conf: bare(emptyHandlers)},
		{name: "  and an empty header filter", conf: bare(emptyHandlers + "header_filter_by_lua_block { return }")},
		redisPeer(),
	}, limitTrafficPeers(b), []floodCase{
		{name: allowed, conf: ours},
		{name: "  over IPv6", conf: ours, client: func(n int) string { return fmt.Sprintf("2001:db8:%x::1", n%clients) }},
		{name: "  each from a new address", conf: ours, client: func(n int) string { return fmt.Sprintf("2001:db8:%x:%x::1", n>>16, n&0xffff) }},
		{name: "  200 routes, 100,000 bans, 10,000 ranges", conf: ours, policy: "routes:\n" + routes.String(), prepare: func(s *rig.Stack, _ *rig.Conf) {
			ban(b, s, 100_000, func(n int) netip.Prefix {
				return netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64 + byte(n>>16), byte(n >> 8), byte(n)}), 32)
			})
			ban(b, s, 10_000, func(n int) netip.Prefix {
				return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(n >> 8), byte(n), 0}), 24+n%7)
			})
		}},
		{name: "  banned", conf: ours, status: 403, prepare: func(s *rig.Stack, _ *rig.Conf) {
			ban(b, s, clients, func(n int) netip.Prefix { return netip.PrefixFrom(traffic.Address(n), 32) })
		}},
		{name: "  limited", conf: ours, status: 429, client: fewClients, policy: oneRequestEach},
	})
}

func BenchmarkFlood(b *testing.B) {
	const counted, timed = 20_000, 60_000
	cases := floodCases(b)
	counts, times := make([]float64, len(cases)), make([][]float64, len(cases))
	sends := make([]func(*rig.Node, int), len(cases))
	nodes := make([]*rig.Node, len(cases))
	for i, c := range cases {
		s, conf, send := c.start(b)
		counts[i] = instructions(b, s, conf, counted, func(node *rig.Node) { send(node, counted) })
		nodes[i], sends[i] = s.Nginx(conf), send
		send(nodes[i], counted)
	}
	for range rounds {
		for i, node := range nodes {
			times[i] = append(times[i], microseconds(b, node.Workers()[0], timed, func() { sends[i](node, timed) }))
		}
	}

	ratio := func(i int, to string) string {
		if other := slices.IndexFunc(cases, func(c floodCase) bool { return c.name == to }); other >= 0 {
			return fmt.Sprintf("%.2f", (counts[i]-counts[0])/(counts[other]-counts[0]))
		}
		return "-"
	}
	rows := []string{"Set-up|Instructions|Added|× allowed|× limit-traffic|× Redis call|CPU µs|Added µs|Error-log lines"}
	for i, c := range cases {
		logged := strings.Count(nodes[i].Log.String(), "\n")
		assert.Zero(b, logged, "error-log lines of %q", c.name)
		rows = append(rows, fmt.Sprintf("%s|%.0f|%.0f|%s|%s|%s|%.2f|%.2f|%d", c.name, counts[i], counts[i]-counts[0],
			ratio(i, allowed), ratio(i, limitTraffic), ratio(i, redisPeer().name), median(times[i]), median(times[i])-median(times[0]), logged))
	}
	printTable("One request, from 10,000 clients, timers included", rows...)
}

// BenchmarkFloodCommands counts what Redis runs for the nodes, with the daemon stopped, as the requests come faster.
func BenchmarkFloodCommands(b *testing.B) {
	const seconds, bursts = 4, 5
	rows := []string{"Nodes|Requests a second|Redis commands a second"}
	for _, fleet := range []int{1, 2} {
		s, nodes := rig.Start(b, "{}"), make([]*rig.Node, fleet)
		for i := range nodes {
			nodes[i] = s.Nginx(rig.Conf{Server: guarded})
		}
		s.AwaitFleet()
		s.StopDaemon()
		commands := func() float64 {
			count, err := strconv.ParseFloat(s.Redis.InfoMap(b.Context(), "stats").Item("Stats", "total_commands_processed"), 64)
			require.NoError(b, err)
			return count
		}
		var used []float64
		for _, rate := range []int{200, 2000, 20_000} {
			began, before, each := time.Now(), commands(), rate/bursts/fleet
			for burst := range seconds * bursts {
				for i, node := range nodes {
					hammer(b, node, (burst*fleet+i)*each, each, usualClient, http.StatusOK)
				}
				time.Sleep(time.Until(began.Add(time.Duration(burst+1) * time.Second / bursts)))
			}
			took := time.Since(began).Seconds()
			used = append(used, (commands()-before)/took)
			rows = append(rows, fmt.Sprintf("%d|%.0f|%.0f", fleet, float64(rate*seconds)/took, used[len(used)-1]))
		}
		assert.Less(b, slices.Max(used), 1.5*used[0], "commands a second on %d nodes, for a hundred times the requests", fleet)
	}
	printTable("Redis's work for nodes of two workers", rows...)
}
