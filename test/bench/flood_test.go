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
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

const (
	clients = 10_000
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
)

type floodCase struct {
	name   string
	policy string
	conf   rig.Conf
	seed   func(*rig.Stack)
	client func(n int) string
	status int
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
	bare := func(http, server string) rig.Conf {
		return rig.Conf{Include: withoutTideweir, HTTP: http, Server: server, NoSync: true}
	}
	ours := rig.Conf{Server: guarded}
	return []floodCase{
		{name: "bare Nginx", conf: bare("", unguarded)},
		{name: "limit_req", conf: bare("limit_req_zone $binary_remote_addr zone=z:32m rate=30r/s; limit_req zone=z burst=300 nodelay;", unguarded)},
		{name: "empty Lua handlers", conf: bare("access_by_lua_block { ngx.exit(ngx.DECLINED) } log_by_lua_block { return }", unguarded)},
		{name: "Tideweir, allowed", conf: ours},
		{name: "  over IPv6", conf: ours, client: func(n int) string { return fmt.Sprintf("2001:db8:%x::1", n%clients) }},
		{name: "  each from a new address", conf: ours, client: func(n int) string { return fmt.Sprintf("2001:db8:%x:%x::1", n>>16, n&0xffff) }},
		{name: "  200 routes, 100,000 bans, 10,000 ranges", conf: ours, policy: "routes:\n" + routes.String(), seed: func(s *rig.Stack) {
			ban(b, s, 100_000, func(n int) netip.Prefix {
				return netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64 + byte(n>>16), byte(n >> 8), byte(n)}), 32)
			})
			ban(b, s, 10_000, func(n int) netip.Prefix {
				return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(n >> 8), byte(n), 0}), 24+n%7)
			})
		}},
		{name: "  banned", conf: ours, status: 403, seed: func(s *rig.Stack) {
			ban(b, s, clients, func(n int) netip.Prefix { return netip.PrefixFrom(traffic.Address(n), 32) })
		}},
		{name: "  limited", conf: ours, status: 429, client: fewClients, policy: oneRequestEach},
	}
}

func BenchmarkFlood(b *testing.B) {
	const counted, timed = 20_000, 60_000
	cases := floodCases(b)
	counts, times := make([]float64, len(cases)), make([][]float64, len(cases))
	sends := make([]func(*rig.Node, int), len(cases))
	nodes := make([]*rig.Node, len(cases))
	for i, c := range cases {
		if c.client == nil {
			c.client = usualClient
		}
		s, sent := rig.Start(b, cmp.Or(c.policy, "{}")), 0
		if c.seed != nil {
			c.seed(s)
		}
		sends[i] = func(node *rig.Node, count int) {
			hammer(b, node, sent, count, c.client, max(c.status, 200))
			sent += count
		}
		c.conf.Workers = 1
		counts[i] = instructions(b, s, c.conf, counted, func(node *rig.Node) { sends[i](node, counted) })
		nodes[i] = s.Nginx(c.conf)
		sends[i](nodes[i], counted)
	}
	for range rounds {
		for i, node := range nodes {
			times[i] = append(times[i], microseconds(b, node.Workers()[0], timed, func() { sends[i](node, timed) }))
		}
	}

	rows := []string{"Set-up|Instructions|Added|× limit_req|CPU µs|Added µs"}
	for i, c := range cases {
		added := counts[i] - counts[0]
		rows = append(rows, fmt.Sprintf("%s|%.0f|%.0f|%.1f|%.2f|%.2f", c.name, counts[i], added, added/(counts[1]-counts[0]), median(times[i]), median(times[i])-median(times[0])))
	}
	printTable("One request, from 10,000 clients, timers included", rows...)
}
