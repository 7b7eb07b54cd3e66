package redis_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// edited returns a URL with another host, and with options set, or removed if they are empty.
func edited(t *testing.T, text, host string, options map[string]string) string {
	parsed, err := url.Parse(text)
	require.NoError(t, err)
	query := parsed.Query()
	for name, value := range options {
		if query.Set(name, value); value == "" {
			query.Del(name)
		}
	}
	parsed.Host, parsed.RawQuery = host+":"+parsed.Port(), query.Encode()
	return parsed.String()
}

func (s *site) resolving(names ...string) rig.Conf {
	for _, name := range names {
		s.Names.Set(name, "127.0.0.1")
	}
	return rig.Conf{HTTP: "resolver " + s.Names.Address() + " ipv6=off;"}
}

func TestTLSIsVerifiedByAHostNameOrByServerName(t *testing.T) {
	t.Parallel()
	for host, options := range map[string]map[string]string{"redis.test": nil, "127.0.0.1": {"server_name": "redis.test"}} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			d := redisWithTLS(t).standalone(t)
			d.edgeURL = edited(t, d.edgeURL, host, options)
			if options != nil {
				d.daemonURL = edited(t, d.daemonURL, host, options)
			}
			s := d.daemon()
			s.node = s.Nginx(s.resolving("redis.test"))
			s.works(outlaw)
			assert.Equal(t, options == nil, s.Names.Asked("redis.test") > 0)
			d.assertNothingDenied()
		})
	}
}

func TestTheDaemonRefusesARedisThatItCannotVerify(t *testing.T) {
	t.Parallel()
	d := redisWithTLS(t).standalone(t)
	for want, url := range map[string]string{
		"unknown authority":   edited(t, d.daemonURL, "localhost", map[string]string{"ca_file": newIdentity(t, "localhost").authority}),
		"signed by unknown":   edited(t, d.daemonURL, "localhost", map[string]string{"ca_file": ""}),
		"not other.test":      edited(t, d.daemonURL, "localhost", map[string]string{"server_name": "other.test"}),
		"contain any IP SANs": edited(t, d.daemonURL, "127.0.0.1", nil),
		"WRONGPASS":           strings.Replace(d.daemonURL, "daemon", "wrong", 1),
	} {
		_, err := store.Open(t.Context(), url)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestANodeSendsNothingToARedisThatItCannotVerifyAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		host, says          string
		otherCA, noResolver bool
	}{
		"another authority": {host: "redis.test", otherCA: true, says: "lua_ssl_trusted_certificate must hold the bundle's redis-ca.pem"},
		"another name":      {host: "other.test", says: "TLS for the name other.test: certificate host mismatch"},
		"no resolver":       {host: "redis.test", noResolver: true, says: "add a resolver directive"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := redisWithTLS(t).standalone(t)
			options := map[string]string{}
			if c.otherCA {
				options["ca_file"] = newIdentity(t, "redis.test").authority
			}
			d.edgeURL = edited(t, d.edgeURL, c.host, options)
			s := d.daemon()
			key := s.issue()
			conf := s.resolving(c.host)
			if conf.NoSync = true; c.noResolver {
				conf.HTTP = ""
			}
			s.node = s.Nginx(conf)
			s.node.Log.Expect("Redis does not answer")

			rig.Eventually(t, "the node says: "+c.says, func() bool { return strings.Contains(s.node.Log.String(), c.says) })
			assert.Equal(t, http.StatusOK, s.node.Get(visitor, "/").Status)
			assert.Equal(t, http.StatusServiceUnavailable, s.call(key, standin.Script{}))
			assert.NotContains(t, d.running()[0].ClientList(t.Context()).Val(), "user="+edgeUser)
			assert.Zero(t, s.Redis.Exists(t.Context(), "tw:nodes").Val())
		})
	}
}

func TestABundleHoldsNoSecretOfTheDaemonsAndNoKeyThatOthersCanRead(t *testing.T) {
	t.Parallel()
	k := redisWithTLS(t)
	d := k.standalone(t)
	// The authority shares its file with a key.
	d.edgeURL = edited(t, d.edgeURL, "localhost", map[string]string{"ca_file": k.identity.pair})
	s := d.site()
	folder, err := filepath.EvalSymlinks(s.node.Bundle)
	require.NoError(t, err)
	withKey := 0
	require.NoError(t, filepath.Walk(folder, func(path string, file os.FileInfo, err error) error {
		if err != nil || !file.Mode().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		assert.NotContains(t, string(content), "daemon secret", path)
		if strings.Contains(string(content), "PRIVATE KEY") {
			withKey++
			assert.EqualValues(t, 0o600, file.Mode().Perm(), path)
		}
		return err
	}))
	assert.Equal(t, 1, withKey)
}
