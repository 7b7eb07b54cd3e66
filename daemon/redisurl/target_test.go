package redisurl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/redisgate"
	"github.com/tideweir/tideweir/daemon/redisurl"
)

func TestEachFormOfURLIsRead(t *testing.T) {
	type login = redisurl.Login
	for url, want := range map[string]redisurl.Target{
		"redis://host":                   {Topology: redisurl.Standalone, Addresses: []string{"host:6379"}},
		"redis://:p%2F%3F%23@[::1]:7/12": {Topology: redisurl.Standalone, Addresses: []string{"[::1]:7"}, Database: 12, Login: login{Password: "p/?#"}},
		"redis://u:a@b,c:d@host/":        {Topology: redisurl.Standalone, Addresses: []string{"host:6379"}, Login: login{"u", "a@b,c:d"}},
		"unix://u:p@/run/r.sock?db=2":    {Topology: redisurl.Standalone, Socket: "/run/r.sock", Database: 2, Login: login{"u", "p"}},
		"redis+cluster://a,b:7000/0":     {Topology: redisurl.Cluster, Addresses: []string{"a:6379", "b:7000"}},
		"rediss://a?server_name=b":       {Topology: redisurl.Standalone, Addresses: []string{"a:6379"}, TLS: &redisurl.TLS{ServerName: "b"}},
		"redis+sentinel://a,b:1/main/3?sentinel_user=w&sentinel_password=x%26y": {
			Topology: redisurl.Sentinel, Addresses: []string{"a:26379", "b:1"}, Primary: "main", Database: 3, SentinelLogin: login{"w", "x&y"},
		},
	} {
		got, err := redisurl.Parse(url)
		require.NoError(t, err, url)
		assert.Equal(t, want, got, url)
	}
}

func TestABadURLIsExplainedWithoutItsPassword(t *testing.T) {
	identity, err := redisgate.NewIdentity("host")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pair"), identity, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "text"), []byte("hunter2"), 0o600))
	for want, urls := range map[string][]string{
		"must begin with redis://": {"", "redis", "host:6379", ":hunter2@host", "http://host", "redis+ring://host", "redis+://host", "unix+cluster:///s"},
		"not of the form redis://": {
			"redis://", "redis://:hunter2@", "redis://host:0", "redis://host:65536", "redis://host:hunter2", "redis://host/-1", "redis://host/one",
			"redis://host/1/2", "redis://::1", "redis://ho st", "redis+cluster://a,,b", "redis://host?a=%zz",
			"redis://:hunter2/x@host", "redis://:hunter2#x@host", "redis://:hunter2?x@host", "redis://:hunter2%@host", "redis://:hunter2 x@host",
			"redis+sentinel://u:1/hunter2@host", "redis://u:1#@host",
		},
		"not of the form unix://":           {"unix://", "unix://run/redis.sock"},
		"with several hosts":                {"redis://a,b"},
		"must name the primary":             {"redis+sentinel://a,b", "redis+sentinel://a/"},
		"only database 0":                   {"redis+cluster://a/1"},
		"an option that its scheme does no": {"redis://a?ca_file=DIR/pair", "rediss://a?skip_verify=true", "redis://a?sentinel_password=hunter2", "redis://a?db=1"},
		"reading the Redis URL's ca_file":   {"rediss://a?ca_file=DIR/absent"},
		"holds no certificate":              {"rediss://a?ca_file=DIR/text", "rediss://a?ca_file=/dev/null"},
		"a certificate and its key":         {"rediss://a?cert_file=DIR/pair", "rediss://a?key_file=DIR/pair", "rediss://a?cert_file=DIR/pair&key_file=DIR/text"},
	} {
		for _, url := range urls {
			_, err := redisurl.Parse(strings.ReplaceAll(url, "DIR", dir))
			if assert.ErrorContains(t, err, want, url) {
				assert.NotContains(t, err.Error(), "hunter2", url)
			}
		}
	}
}

func TestAServerThatIsKnownByItsAddressMustHaveTheURLsFirstName(t *testing.T) {
	for url, want := range map[string]string{
		"rediss+cluster://192.0.2.1,[::1],b,c": "b", "rediss+cluster://a?server_name=z": "z", "rediss://192.0.2.1": "",
	} {
		target, err := redisurl.Parse(url)
		require.NoError(t, err)
		assert.Equal(t, want, target.NameForAddresses(), url)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"redis://u:p@h:1/2", "redis+sentinel://a,[::1]:2/m/1?sentinel_user=w", "redis+cluster://a,b", "unix://:p@/s?db=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, url string) {
		if strings.HasPrefix(url, "rediss") {
			t.Skip("it would read files")
		}
		if target, err := redisurl.Parse(url); err == nil {
			assert.NotEqual(t, target.Socket == "", len(target.Addresses) == 0, "it has a socket or addresses, and not both")
		}
	})
}
