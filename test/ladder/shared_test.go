package ladder_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
)

// colleagues are browsers at the office that cannot be told apart but by their cookies.
func colleagues(t *testing.T, s *rig.Stack, node *rig.Node, count int) (people []*visitor) {
	t.Helper()
	for i := range count {
		people = append(people, browser(office))
		require.Equal(t, 200, people[i].open(node, fmt.Sprint("/item/", i)))
	}
	rig.Eventually(t, "the address is known to be shared", func() bool {
		standing := why(s, office).Standing
		return len(standing) > 0 && standing[0].People >= count
	})
	s.Settle()
	return people
}

func TestFiftyBrowsersKeepWorkingBesideAFlooder(t *testing.T) {
	t.Parallel()
	for name, flooder := range map[string]func(*rig.Node) *visitor{
		"a tool":                     func(*rig.Node) *visitor { return script(office, curl) },
		"one with their own headers": func(*rig.Node) *visitor { return script(office, firefox) },
		"a browser with a cookie": func(node *rig.Node) *visitor {
			v := browser(office)
			v.open(node, "/")
			return v
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, node := start(t, "routes: [{name: default, limit: {rate: 10/s, burst: 60}}]")
			people, v := colleagues(t, s, node, 50), flooder(node)
			turn := 0
			rig.Eventually(t, "the flooder is stopped", func() bool {
				turn++
				require.Equal(t, 200, people[turn%len(people)].open(node, fmt.Sprint("/item/", turn)))
				v.statuses(node, "/search?q=a", 40)
				riskiest := why(s, office).Standing[0]
				return len(bans(s)) > 0 || (riskiest.Device != "" && riskiest.Score >= 50)
			})
			s.Settle()
			for _, person := range people {
				require.Equal(t, 200, person.get(node, "/search?q=a").Status)
			}
			assert.Zero(t, v.statuses(node, "/search?q=a", 40)[200])
			for _, ban := range bans(s) {
				assert.NotEmpty(t, ban.Device, "the address is never banned")
				assert.NotEqual(t, "one with their own headers", name, "a fingerprint that browsers share is never banned")
			}
		})
	}
}

func TestBrowsersThatArriveWithAFlooderAreNotBannedWithIt(t *testing.T) {
	t.Parallel()
	s, node := start(t, "")
	people, v := []*visitor{browser(office), browser(office), browser(office)}, script(office, curl)
	for _, person := range people {
		require.Equal(t, 200, person.get(node, "/").Status)
	}
	assert.NotEmpty(t, floodUntilBanned(t, s, node, v).Device)
	for _, person := range append(people, browser(office)) {
		assert.Equal(t, 200, person.get(node, "/").Status)
	}
}

func TestADevicesBanIsListedLiftedAndNeverExportedAsItsAddress(t *testing.T) {
	t.Parallel()
	s, node := start(t, "routes: [{name: default, limit: {rate: 5/s, burst: 20}}]")
	people, v := colleagues(t, s, node, 3), script(office, curl)
	ban := floodUntilBanned(t, s, node, v)
	require.NotEmpty(t, ban.Device)
	assert.Contains(t, why(s, office).Status, "its device "+ban.Device+" is banned")
	assert.Empty(t, s.Do(http.MethodGet, "/bans.txt", nil))

	s.StopDaemon()
	s.Advance(4 * time.Minute)
	node.Stop()
	node.Start()
	s.Sync()
	assert.Equal(t, 403, v.get(node, "/").Status, "it outlasts the rungs, and a restart")
	assert.Equal(t, 200, people[0].get(node, "/").Status)

	require.NoError(t, s.StartDaemon())
	s.Do(http.MethodDelete, "/bans/"+ban.ID, nil)
	s.Sync()
	assert.Equal(t, 200, v.get(node, "/site.css").Status)
}

func TestNewCookiesAndAgentsBuyNoAllowance(t *testing.T) {
	t.Parallel()
	s, node := start(t, "auto_ban: {enabled: false}\nroutes: [{name: all, limit: {rate: 1/h, burst: 40}}]")
	var minted []*visitor
	for range 20 {
		minted = append(minted, browser(mallory))
		require.Equal(t, 200, minted[len(minted)-1].get(node, "/").Status)
		require.Contains(t, minted[len(minted)-1].jar, "tideweir_device")
	}
	admitted, sent := 20, 20
	for began := time.Now(); time.Since(began) < 2*time.Second || sent < 600; sent += 2 {
		admitted += minted[sent/2%len(minted)].statuses(node, "/", 1)[200]
		admitted += script(mallory, fmt.Sprint(firefox, sent%300)).statuses(node, "/", 1)[200]
	}
	s.AwaitRequests(sent)
	assert.Equal(t, 40, admitted)
	assert.InDelta(t, 1, why(s, mallory).Standing[0].Allowance, 0)
}

