package bench_test

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

//go:embed peers.lua
var peers string

const limitTraffic = "lua-resty-limit-traffic, req + conn"

// peerConf returns a node that has peers.lua and the given handlers in place of Tideweir's.
func peerConf(handlers string, files map[string]string) rig.Conf {
	files["peers.lua"] = peers
	return rig.Conf{
		Include: withoutTideweir + `lua_package_path "FOLDER/?.lua;;"; lua_shared_dict requests 32m; lua_shared_dict connections 32m;`,
		HTTP:    handlers, Server: unguarded, Files: files, NoSync: true,
	}
}

func redisPeer() floodCase {
	return floodCase{name: "One Redis call per request", prepare: func(s *rig.Stack, conf *rig.Conf) {
		*conf = peerConf(fmt.Sprintf(`init_by_lua_block { require("peers").use_redis(%d, %q) }
			access_by_lua_block { require("peers").ask_redis() }`, s.RedisServer.Port, s.RedisServer.Password), map[string]string{})
	}}
}

// limitTrafficPeers needs a copy of the library, which OpenResty ships and Debian does not.
func limitTrafficPeers(b *testing.B) []floodCase {
	folder, files := os.Getenv("TIDEWEIR_LUALIB"), map[string]string{}
	if folder == "" {
		fmt.Println("lua-resty-limit-traffic is left out: set TIDEWEIR_LUALIB to a folder that holds its resty/limit")
		return nil
	}
	for _, module := range []string{"req", "conn", "traffic"} {
		name := "resty/limit/" + module + ".lua"
		source, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(b, err)
		files[name] = string(source)
	}
	return []floodCase{
		{name: limitTraffic, conf: peerConf(`access_by_lua_block {
				local peers = require("peers")
				peers.limit(peers.limiters(), require("resty.limit.traffic").combine)
			}
			log_by_lua_block { require("peers").leave() }`, files)},
		{name: "  arranged to compile", conf: peerConf(`init_by_lua_block { require("peers").tune() }
			access_by_lua_block { package.loaded.peers.tuned() }
			log_by_lua_block { package.loaded.peers.leave() }`, files)},
	}
}
