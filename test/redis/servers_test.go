package redis_test

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/redisgate"
	"github.com/tideweir/tideweir/daemon/redisurl"
	"github.com/tideweir/tideweir/daemon/store/acl"
	"github.com/tideweir/tideweir/test/rig"
)

// The test, the replicas and the Sentinels log in as the default user. The others' passwords need escaping in a URL and in Lua.
const (
	adminPassword                = "admin-secret"
	daemonUser, daemonPassword   = "tideweir", "daemon secret/#?"
	edgeUser, edgePassword       = "tideweir-edge", `edge "secret"\%@é`
	watcherUser, watcherPassword = "tideweir-watcher", "watcher&secret"
)

// identity is the files of a certificate with its key, and of the authority that signed it.
type identity struct{ pair, authority string }

func newIdentity(t *testing.T, names ...string) *identity {
	file, err := redisgate.NewIdentity(names...)
	require.NoError(t, err)
	parsed, err := redisgate.ReadIdentity(file)
	require.NoError(t, err)
	return &identity{writeFile(t, "pair.pem", string(file)), writeFile(t, "ca.pem", string(parsed.CA))}
}

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(rig.OpenDir(t), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// kind is what the servers of a deployment have in common.
type kind struct {
	program string
	// With an identity, the servers speak TLS alone, go by the name localhost, and ask clients for a certificate.
	identity *identity
}

func plainRedis(*testing.T) kind { return kind{program: "redis-server"} }

func redisWithTLS(t *testing.T) kind {
	return kind{"redis-server", newIdentity(t, "localhost", "redis.test")}
}

func valkey(t *testing.T) kind {
	program, err := exec.LookPath(cmp.Or(os.Getenv("TIDEWEIR_VALKEY"), "valkey-server"))
	if err != nil {
		t.Skip("Valkey is not installed: put valkey-server on PATH, or run scripts/test where there is micromamba")
	}
	return kind{program: program}
}

func (k kind) host() string {
	if k.identity != nil {
		return "localhost"
	}
	return "127.0.0.1"
}

// url takes a topology such as "+cluster", and options such as "name=value".
func (k kind) url(topology, user, password, where string, options ...string) string {
	scheme := "redis"
	if id := k.identity; id != nil {
		scheme, options = "rediss", append(options, "ca_file="+id.authority, "cert_file="+id.pair, "key_file="+id.pair)
	}
	return fmt.Sprintf("%s%s://%s@%s?%s", scheme, topology, url.UserPassword(user, password), where, strings.Join(options, "&"))
}

// server is a process of Redis or Valkey, with an admin's client.
type server struct {
	*redis.Client
	kind
	t       *testing.T
	port    int
	dir     string
	process *exec.Cmd
	killed  bool
}

func (k kind) newServer(t *testing.T) *server {
	s := &server{kind: k, t: t, port: rig.FreePort(t), dir: t.TempDir()}
	s.Client = parse(t, k.url("", "", adminPassword, s.address())).ServerClient(s.address())
	t.Cleanup(func() {
		s.Close()
		s.kill()
	})
	return s
}

func parse(t *testing.T, text string) redisurl.Target {
	target, err := redisurl.Parse(text)
	require.NoError(t, err)
	return target
}

func (s *server) address() string { return fmt.Sprint(s.host(), ":", s.port) }

// holdData starts the server as docs/redis.md sets it up, with more lines of configuration.
func (s *server) holdData(lines ...string) *server {
	s.run(append([]string{
		"appendonly yes", `save ""`, "masterauth " + adminPassword, "repl-diskless-sync-delay 0", "repl-ping-replica-period 1",
		acl.DaemonUser(daemonUser, daemonPassword), acl.EdgeUser(edgeUser, edgePassword),
	}, lines...))
	return s
}

func (s *server) run(lines []string, arguments ...string) {
	listen := fmt.Sprint("port ", s.port)
	if id := s.identity; id != nil {
		listen = fmt.Sprintf("port 0\ntls-port %d\ntls-cert-file %s\ntls-key-file %[2]s\ntls-ca-cert-file %s\ntls-replication yes", s.port, id.pair, id.authority)
	}
	conf, log := filepath.Join(s.dir, "server.conf"), &rig.Log{}
	text := fmt.Sprintf("bind 127.0.0.1\n%s\ndir %s\nrequirepass %s\n%s\n", listen, s.dir, adminPassword, strings.Join(lines, "\n"))
	require.NoError(s.t, os.WriteFile(conf, []byte(text), 0o600))
	s.process, s.killed = exec.Command(s.program, append([]string{conf}, arguments...)...), false
	s.process.Stdout, s.process.Stderr = log, log
	require.NoError(s.t, s.process.Start())
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("the server on %d logged:\n%s", s.port, log)
		}
	})
	rig.Eventually(s.t, "the server has started", func() bool {
		return strings.Contains(log.String(), "Ready to accept") || strings.Contains(log.String(), "+monitor")
	})
}

func (s *server) signal(signal syscall.Signal) {
	require.NoError(s.t, s.process.Process.Signal(signal))
}

func (s *server) kill() {
	if s.process != nil && !s.killed {
		s.killed = true
		s.signal(syscall.SIGKILL)
		_ = s.process.Wait()
	}
}

// must runs a command that has to succeed.
func (s *server) must(command ...any) {
	s.t.Helper()
	require.NoError(s.t, s.Do(s.t.Context(), command...).Err(), command)
}

func (s *server) replication(field string) string {
	return s.InfoMap(s.t.Context(), "replication").Item("Replication", field)
}
