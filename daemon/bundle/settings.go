package bundle

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Settings tell an edge how to reach this installation.
type Settings struct {
	Version string
	redis   *redis.Options
}

// NewSettings checks that edges can use a Redis address.
func NewSettings(version string, edgeRedis *redis.Options) (Settings, error) {
	if edgeRedis.TLSConfig != nil {
		return Settings{}, errors.New("edges cannot reach Redis over TLS; set edge_redis_url to a redis:// or unix:// address")
	}
	return Settings{version, edgeRedis}, nil
}

func (s Settings) lua(folder string) []byte {
	host, port := "unix:"+s.redis.Addr, 0
	if s.redis.Network != "unix" {
		name, digits, _ := net.SplitHostPort(s.redis.Addr)
		port, _ = strconv.Atoi(digits)
		switch host = name; {
		case name == "localhost": // Nginx's resolver does not read /etc/hosts.
			host = "127.0.0.1"
		case strings.Contains(name, ":"):
			host = "[" + name + "]"
		}
	}
	return fmt.Appendf(nil, `-- Written by the Tideweir daemon. It holds a password: only the user who starts Nginx should read it.
return {
  version = %s,
  off_switch = %s,
  redis = { host = %s, port = %d, username = %s, password = %s, database = %d },
}
`, luaString(s.Version), luaString(folder+"/off"), luaString(host), port, luaString(s.redis.Username), luaString(s.redis.Password), s.redis.DB)
}

// luaString quotes any bytes in the one escape that Lua 5.1 has for them.
func luaString(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03d`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}
