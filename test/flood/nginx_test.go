package flood_test

import (
	"context"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
)

// ownHandlers is the set-up of an Nginx that has Lua of its own. Its guard fails for the address 192.0.2.66.
const ownHandlers = `
include BUNDLE/shared.conf;
lua_package_path "BUNDLE/lua/?.lua;BUNDLE/lua/?/init.lua;;";
lua_socket_log_errors off;
init_by_lua_block {
  require("tideweir").init()
  local clients = require("tideweir.client")
  local identify = clients.identify
  clients.identify = function(raw) return identify(raw ~= "\192\0\2\66" and raw or error("a planted fault")) end
}
init_worker_by_lua_block { require("tideweir").init_worker() }
log_by_lua_block { require("tideweir").log() }`

const unlucky = "192.0.2.66"

func TestTheGuardNeitherOpensNorYieldsToOtherAccessRules(t *testing.T) {
	t.Parallel()
	for _, satisfy := range []string{"any", "all"} {
		t.Run(satisfy, func(t *testing.T) {
			t.Parallel()
			s := rig.Start(t, `
allow: [192.0.2.1]
routes: [{name: free, prefix: /password/free, exempt: true}, {name: all, limit: {rate: 1/h, burst: 3}}]`)
			node := s.Nginx(rig.Conf{
				Include: ownHandlers, Files: map[string]string{"users": "ann:{PLAIN}secret\n"},
				Server: `satisfy ` + satisfy + `; include BUNDLE/guard.conf;
location /denied   { deny all; proxy_pass http://upstream; }
location /open     { allow all; error_page 403 429 = @welcome; proxy_pass http://upstream; }
location /password { auth_basic staff; auth_basic_user_file FOLDER/users; proxy_pass http://upstream; }
location /asked    { auth_request /no; proxy_pass http://upstream; }
location = /no     { return 401; }
location @welcome  { return 200; }`,
			})
			node.Log.Expect(`access forbidden by rule|a planted fault`)
			put(s, "bans", mallory, "")
			signedIn := func(client string) rig.Reply {
				request := node.Request(client, http.MethodGet, "/password", "")
				request.SetBasicAuth("ann", "secret")
				return node.Send(request)
			}

			for _, client := range []string{alice, "192.0.2.1", unlucky} {
				for path, want := range map[string]int{"/denied": 403, "/password": 401, "/password/free": 401, "/asked": 401} {
					assert.Equal(t, want, node.Get(client, path).Status, "%s from %s", path, client)
				}
			}
			assert.Equal(t, statuses{200: 3, 429: 2}, inParallel(1, 5, func(int) rig.Reply { return signedIn(bob) }))
			assert.Equal(t, 429, node.Get(bob, "/open").Status)
			for _, reply := range []rig.Reply{signedIn(mallory), node.Get(mallory, "/open")} {
				assert.Equal(t, 403, reply.Status)
				assert.NotEmpty(t, reply.Header.Get("X-Tideweir-Reference"))
			}
		})
	}
}

func TestANodeWithNoPolicyYetOpensNothing(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	node := s.Nginx(rig.Conf{Server: `location / { satisfy any; deny all; include BUNDLE/guard.conf; proxy_pass http://upstream; }`})
	node.Log.Expect(redisAway + `|access forbidden by rule`)
	restartWithoutRedis(s, node)
	assert.Equal(t, 403, node.Get(alice, "/").Status)
}

func TestAFaultInTheGuardLetsRequestsPassAndIsLoggedOnce(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{Include: ownHandlers, Workers: 1})
	node.Log.Expect(`the flood guard failed.*a planted fault`)

	assert.Equal(t, statuses{200: 20}, node.Statuses(unlucky, "/?key=hush", 20))
	rig.Eventually(t, "the node reports its faults", func() bool {
		return rig.Call[api.List[store.Node]](s, http.MethodGet, "/nodes", nil).Items[0].Errors == 20
	})
	assert.Equal(t, 1, strings.Count(node.Log.String(), "a planted fault"))
	assert.NotContains(t, node.Log.String(), "hush")
}

