package doctor_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestACleanSetUpPassesEveryCheck(t *testing.T) {
	p := admit(t)
	node := p.Nginx(rig.Conf{})
	output, passed := p.run("--nginx-prefix", node.Dir, "--nginx-conf", "nginx.conf")
	assert.True(t, passed, output)
	assert.Regexp(t, `^(ok .*\n)+$`, output)
	for check := range strings.FieldsSeq("nginx_config lua_module includes streams daemon nodes dicts realip clock persistence eviction") {
		assert.Regexp(t, `(?m)^ok +`+check+` `, output)
	}
}

func TestMistakesInNginxAreNamedWithTheirFix(t *testing.T) {
	p := admit(t)
	node := p.Nginx(rig.Conf{})
	clean, err := os.ReadFile(filepath.Join(node.Dir, "nginx.conf"))
	require.NoError(t, err)
	const http, guard, proxy = `include \S+/http.conf;`, `include \S+/guard.conf;`, `include \S+/llm-proxy.conf;`

	for _, c := range []struct {
		name, old, with string
		want            []string
	}{
		{"no Lua module", `load_module .*`, "", []string{"fault lua_module: .*apt-get install libnginx-mod-http-lua"}},
		{"a module that is not installed", `load_module .*/ngx_http_lua`, "load_module /nowhere/ngx_http_lua", []string{"fault lua_module"}},
		{"a typing error", `keepalive_requests`, "keepalive_request", []string{`fault nginx_config: .*"keepalive_request" in .*:\d+`}},
		{"http.conf in a location", guard, "include BUNDLE/http.conf;", []string{"fault includes: .*wrong place.*in the http block"}},
		{"both guards in a location", guard, "$0 include BUNDLE/llm.conf;", []string{"fault includes: .*instead of guard.conf"}},
		{"a Lua path of one's own", http, `lua_package_path "/own/?.lua;;"; $0`, []string{"fault includes: .*shared.conf, if you have Lua"}},
		{"a start-up handler of one's own", http, `$0 init_by_lua_block { }`, []string{"fault includes: .*shared.conf, if you have Lua"}},
		{"no http.conf", http, "", []string{"fault includes: the http block does not include"}},
		{"shared.conf with no handlers", http, "include BUNDLE/shared.conf;", []string{"fault .* init_by", "fault .* init_worker_by", "fault .* log_by"}},
		{"no guard", `include \S+/(guard|llm).conf;`, "", []string{"fault includes: no server or location is guarded"}},
		{"return", guard, "$0 return 204;", []string{`warning includes: location / \(.*edited.conf:\d+\) answers with`}},
		{"a log handler", guard, `$0 log_by_lua_block { --[[ require("tideweir").log() ]] }`, []string{`fault includes: location / .*\.log\(\)`}},
		{"a log handler that calls ours", guard, `$0 log_by_lua_block { require("tideweir").log() }`, nil},
		{"an access handler", `server \{`, "$0 include BUNDLE/guard.conf;", []string{"warning includes: location = /_rig/node .*replaces the guard"}},
		{
			"llm.conf in a server", `location = /_rig/node .*`, "include BUNDLE/llm.conf;",
			[]string{"warning includes: server .*LLM meter", "fault streams: location / "},
		},
		{"buffering", proxy, "", []string{"fault streams: location /v1/ .*llm-proxy.conf"}},
		{"buffering turned off further out", `(location /v1/.*)` + proxy, "proxy_buffering off; $1", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			edited := regexp.MustCompile(c.old).ReplaceAllString(string(clean), strings.ReplaceAll(c.with, "BUNDLE", node.Bundle))
			require.NotEqual(t, string(clean), edited)
			require.NoError(t, os.WriteFile(filepath.Join(node.Dir, "edited.conf"), []byte(edited), 0o600))
			inner := patient{p.Stack, t, p.env}
			says(t, inner.problems("--nginx-prefix", node.Dir, "--nginx-conf", "edited.conf"), c.want...)
		})
	}
}
