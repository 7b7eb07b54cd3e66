package bundle

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/tideweir/tideweir/daemon/redisurl"
)

const (
	authoritiesFile = "redis-ca.pem"
	tlsIncludeFile  = "redis-tls.conf"
)

// Settings tell an edge how to reach this installation.
type Settings struct {
	Version string
	redis   redisurl.Target
	// authorities are those by which an edge verifies Redis.
	authorities []byte
}

// NewSettings checks that edges can use a Redis.
func NewSettings(version string, edgeRedis redisurl.Target) (s Settings, err error) {
	s = Settings{Version: version, redis: edgeRedis}
	if edgeRedis.TLS == nil {
		return s, nil
	}
	if edgeRedis.NameForAddresses() == "" {
		return s, errors.New("Nginx checks a certificate by name, never by IP address; " + //nolint:staticcheck // a proper name
			"put a host name in the nodes' Redis URL, or add ?server_name= with a DNS name from Redis's certificate")
	}
	s.authorities, err = edgeRedis.TLS.Authorities()
	return s, err
}

// files returns the bundle's files that depend on the settings and hold no secret.
func (s Settings) files(folder string) map[string][]byte {
	if s.redis.TLS == nil {
		return map[string][]byte{tlsIncludeFile: []byte("# Redis is reached without TLS, so there is nothing to set.\n")}
	}
	return map[string][]byte{authoritiesFile: s.authorities, tlsIncludeFile: fmt.Appendf(nil, `# How Redis is verified. Nginx takes one lua_ssl_trusted_certificate: if your http block has its own,
# include shared.conf instead of http.conf and this file, and append %[2]s to your certificates.

lua_ssl_trusted_certificate "%[1]s/%[2]s";
lua_ssl_verify_depth 4;
lua_ssl_protocols TLSv1.2 TLSv1.3;
`, folder, authoritiesFile)}
}

func (s Settings) lua(folder string) []byte {
	r := s.redis
	var servers []string
	for _, address := range r.Addresses {
		host, port, _ := net.SplitHostPort(address)
		servers = append(servers, fmt.Sprintf("{ host = %s, port = %s }", luaString(host), port))
	}
	if r.Socket != "" {
		servers = []string{fmt.Sprintf("{ host = %s }", luaString("unix:"+r.Socket))}
	}
	tls := "nil"
	if r.TLS != nil {
		tls = fmt.Sprintf("{ name = %s, for_every_host = %t, certificate = %s, key = %s }",
			luaString(r.NameForAddresses()), r.TLS.ServerName != "", luaString(string(r.TLS.Certificate)), luaString(string(r.TLS.Key)))
	}
	return fmt.Appendf(nil, `-- Written by the Tideweir daemon. It holds a password: only the user who starts Nginx should read it.
return {
  version = %s,
  folder = %s,
  off_switch = %s,
  redis = {
    topology = %s, primary = %s, database = %d,
    servers = { %s },
    login = %s,
    sentinel_login = %s,
    tls = %s,
  },
}
`, luaString(s.Version), luaString(folder), luaString(folder+"/off"), luaString(string(r.Topology)), luaString(r.Primary), r.Database,
		strings.Join(servers, ", "), luaLogin(r.Login), luaLogin(r.SentinelLogin), tls)
}

// luaLogin returns the arguments of AUTH.
func luaLogin(login redisurl.Login) string {
	switch {
	case login.User != "":
		return fmt.Sprintf("{ %s, %s }", luaString(login.User), luaString(login.Password))
	case login.Password != "":
		return fmt.Sprintf("{ %s }", luaString(login.Password))
	}
	return "nil"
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
