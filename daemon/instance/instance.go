// Package instance starts and stops one daemon: its data folder, its Redis, its role among the daemons, and its API.
package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/backup"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/crawler"
	"github.com/tideweir/tideweir/daemon/lead"
	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/store"
)

const minAdminToken = 16

// Settings are a daemon's process settings.
type Settings struct {
	Listen  string
	DataDir string
	Redis   RedisSettings
	// TLSCert and TLSKey are the files with which the API serves HTTPS.
	TLSCert, TLSKey string
	// AdvertiseURL is where the other daemons reach this one.
	AdvertiseURL string
	AdminToken   string
	// Resolver is the address of the name server that verifies crawlers; by default the system's.
	Resolver string
	// Demo labels the data as synthetic.
	Demo bool

	Version     string
	FirstPolicy []byte
	// Migrations follow store.Migrations, for tests of a format that is yet to come.
	Migrations []store.Migration
	Log        *slog.Logger
	Now        func() time.Time
}

// Instance is a running daemon.
type Instance struct {
	// Contact is how commands on this machine reach it.
	Contact remote.Daemon
	// AdminTokenFile is empty when the admin token came from the settings.
	AdminTokenFile string

	office *office
	stops  []func()
}

// Start returns once the API answers and, if this daemon leads, the edges have what they need.
func Start(ctx context.Context, s Settings) (*Instance, error) {
	i := &Instance{}
	if err := i.start(ctx, s); err != nil {
		i.Stop()
		return nil, err
	}
	return i, nil
}

// Control returns the running state, or nil unless this daemon leads.
func (i *Instance) Control() *control.Control { return i.office.role.Load().control }

// Stop shuts everything down, in the reverse of the order in which it started.
func (i *Instance) Stop() {
	for _, stop := range slices.Backward(i.stops) {
		stop()
	}
	i.stops = nil
}

func (i *Instance) onStop(stop func()) { i.stops = append(i.stops, stop) }

// background runs a task until Stop.
func (i *Instance) background(task func(context.Context)) { i.onStop(runInBackground(task)) }

// runInBackground returns a function that cancels the task and waits for it.
func runInBackground(task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		task(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

func (s *Settings) check() error {
	if _, err := netip.ParseAddrPort(s.Resolver); s.Resolver != "" && err != nil {
		return fmt.Errorf("the resolver %q is not an address with a port, such as 127.0.0.1:53", s.Resolver)
	}
	if u, err := url.Parse(s.AdvertiseURL); s.AdvertiseURL != "" && (err != nil || u.Host == "" || u.User != nil || (u.Scheme != "http" && u.Scheme != "https")) {
		return errors.New("advertise_url is not of the form https://host:port")
	}
	if s.AdminToken != "" && len(s.AdminToken) < minAdminToken {
		return fmt.Errorf("the admin token must be at least %d characters; leave it unset to have one made", minAdminToken)
	}
	return nil
}

func (i *Instance) start(ctx context.Context, s Settings) error {
	s.Listen = cmp.Or(s.Listen, DefaultListen) // an empty address would be every interface
	cert := &certificate{file: s.TLSCert, keyFile: s.TLSKey}
	if err := cmp.Or(s.check(), cert.load()); err != nil {
		return err
	}
	listener, err := local.Listen(s.Listen, "the API", "--listen or TIDEWEIR_LISTEN")
	if err != nil {
		return err
	}
	i.onStop(func() { listener.Close() })
	dir, unlock, err := openDataDir(s.DataDir)
	if err != nil {
		return err
	}
	i.onStop(unlock)
	if s.AdminToken == "" {
		i.AdminTokenFile = dir.path(adminTokenFile)
		if s.AdminToken, err = dir.readOrMake(adminTokenFile, access.NewTokenSecret); err != nil {
			return err
		}
	}
	host, _ := os.Hostname()
	i.Contact = remote.Daemon{URL: urlOf(cert.scheme(), listener, "127.0.0.1"), Token: access.NewTokenSecret(), Certificate: cert.leaf()}
	self := store.Daemon{
		Process: access.NewID("process"), Host: host, Version: s.Version, URL: cmp.Or(s.AdvertiseURL, urlOf(cert.scheme(), listener, host)),
		Tokens: map[string]string{access.Hash(s.AdminToken): "admin", access.Hash(i.Contact.Token): "local"},
	}
	if i.office, err = i.newOffice(ctx, dir, self, s); err != nil {
		return err
	}
	i.onStop(i.office.resign)
	if err := i.office.campaign(ctx, lead.Bid{First: true, Restore: dir.pendingRestore()}); err != nil {
		return err
	}
	i.background(i.office.run)
	i.serve(listener, cert, s.Log)
	return i.announce(ctx, dir, cert)
}

// urlOf uses anyHost for a listener on every interface.
func urlOf(scheme string, listener net.Listener, anyHost string) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return scheme + "://" + net.JoinHostPort(anyHost, strconv.Itoa(address.Port))
	}
	return scheme + "://" + address.String()
}

func (i *Instance) newOffice(ctx context.Context, dir dataDir, self store.Daemon, s Settings) (*office, error) {
	data, edge, err := i.openRedis(ctx, dir, s)
	if err != nil {
		return nil, err
	}
	if self.ID, err = dir.readOrMake(idFile, func() string { return access.NewID("daemon") }); err != nil {
		return nil, err
	}
	o := &office{
		candidate: lead.Candidate{Store: data, Self: self, Migrations: slices.Concat(store.Migrations, s.Migrations), Log: s.Log, Now: s.Now},
		control:   control.Options{Resolver: crawler.NewResolver(s.Resolver), Log: s.Log, Now: s.Now, FirstPolicy: s.FirstPolicy, AdminTokens: self.Tokens},
		api:       api.Options{Edge: edge, Log: s.Log, Demo: s.Demo}, dir: dir, standby: newStandby(data),
	}
	o.role.Store(&role{trouble: errChanging})
	i.onStop(o.standby.transport.CloseIdleConnections)
	if o.candidate.Installation, err = dir.read(installationFile); err != nil {
		return nil, err
	}
	o.candidate.Vault, err = backup.Open(dir.path(backupsFolder))
	return o, err
}

func (i *Instance) serve(listener net.Listener, cert *certificate, log *slog.Logger) {
	server := &http.Server{
		Handler: i.office, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		// Failed handshakes are logged here, and anyone can cause them.
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	serve := server.Serve
	if cert.file != "" {
		server.TLSConfig, serve = cert.config(), func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the API stopped", "error", err)
		}
	}()
	i.onStop(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	})
}
