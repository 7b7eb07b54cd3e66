package bench_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A count hook fires in the interpreter alone, so it shows how much of a request is left uncompiled.
const interpreted = `
location = /count { content_by_lua_block {
  local counts = package.loaded
  ngx.print(counts.interpreted or 0)
  counts.interpreted = 0
  debug.sethook(function() counts.interpreted = counts.interpreted + 1 end, "", 1)
} }`

func TestTheRequestHandlersCompile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]floodCase{
		"the default policy": {},
		"routes and lists": {
			policy: "{allow: [192.0.2.0/24], routes: [{name: a, prefix: /shop/1, methods: [POST]}, {name: b, prefix: /shop/, hosts: [shop.example]}]}",
		},
		"refusals": {policy: oneRequestEach, status: 429, client: fewClients},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const requests = 20_000
			c.conf.Server = guarded + interpreted
			s, conf, send := c.start(t)
			node := s.Nginx(conf)
			send(node, 2*requests)
			node.Get("", "/count")
			send(node, requests)
			bytecodes, err := strconv.Atoi(node.Get("", "/count").Body)
			require.NoError(t, err)
			t.Logf("%d bytecodes a request are interpreted", bytecodes/requests)
			assert.Positive(t, bytecodes)
			assert.Less(t, bytecodes/requests, 60, "with the compiler off it is about 800")
		})
	}
}
