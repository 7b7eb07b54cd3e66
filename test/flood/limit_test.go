package flood_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
)

func TestAClientGetsItsBurstAndNoMore(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, `routes: [{name: login, prefix: /login, limit: {rate: 1/h, burst: 5}}]`).Nginx(rig.Conf{})

	assert.Equal(t, statuses{200: 5, 429: 15}, node.Statuses(alice, "/login", 20))
	assert.Equal(t, 200, node.Get(bob, "/login").Status, "another client")
	assert.Equal(t, 200, node.Get(alice, "/other").Status, "another route")
	for _, spelling := range []string{"/LOGIN", "//login", "/x/../login", "/%6cogin", "/login?a=1", "/login/a.png"} {
		assert.Equal(t, 429, node.Get(alice, spelling).Status, spelling)
	}
}

func TestRoutesTellHostsAndMethodsApart(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, `routes: [{name: shop, hosts: [shop.example], methods: [POST], limit: {rate: 1/h}}]`).Nginx(rig.Conf{})
	send := func(method, host string) int {
		request := node.Request(alice, method, "/", "")
		request.Host = host
		return node.Send(request).Status
	}
	assert.Equal(t, []int{200, 429, 200, 200},
		[]int{send("POST", "shop.example"), send("POST", "SHOP.example.:8080"), send("GET", "shop.example"), send("POST", "www.example")})
}

