package redis_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/redisgate"
	"github.com/tideweir/tideweir/test/rig"
)

// gated starts a daemon on its private Redis, with redis_listen set.
func gated(t *testing.T) (s *site, address, daemonURL, edgeURL string) {
	address = rig.Address(rig.FreePort(t))
	settings, dir := instance.RedisSettings{Port: rig.FreePort(t), Listen: address}, ""
	s = &site{t: t, Stack: rig.Start(t, policy, func(_ *rig.Stack, all *instance.Settings) { all.Redis, dir = settings, all.DataDir })}
	daemonURL, edgeURL = settings.URLs(dir)
	lookAt(t, s.Stack, daemonURL)
	s.node = s.Nginx(rig.Conf{})
	return s, address, daemonURL, edgeURL
}

func TestANodeWorksThroughRedisListenAndKeepsItsBundleOverARestart(t *testing.T) {
	t.Parallel()
	s, address, daemonURL, edgeURL := gated(t)
	settings, err := os.ReadFile(filepath.Join(s.node.Bundle, "lua/tideweir/settings.lua"))
	require.NoError(t, err)
	assert.Contains(t, string(settings), "port = "+strings.TrimPrefix(address, "127.0.0.1:"))
	assert.NotContains(t, string(settings), parse(t, daemonURL).Login.Password)
	s.works("192.0.2.1")
	assert.Empty(t, problems(t, daemonURL, edgeURL))

	s.expectOutage()
	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	s.works("192.0.2.2")
}

func command(words ...string) string {
	text := "*" + strconv.Itoa(len(words)) + "\r\n"
	for _, word := range words {
		text += "$" + strconv.Itoa(len(word)) + "\r\n" + word + "\r\n"
	}
	return text
}

func TestRedisListenAdmitsTheNodesUserAlone(t *testing.T) {
	t.Parallel()
	s, address, daemonURL, edgeURL := gated(t)
	daemon, edge := parse(t, daemonURL).Login, parse(t, edgeURL).Login
	authority, err := os.ReadFile(filepath.Join(s.node.Bundle, "redis-ca.pem"))
	require.NoError(t, err)
	config := &tls.Config{ServerName: redisgate.ServerName, RootCAs: x509.NewCertPool()}
	require.True(t, config.RootCAs.AppendCertsFromPEM(authority))
	// answers returns all that the gate says before it hangs up.
	answers := func(commands string) string {
		conn, err := tls.Dial("tcp", address, config)
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetDeadline(time.Now().Add(rigPatience)))
		_, err = io.WriteString(conn, commands+command("ping")+command("quit"))
		require.NoError(t, err)
		text, err := io.ReadAll(conn)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
		return string(text)
	}

	login := command("auth", edge.User, edge.Password)
	assert.Equal(t, "+OK\r\n+PONG\r\n+OK\r\n", answers(login))
	assert.Contains(t, answers(login+command("hget", "tw:{ctl}:users", "ops")), "-NOPERM")
	for _, first := range []string{"", command("auth", daemon.Password), command("auth", "default", daemon.Password), command("auth", edge.User, "wrong")} {
		assert.Regexp(t, `^-WRONGPASS[^\n]*\n$`, answers(first))
	}
	for _, next := range []string{
		command("AUTH", daemon.Password), command("hello", "2", "auth", "default", daemon.Password), command("reset"),
		"auth " + daemon.Password + "\r\n", "*0\r\n", "*1\r\n$-1\r\n",
	} {
		assert.NotContains(t, answers(login+next), "PONG")
	}
}

func TestRedisListenIsRefusedWhereNodesCouldNotUseIt(t *testing.T) {
	t.Parallel()
	listen := rig.Address(rig.FreePort(t))
	for want, settings := range map[string]instance.RedisSettings{
		"cannot be set with redis_url":            {Listen: listen, URL: "redis://" + listen},
		"redis_advertise needs redis_listen":      {Advertise: listen},
		`nodes cannot connect to "0.0.0.0:7782"`:  {Listen: listen, Advertise: "0.0.0.0:7782", Port: rig.FreePort(t)},
		`nodes cannot connect to "without-ports"`: {Listen: listen, Advertise: "without-ports", Port: rig.FreePort(t)},
	} {
		assert.ErrorContains(t, tryDaemon(t, settings), want)
	}
}