func TestARequestThatIsRedirectedInternallyCountsOnce(t *testing.T) {
	t.Parallel()
	const guard = "include BUNDLE/guard.conf;"
	for name, server := range map[string]string{
		"try_files":                  `location / { GUARD try_files $uri /page.html; }`,
		"try_files to a named place": `location / { GUARD try_files $uri @app; } location @app { GUARD proxy_pass http://upstream; }`,
		"out of the guard":           `location / { GUARD try_files $uri /page.html; } location = /page.html { }`,
		"into the guard":             `location / { try_files $uri /page.html; } location = /page.html { GUARD }`,
		"error_page":                 `location / { GUARD log_not_found off; error_page 404 =200 /page.html; }`,
		"index":                      `location / { GUARD index page.html; }`,
		"rewrite":                    `rewrite ^/folder/$ /page.html; location / { GUARD }`,
		"rewrite last":               `location /folder/ { rewrite ^ /page.html last; } location / { GUARD }`,
		"server level":               `GUARD location / { try_files $uri @app; } location @app { proxy_pass http://upstream; }`,
		"a logged subrequest":        `GUARD log_subrequest on; location / { auth_request /yes; index page.html; } location = /yes { return 204; }`,
		"its own log handler":        `location / { GUARD index page.html; log_by_lua_block { require("tideweir").log() } }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := rig.Start(t, threeOnly)
			node := s.Nginx(rig.Conf{
				Server: "root FOLDER/site;" + strings.ReplaceAll(server, "GUARD", guard),
				Files:  map[string]string{"site/page.html": "page", "site/folder/page.html": "page"},
			})
			path := "/folder/"
			if name == "error_page" {
				path = "/missing"
			}
			assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(alice, path, 5))
			s.AwaitRequests(5)
		})
	}
}

func TestALogHandlerThatLeavesOursOutLosesEventsAndNotLimits(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{Workers: 1, Server: `include BUNDLE/guard.conf;
location /own { log_by_lua_block { } proxy_pass http://upstream; }
location /    { proxy_pass http://upstream; }`})
	assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(alice, "/own", 5))
	node.Get(bob, "/")
	s.AwaitRequests(1)
}

func TestAnNginxWithItsOwnLuaCallsOurs(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{Include: ownHandlers, Server: `location / {
  access_by_lua_block {
    ngx.header["X-Own"] = "ran"
    require("tideweir").access()
  }
  proxy_pass http://upstream;
}`})
	assert.Equal(t, "ran", node.Get(alice, "/").Header.Get("X-Own"))
	assert.Equal(t, statuses{200: 2, 429: 2}, node.Statuses(alice, "/", 4))
	s.AwaitRequests(5)
}

func TestTheIncludesLeaveAnOperatorsDirectivesAlone(t *testing.T) {
	t.Parallel()
	const own = `lua_socket_log_errors on; lua_check_client_abort on; proxy_buffering on; proxy_http_version 1.1;
client_max_body_size 5m; client_body_buffer_size 8k; proxy_read_timeout 9s; default_type text/html; proxy_pass http://upstream;`
	node := rig.Start(t, threeOnly).Nginx(rig.Conf{
		HTTP:   `map_hash_bucket_size 128; map_hash_max_size 4096; variables_hash_max_size 2048; map $uri $own { default 1; }`,
		Server: `location / { include BUNDLE/guard.conf; ` + own + ` } location /v1/ { include BUNDLE/llm.conf; ` + own + ` }`,
	})
	assert.Equal(t, statuses{200: 3, 429: 1}, node.Statuses(alice, "/", 4))
}

func TestAPeerOnAUnixSocketIsLimitedOnlyOnceRealipNamesIt(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{HTTP: "set_real_ip_from unix:;", Server: "listen unix:FOLDER/socket;" + rig.UsualServer})
	node.Client.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", filepath.Join(node.Dir, "socket"))
	}}
	assert.Equal(t, statuses{200: 5}, node.Statuses("", "/", 5))
	assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(alice, "/", 5))
	s.AwaitRequests(10)
}

func TestWhatNginxAnswersOrSendsOnBeforeItsAccessPhaseIsNotGuarded(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{Workers: 1, Server: `
location /returned  { include BUNDLE/guard.conf; return 200; }
location /rewritten { include BUNDLE/guard.conf; rewrite ^ /unguarded last; }
location /kept      { include BUNDLE/guard.conf; rewrite ^ /unguarded break; proxy_pass http://upstream; }
location /unguarded { proxy_pass http://upstream; }`})
	assert.Equal(t, statuses{200: 5}, node.Statuses(alice, "/returned", 5))
	assert.Equal(t, statuses{200: 5}, node.Statuses(alice, "/rewritten", 5))
	assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(alice, "/kept", 5))
	s.AwaitRequests(5)
}

// To a shared dict, a lifetime under a millisecond means for ever.
func TestTheCounterOfAVeryFastLimitExpires(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `routes: [{name: slow, prefix: /slow, limit: {rate: 1/h, burst: 3}}, {name: fast, limit: {rate: 100000/s, burst: 1}}]`)
	node := s.Nginx(rig.Conf{Server: rig.UsualServer + `
location = /counters { content_by_lua_block { ngx.print(#ngx.shared.tideweir_counters:get_keys(0)) } }`})
	counters := func() int {
		count, err := strconv.Atoi(node.Get("", "/counters").Body)
		require.NoError(t, err)
		return count
	}
	const clients = 50
	for range clients {
		require.Equal(t, 200, node.Get(stranger(), "/").Status)
	}
	rig.Eventually(t, "the counters have gone", func() bool { return counters() < clients/2 })
	for range clients {
		node.Get(stranger(), "/slow")
	}
	assert.GreaterOrEqual(t, counters(), clients, "this is where counters are kept")
}

func TestNginxsOwnLimitsCacheAndMirrorWorkBesideTheGuard(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, threeOnly)
	node := s.Nginx(rig.Conf{
		HTTP: `limit_req_zone $binary_remote_addr zone=own:1m rate=1r/m; proxy_cache_path FOLDER/cache keys_zone=pages:1m;`,
		Server: `include BUNDLE/guard.conf;
location /limited  { limit_req zone=own; limit_req_log_level info; proxy_pass http://upstream; }
location /cached   { proxy_cache pages; proxy_cache_valid any 1h; add_header X-Cache $upstream_cache_status; proxy_pass http://upstream; }
location /mirrored { mirror /copy; proxy_pass http://upstream; }
location = /copy   { internal; proxy_pass http://upstream; }`,
	})
	assert.Equal(t, statuses{200: 1, 503: 4}, node.Statuses(stranger(), "/limited", 5))
	assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(stranger(), "/mirrored", 5))
	assert.Equal(t, statuses{200: 3, 429: 2}, node.Statuses(alice, "/cached", 5))
	reply := node.Get(bob, "/cached")
	assert.Equal(t, []any{200, "HIT"}, []any{reply.Status, reply.Header.Get("X-Cache")}, "a refusal is not cached")
	s.AwaitRequests(1 + 5 + 5 + 1)
}