func TestARouteMayNameItsOwnSessionAsTheDevice(t *testing.T) {
	t.Parallel()
	s, node := start(t, "routes: [{name: api, device: {header: X-Session}, limit: {rate: 5/s, burst: 20}}]")
	as := func(session string) int {
		request := script(office, "ShopApp/3.1").request(node, http.MethodGet, "/")
		request.Header.Set("X-Session", session)
		return node.Send(request).Status
	}
	for range 2 {
		for _, session := range []string{"a", "b", "c"} {
			require.Equal(t, 200, as(session))
		}
		s.Advance(time.Minute)
	}
	rig.Eventually(t, "one session is banned", func() bool { return as("d") == 403 })
	assert.NotEmpty(t, bans(s)[0].Device)
	rig.Eventually(t, "the others work", func() bool { return as("a") == 200 })
}

func TestTheDeviceCookieIsNeverOnAReplyThatACacheMayKeep(t *testing.T) {
	t.Parallel()
	s, node := start(t, "proxies: [127.0.0.1]")
	// A careless CDN, which would hand one visitor's cookie to everyone.
	cdn := rig.Start(t, "{}").Nginx(rig.Conf{
		Include: "lua_shared_dict tideweir_state 1m;", NoSync: true, HTTP: "proxy_cache_path FOLDER/cache keys_zone=cdn:1m;",
		Server: `location / { proxy_pass ` + node.URL + `; proxy_set_header X-Forwarded-For $remote_addr; proxy_cache cdn; proxy_cache_valid 200 403 1m;
  proxy_ignore_headers Set-Cookie; add_header X-Cache $upstream_cache_status always; }`,
	})
	for target, cacheable := range map[string]bool{
		"/?cache=max-age=60": true, "/?cache=public,max-age=60": true, "/silent": true, "/?cache=private": false, "/?cache=no-store": false,
	} {
		first, second := browser(office).get(cdn, target), browser(mallory).get(cdn, target)
		assert.Equal(t, cacheable, second.Header.Get("X-Cache") == "HIT", target)
		assert.Equal(t, cacheable, first.Header.Get("Set-Cookie") == "", target)
		assert.Equal(t, cacheable, first.Header.Get("Set-Cookie") == second.Header.Get("Set-Cookie"), target)
	}
	s.Do(http.MethodPost, "/bans", rig.Object{"target": mallory})
	s.Sync()
	assert.Equal(t, 403, browser(mallory).get(cdn, "/new").Status)
	assert.Equal(t, 200, browser(office).get(cdn, "/new").Status, "a refusal is not cached")

	s.Apply("{}")
	v := browser(office)
	reply := v.get(node, "/silent")
	assert.Regexp(t, `^tideweir_device=\w{64}; Path=/; Max-Age=86400; HttpOnly; SameSite=Lax$`, reply.Header.Get("Set-Cookie"))
	assert.Equal(t, "private", reply.Header.Get("Cache-Control"), "with no CDN, a reply that says nothing is made private")
	assert.Empty(t, v.get(node, "/silent").Header.Get("Set-Cookie"), "it has one")
	for _, among := range []string{"a=1; %s", "%s; b=2", "a=1;%s;b=2"} {
		request := browser(office).request(node, http.MethodGet, "/silent")
		request.Header.Set("Cookie", fmt.Sprintf(among, "tideweir_device="+v.jar["tideweir_device"]))
		assert.Empty(t, node.Send(request).Header.Get("Set-Cookie"), among)
	}
	v.jar["tideweir_device"] = strings.Repeat("f", 64)
	assert.NotEmpty(t, v.get(node, "/silent").Header.Get("Set-Cookie"), "a forged one is none")
	assert.Empty(t, script(office, curl).get(node, "/silent").Header.Get("Set-Cookie"))

	s.Apply("risk: {device_cookie: false}")
	assert.Empty(t, browser(office).get(node, "/?cache=private").Header.Get("Set-Cookie"))
}

func TestAProxyThatRealipDoesNotCoverIsReportedAndNeverBanned(t *testing.T) {
	t.Parallel()
	for policy, admitted := range map[string]int{"proxies: [127.0.0.1]": 1000, "proxies: []": 10} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			s, node := start(t, policy+"\nroutes: [{name: all, limit: {rate: 1/h, burst: 10, fixed: true}}]")
			node.Client.CloseIdleConnections()
			got := statuses{}
			for i := range 1000 {
				request := script("", curl).request(node, http.MethodGet, "/")
				request.Header.Set("X-Real-IP", fmt.Sprint("198.51.100.", i%200))
				got[node.Send(request).Status]++
			}
			s.AwaitRequests(1000)
			s.Settle()
			assert.Equal(t, admitted, got[200])
			assert.Empty(t, bans(s))
			alerts := rig.Call[api.List[api.AlertState]](s, http.MethodGet, "/alerts", nil).Items
			assert.True(t, slices.ContainsFunc(alerts, func(a api.AlertState) bool { return a.Kind == "realip_missing" && a.Subject == "127.0.0.1" }), alerts)
		})
	}
}
