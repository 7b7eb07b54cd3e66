// Package rig sets up end-to-end tests: a real Redis, the daemon on a clock that the test moves, real
// Nginx nodes with the daemon's bundle, and a stand-in upstream, all on free loopback ports.
package rig

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/standin"
)

// Epoch is where every stack's clock starts: a Wednesday evening in UTC, outside the default periods.
var Epoch = time.Date(2027, time.March, 10, 18, 0, 0, 0, time.UTC)

// Stack is one installation.
type Stack struct {
	// API calls the daemon as its admin.
	API remote.Daemon
	// Daemon is nil while the daemon is stopped.
	Daemon    *instance.Instance
	DaemonLog *Log
	// Redis is a client for looking at the server from outside.
	Redis        redis.UniversalClient
	RedisProcess *local.Process
	RedisServer  local.Redis
	Upstream     *standin.Upstream
	Names        *Names
	// UpstreamAddress is the stand-in's host and port.
	UpstreamAddress string

	t        testing.TB
	settings instance.Settings
	offset   atomic.Int64
	nodes    []*Node
}

// Start runs Redis, the daemon and the upstream until the test ends. The test fails if the daemon logs an
// error that it did not Expect. Changes are made before the daemon starts.
func Start(t testing.TB, policy string, changes ...func(*Stack, *instance.Settings)) *Stack {
	t.Helper()
	s := &Stack{t: t, Upstream: standin.New(), Names: startNames(t), DaemonLog: newLog(t, "the daemon", `level=(INFO|WARN)`)}
	s.offset.Store(int64(time.Until(Epoch)))

	upstream := httptest.NewServer(s.Upstream)
	t.Cleanup(func() {
		upstream.CloseClientConnections()
		upstream.Close()
	})
	s.UpstreamAddress = upstream.Listener.Addr().String()

	s.RedisServer = local.Redis{Dir: t.TempDir(), Port: FreePort(t), Password: access.NewSecret("")}
	s.StartRedis()
	s.Redis = redis.NewClient(&redis.Options{Addr: s.RedisServer.Address(), Password: s.RedisServer.Password})
	t.Cleanup(func() {
		s.Redis.Close()
		s.RedisProcess.Stop()
	})

	s.settings = instance.Settings{
		Listen: Address(FreePort(t)), DataDir: t.TempDir(), AdminToken: access.NewTokenSecret(),
		Redis:    instance.RedisSettings{URL: s.RedisServer.URL(), EdgeURL: s.RedisServer.EdgeURL()},
		Resolver: s.Names.address, Version: "test", FirstPolicy: []byte(policy), Now: s.Now, Log: slog.New(slog.NewTextHandler(s.DaemonLog, nil)),
	}
	for _, change := range changes {
		change(s, &s.settings)
	}
	s.API = remote.Daemon{URL: "http://" + s.settings.Listen, Token: s.settings.AdminToken}
	require.NoError(t, s.StartDaemon())
	t.Cleanup(s.StopDaemon)
	return s
}

// StartRedis starts the server again, on its port and with its data, after RedisProcess has ended.
func (s *Stack) StartRedis() {
	s.t.Helper()
	var err error
	s.RedisProcess, err = s.RedisServer.Start(context.Background())
	require.NoError(s.t, err)
}

// StartDaemon starts the daemon again after StopDaemon.
func (s *Stack) StartDaemon() (err error) {
	s.Daemon, err = instance.Start(context.Background(), s.settings)
	return err
}

// StopDaemon leaves Redis and Nginx running.
func (s *Stack) StopDaemon() {
	if s.Daemon != nil {
		s.Daemon.Stop()
		s.Daemon = nil
	}
}

// Now is the daemon's clock. It runs at the real pace from wherever it was last set.
func (s *Stack) Now() time.Time { return time.Now().Add(time.Duration(s.offset.Load())).UTC() }

// Advance is SetTime for a time from now.
func (s *Stack) Advance(by time.Duration) {
	s.t.Helper()
	s.SetTime(s.Now().Add(by))
}

// SetTime moves the fleet's clock, runs the cron jobs if the daemon is up, and waits for the nodes. Schedules,
// bans, quotas and leases follow that clock; flood buckets refill in real time.
func (s *Stack) SetTime(to time.Time) {
	s.t.Helper()
	s.offset.Store(int64(time.Until(to)))
	if s.Daemon != nil {
		s.RunJobs()
	}
	// The daemon's own measurement is skipped when the machine is busy, and absent when it is stopped.
	require.NoError(s.t, s.Redis.HSet(context.Background(), "tw:{ctl}:meta", "clock_offset", time.Duration(s.offset.Load()).Milliseconds()).Err())
	s.Sync()
}

// RunJobs runs every cron job once.
func (s *Stack) RunJobs() {
	s.t.Helper()
	require.NoError(s.t, s.Daemon.Control().RunJobs(context.Background()))
}

// Sync waits until every worker of every running node has the latest snapshot, verdicts and time.
func (s *Stack) Sync() {
	s.t.Helper()
	for _, node := range s.nodes {
		node.sync()
	}
}

// Apply submits a policy and waits for the nodes.
func (s *Stack) Apply(policy string) {
	s.t.Helper()
	_, err := s.API.Do(context.Background(), http.MethodPut, "/policy", YAML(policy))
	require.NoError(s.t, err)
	s.Sync()
}

// YAML is a request body.
func YAML(text string) remote.Raw {
	return remote.Raw{ContentType: "application/yaml", Content: []byte(text)}
}

// Object is a JSON object, for request bodies.
type Object = map[string]any

// Do makes an API call, to a path under /api/v1, that must succeed.
func (s *Stack) Do(method, path string, body any) []byte {
	s.t.Helper()
	content, err := s.API.Do(context.Background(), method, path, body)
	require.NoError(s.t, err, "%s %s", method, path)
	return content
}

// Call is Do with the reply decoded.
func Call[T any](s *Stack, method, path string, body any) T {
	s.t.Helper()
	reply, err := remote.JSON[T](context.Background(), s.API, method, path, body)
	require.NoError(s.t, err, "%s %s", method, path)
	return reply
}

// Refused makes an API call that must fail, and returns the problem.
func (s *Stack) Refused(method, path string, body any) *remote.Problem {
	s.t.Helper()
	_, err := s.API.Do(context.Background(), method, path, body)
	problem, ok := errors.AsType[*remote.Problem](err)
	require.True(s.t, ok, "%s %s gave %v, not a problem", method, path, err)
	return problem
}

// Eventually waits for something that happens in the background.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