func TestTheBucketAndItsTotalsAreExactAcrossWorkersWithNoRedisCallPerRequest(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{auto_ban: {enabled: false}, routes: [{name: all, limit: {rate: 1/h, burst: 500}}]}`)
	node := s.Nginx(rig.Conf{Workers: 4, Server: `add_header X-Worker $pid always;` + rig.UsualServer})
	commands := func() int {
		count, err := strconv.Atoi(s.Redis.InfoMap(context.Background(), "stats").Item("Stats", "total_commands_processed"))
		require.NoError(t, err)
		return count
	}
	began, before, workers := time.Now(), commands(), make([]string, 48)

	assert.Equal(t, statuses{200: 1500, 429: 8100}, inParallel(len(workers), 200, func(sender int) rig.Reply {
		reply := node.Get([]string{alice, bob, mallory}[sender%3], "/")
		workers[sender] = reply.Header.Get("X-Worker")
		return reply
	}))
	used, took := commands()-before, time.Since(began)
	t.Logf("9,600 requests in %s took %d Redis commands, the daemon's included", took, used)
	assert.Less(t, float64(used), 200+250*took.Seconds(), "Redis's work follows time, not traffic")
	assert.NotEqual(t, strings.Repeat(workers[0], len(workers)), strings.Join(workers, ""), "one worker took everything")
	s.AwaitRequests(9600)
	assert.EqualValues(t, 1500, s.Metric("tideweir_requests_total", `route="all"`, `action="allow"`))
	assert.EqualValues(t, 8100, s.Metric("tideweir_requests_total", `route="all"`, `action="throttle"`))
}

func TestFiveHundredASecondPassALimitOfThreeThousand(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, `routes: [{name: all, limit: {rate: 3000/s}}]`).Nginx(rig.Conf{})
	var sent atomic.Int64
	began := time.Now()
	assert.Equal(t, statuses{200: 5000}, inParallel(10, 500, func(int) rig.Reply {
		time.Sleep(time.Until(began.Add(time.Duration(sent.Add(1)) * 2 * time.Millisecond)))
		return node.Get(alice, "/")
	}))
}

func TestAClientThatWaitsAsItIsToldGetsThrough(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, `routes: [{name: all, limit: {rate: 40/m, burst: 1}}]`).Nginx(rig.Conf{})
	var refused rig.Reply
	rig.Eventually(t, "a request is refused", func() bool {
		refused = node.Get(alice, "/")
		return refused.Status == http.StatusTooManyRequests
	})
	assert.Equal(t, "no-store", refused.Header.Get("Cache-Control"))
	assert.Contains(t, refused.Body, "Reference: "+refused.Header.Get("X-Tideweir-Reference")+"\n")
	require.Contains(t, []int{1, 2}, retryAfter(t, refused))
	time.Sleep(time.Duration(retryAfter(t, refused))*time.Second + 20*time.Millisecond)
	assert.Equal(t, 200, node.Get(alice, "/").Status)
}

func TestShadowModeRecordsWhatItWouldRefuse(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `
mode: shadow
routes:
  - {name: login, prefix: /login, mode: enforce, limit: {rate: 1/h}}
  - {name: all, limit: {rate: 1/h, burst: 3}}`)
	node := s.Nginx(rig.Conf{})

	assert.Equal(t, statuses{200: 10}, node.Statuses(alice, "/", 10))
	assert.Equal(t, statuses{200: 1, 429: 1}, node.Statuses(bob, "/login", 2))
	s.AwaitRequests(12)
	assert.EqualValues(t, 7, s.Metric("tideweir_requests_total", `action="throttle"`, `shadow="true"`))
	recorded := why(s, alice).Decisions
	require.Len(t, recorded, 1)
	assert.Equal(t, []any{"throttle", true, int64(7)}, []any{recorded[0].Action, recorded[0].Shadow, recorded[0].Requests})

	put(s, "bans", alice, "")
	assert.Equal(t, 403, node.Get(alice, "/").Status, "a manual ban")
}

func TestExemptRoutesProxiesAndTheAllowListHaveNoLimit(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, `
allow: [192.0.2.0/25, "2001:db8:a::/48"]
proxies: [192.0.2.200]
routes: [{name: pay, prefix: /pay, exempt: true}, {name: all, limit: {rate: 1/h}}]`).Nginx(rig.Conf{})

	for client, path := range map[string]string{alice: "/pay", "192.0.2.127": "/", "2001:db8:a:b::1": "/", "192.0.2.200": "/"} {
		assert.Equal(t, statuses{200: 5}, node.Statuses(client, path, 5), client)
	}
	assert.Equal(t, statuses{200: 1, 429: 4}, node.Statuses("192.0.2.128", "/", 5))
}

func TestAPageWithAHundredAndFourAssetsLoadsAtNightUnderTheDefaultPolicy(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	node := s.Nginx(rig.Conf{})
	s.Advance(9 * time.Hour)
	for _, asset := range []string{"/img/%d.png", "/thumbnail?id=%d"} {
		assert.Equal(t, statuses{200: 105}, inParallel(105, 1, func(i int) rig.Reply { return node.Get(alice, fmt.Sprintf(asset, i)) }))
	}
}

func TestHTTP2AndRequestsWithBodiesAreLimitedAlike(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{})
	body := strings.Repeat("x", 20000)
	assert.Equal(t, statuses{200: 3, 429: 7}, inParallel(1, 10, func(int) rig.Reply { return node.Send(node.Request(bob, "POST", "/", body)) }))
	assert.Equal(t, 429, node.Send(node.Request(bob, "HEAD", "/", "")).Status)

	var http2 http.Protocols
	http2.SetUnencryptedHTTP2(true)
	node.URL, node.Client.Transport = node.HTTP2URL, &http.Transport{Protocols: &http2}
	assert.Equal(t, statuses{200: 3, 429: 17}, inParallel(10, 2, func(int) rig.Reply {
		request := node.Request(alice, "POST", "/", "")
		request.Body, request.ContentLength = io.NopCloser(strings.NewReader(body)), -1
		return node.Send(request)
	}))
	s.AwaitRequests(31)
}

func TestAChangeReachesEveryNodeWithNoReloadAndKeepsTheCounters(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	nodes := []*rig.Node{s.Nginx(rig.Conf{}), s.Nginx(rig.Conf{})}
	workers := append(nodes[0].Workers(), nodes[1].Workers()...)
	clients := []string{alice, bob}
	for i, node := range nodes {
		require.Equal(t, statuses{200: 2}, node.Statuses(clients[i], "/", 2))
	}

	began := time.Now()
	s.Apply(`routes: [{name: new, prefix: /new, limit: {rate: 1/h}}, {name: all, limit: {rate: 1/h, burst: 3}}]`)
	t.Logf("both nodes confirmed the policy after %s", time.Since(began))
	for i, node := range nodes {
		assert.Equal(t, statuses{200: 1, 429: 9}, inParallel(10, 1, func(int) rig.Reply { return node.Get(clients[i], "/new") }))
		assert.Equal(t, statuses{200: 1, 429: 2}, node.Statuses(clients[i], "/", 3))
	}
	assert.Equal(t, workers, append(nodes[0].Workers(), nodes[1].Workers()...))
	listed := rig.Call[api.List[store.Node]](s, http.MethodGet, "/nodes", nil).Items
	require.Len(t, listed, 2)
	assert.Equal(t, []int{2, 2}, []int{listed[0].Policy, listed[1].Policy})
}
