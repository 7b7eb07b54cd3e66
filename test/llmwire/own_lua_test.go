package llmwire_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// ownLua is a site with a handler of its own in every phase.
var ownLua = rig.Conf{
	Include: `include BUNDLE/shared.conf;
lua_package_path "BUNDLE/lua/?.lua;BUNDLE/lua/?/init.lua;;";
lua_shared_dict own 1m;
init_by_lua_block {
  require("ffi").cdef("int access(const char *, int); struct pollfd { int fd; short events, revents; }; int poll(struct pollfd *, unsigned long, int);")
  require("tideweir").init()
}
init_worker_by_lua_block { require("tideweir").init_worker() }
log_by_lua_block {
  ngx.shared.own:incr(ngx.ctx.own or "none", 1, 0)
  require("tideweir").log()
}`,
	Server: `include BUNDLE/llm-proxy.conf;
access_by_lua_block {
  ngx.ctx = { own = ngx.var.http_x_own }
  require("tideweir").llm_access()
}
header_filter_by_lua_block {
  ngx.header["X-Own"] = "ran"
  require("tideweir").header_filter()
}
body_filter_by_lua_block {
  local result = require("tideweir").body_filter()
  ngx.arg[1] = ngx.arg[1]:gsub("secret", "******")
  return result
}
location /          { proxy_pass http://upstream; }
location /read/     { rewrite_by_lua_block { ngx.req.read_body() } proxy_pass http://upstream; }
location /watching/ { lua_check_client_abort on; proxy_pass http://upstream; }
location /exec/     { rewrite_by_lua_block { ngx.exec("@llm") } }
location @llm       { proxy_pass http://upstream; }
location /changed/  {
  rewrite_by_lua_block { ngx.req.read_body() ngx.req.set_body_data((ngx.req.get_body_data():gsub("cheap", "dear"))) }
  proxy_pass http://upstream;
}
location = /count { access_by_lua_block { ngx.print(ngx.shared.own:get("counted")) } }`,
}

func TestASitesOwnHandlersRunBesideTheMeter(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, ownLua)

	each(t, g, "roomy", map[string]string{
		"plainly": "", "after it has read the body": "/read", "with lua_check_client_abort": "/watching", "after ngx.exec": "/exec",
	}, meters)
	t.Run("each of them has its effect", func(t *testing.T) {
		c := g.caller(t, "roomy")
		request := c.request(http.MethodPost, chatPath, streamChat, standin.Script{Input: 50, Output: 30, Text: "a secret"})
		request.Header.Set("X-Own", "counted")
		reply := c.send(request)
		assert.Equal(t, "ran", reply.Header.Get("X-Own"))
		assert.Contains(t, reply.Body, "a ******")
		assert.Equal(t, chargedExactly, c.charged(1))
		assert.Equal(t, "1", g.node.Get("", "/count").Body)
	})
	t.Run("the guard judges the body that they have changed", func(t *testing.T) {
		c := g.caller(t, "listed")
		assert.Equal(t, 403, c.post("/changed"+chatPath, plainChat, fiftyAndThirty).Status)
		c.requireNothingSpent()
	})
	t.Run("a stream that outruns its quota is still cut off", func(t *testing.T) {
		c := g.caller(t, "tight")
		text := c.readCut(chatPath, streamChat, standin.Script{Events: 2000, Text: word, Interval: time.Millisecond})
		assert.Contains(t, text, "used up the key's quota")
	})
}

func TestASitesSettingsOfCJSONChangeNoCharge(t *testing.T) {
	t.Parallel()
	conf := ownLua
	conf.Include = strings.Replace(conf.Include, `require("tideweir").init()`, `require("tideweir").init()
  local cjson = require("cjson")
  cjson.encode_number_precision(3)
  if cjson.encode_empty_table_as_object then cjson.encode_empty_table_as_object(false) end`, 1)
	c := start(t, usualRoutes, conf).caller(t, "roomy")
	c.post(chatPath, plainChat, standin.Script{Input: 12345, Output: 6789})
	assert.Equal(t, charge{Input: 12345, Output: 6789}, c.charged(1))
}
