package admin_test

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestUpPrintsLinesThatWorkAndCtrlCLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) *shell{"this user": newShell, "an ordinary user": newOrdinaryShell} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := open(t)
			up := sh.up("")
			rig.Eventually(t, "the welcome is whole", func() bool { return strings.Contains(up.output.String(), " usage\n") })
			_, lines, _ := strings.Cut(up.output.String(), "in another terminal:")
			answers := sh.run(lines)
			assert.Equal(t, 2, strings.Count(answers, "HTTP/1.1 200 OK"), answers)
			for _, part := range []string{"Tideweir demo site", `"client_rate"`, `"total_tokens"`} {
				assert.Contains(t, answers, part)
			}
			sh.run("tideweir bans add 127.0.0.1")
			rig.Eventually(t, "the ban holds", func() bool { return send(t, http.MethodGet, "http://"+sh.site, "").Status == 403 })

			children := descendants(up.pid)
			require.GreaterOrEqual(t, len(children), 3)
			up.interrupt(t)
			assert.False(t, slices.ContainsFunc(children, running))
			assert.NotRegexp(t, `\[(warn|error|crit|alert|emerg)\]|level=(WARN|ERROR)|twt-`, up.output.String())
			assert.Equal(t, ".local\n", sh.run("ls -A"), "no temporary folder is left")
		})
	}
}

func TestKillingUpLeavesNoProcessAndLosesNoData(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	up := sh.up("")
	sh.run("tideweir bans add 127.0.0.1")
	token, children := sh.run("cat "+sh.dataDir()+"/admin-token"), descendants(up.pid)

	require.NoError(t, syscall.Kill(up.pid, syscall.SIGKILL))
	rig.Eventually(t, "the children have ended", func() bool { return !slices.ContainsFunc(children, running) })
	assert.Contains(t, sh.fail("tideweir bans"), "no daemon answers")

	sh.up("")
	assert.Equal(t, 403, send(t, http.MethodGet, "http://"+sh.site, "").Status)
	assert.Equal(t, 200, send(t, http.MethodGet, "http://"+sh.api+"/api/v1/bans", "", "Authorization", "Bearer "+strings.TrimSpace(token)).Status)
}

func TestUpGuardsAnUpstream(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " for ", r.Header.Get("X-Forwarded-For"))
	}))
	defer upstream.Close()
	sh := newShell(t)
	assert.Contains(t, sh.fail("tideweir up --site-listen "+sh.site+" --upstream 'http://127.0.0.1; deny all'"), "--upstream must be a plain URL")

	sh.up("--upstream " + upstream.URL)
	assert.Equal(t, "/v1/a%2Fb?c=d for 127.0.0.1", send(t, http.MethodGet, "http://"+sh.site+"/v1/a%2Fb?c=d", "", "X-Forwarded-For", "192.0.2.1").Body)
}

func TestAPortOrAFolderInUseIsNamedWithTheWayOut(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	address := taken.Addr().(*net.TCPAddr)
	for flag, value := range map[string]any{"--site-listen": address, "--listen": address, "--redis-port": address.Port} {
		assert.Regexp(t, address.String()+".* is already in use.* "+flag, sh.fail(fmt.Sprint("tideweir up --site-listen ", sh.site, " ", flag, " ", value)))
	}
	sh.serve()
	assert.Contains(t, sh.fail("tideweir serve --listen "+sh.site), "another Tideweir is running from")
}

func TestServeStartsItsRedisAgainAndKeepsItPrivate(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	serve := sh.serve()
	sh.run("tideweir bans add 192.0.2.7")
	redis, err := strconv.Atoi(descendants(serve.pid)[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(redis, syscall.SIGKILL))
	rig.Eventually(t, "the ban can be read again", func() bool { return sh.command("tideweir bans | grep 192.0.2.7").Run() == nil })

	assert.Contains(t, sh.run("redis-cli -p $TIDEWEIR_REDIS_PORT ping || true"), "NOAUTH")
	assert.Contains(t, sh.run("cat "+sh.dataDir()+"/redis/redis.conf"), "bind 127.0.0.1\n")
	entries, err := os.ReadDir(sh.dataDir())
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(sh.dataDir(), entry.Name()))
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0), info.Mode()&0o077, entry.Name())
	}
	assert.Regexp(t, `(?s)--listen .*"127.0.0.1:7780".*--site-listen .*"127.0.0.1:8080"`, sh.run("tideweir up --help"))
}

func TestServeUsesTheRedisThatItIsGivenAndNeverPrintsItsPassword(t *testing.T) {
	t.Parallel()
	s, sh := rig.Start(t, oneRequest), newShell(t)
	for url, want := range map[string]string{
		"redis://:hush@" + s.RedisServer.Address():       "WRONGPASS",
		"redis://:hush@" + s.RedisServer.Address() + "x": "not of the form",
	} {
		output := sh.fail("TIDEWEIR_REDIS_URL=" + url + " tideweir serve")
		assert.Contains(t, output, want)
		assert.NotRegexp(t, "hush|"+s.RedisServer.Password, output)
	}
	s.StopDaemon()
	sh.env = append(sh.env, "TIDEWEIR_REDIS_URL="+s.RedisServer.URL())
	assert.Empty(t, descendants(sh.serve().pid))
	assert.Equal(t, oneRequest, sh.run("tideweir policy"))
}
