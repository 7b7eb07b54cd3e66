package rig

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/remote"
)

// Settings are those with which StartDaemon starts it.
func (s *Stack) Settings() *instance.Settings { return &s.settings }

// Peer is another daemon on the stack's Redis.
type Peer struct {
	*instance.Instance
	Settings instance.Settings
	Log      *Log
}

// Peer starts a daemon with a data folder, an address and an admin token of its own.
func (s *Stack) Peer(changes ...func(*instance.Settings)) *Peer {
	s.t.Helper()
	p := &Peer{Settings: s.settings, Log: newLog(s.t, "the other daemon", `level=(INFO|WARN)`)}
	p.Settings.Listen, p.Settings.DataDir, p.Settings.AdminToken = Address(FreePort(s.t)), s.t.TempDir(), access.NewTokenSecret()
	p.Settings.AdvertiseURL, p.Settings.Log = "", slog.New(slog.NewTextHandler(p.Log, nil))
	for _, change := range changes {
		change(&p.Settings)
	}
	var err error
	p.Instance, err = instance.Start(context.Background(), p.Settings)
	require.NoError(s.t, err)
	s.t.Cleanup(p.Stop)
	return p
}

// Served is a daemon that is a process of its own, on the real clock.
type Served struct {
	API remote.Daemon
	PID int
	Log *Log
	// Kill ends it at once, and waits for that.
	Kill   func()
	Signal func(os.Signal) error
}

// Serve runs the real command on the stack's Redis, with the stack's admin token.
func (s *Stack) Serve() *Served {
	s.t.Helper()
	listen := Address(FreePort(s.t))
	cmd := exec.Command(Binary(s.t), "serve", "--listen", listen, "--data-dir", s.t.TempDir())
	d := &Served{API: remote.Daemon{URL: "http://" + listen, Token: s.API.Token}, Log: newLog(s.t, "tideweir serve", `level=(INFO|WARN)`)}
	cmd.Env, cmd.Stderr = []string{
		"TIDEWEIR_REDIS_URL=" + s.settings.Redis.URL, "TIDEWEIR_EDGE_REDIS_URL=" + s.settings.Redis.EdgeURL, "TIDEWEIR_ADMIN_TOKEN=" + s.API.Token,
	}, d.Log
	require.NoError(s.t, cmd.Start())
	d.PID, d.Kill = cmd.Process.Pid, sync.OnceFunc(func() { _, _ = cmd.Process.Signal(syscall.SIGKILL), cmd.Wait() })
	d.Signal = cmd.Process.Signal
	s.t.Cleanup(d.Kill)
	Eventually(s.t, "the daemon serves", func() bool { return strings.Contains(d.Log.String(), "msg=serving") })
	return d
}
