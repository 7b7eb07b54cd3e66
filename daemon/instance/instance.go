// Package instance starts and stops one daemon: its data folder, its Redis, its control loop and its API.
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
	"os"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/crawler"
	"github.com/tideweir/tideweir/daemon/local"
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
	Log         *slog.Logger
	Now         func() time.Time
}

// Instance is a running daemon.
type Instance struct {
	Contact Contact
	// AdminTokenFile is empty when the admin token came from the settings.
	AdminTokenFile string

	control *control.Control
	stops   []func()
}

// Start returns once the API answers and the edges have what they need.
func Start(ctx context.Context, s Settings) (*Instance, error) {
	i := &Instance{}
	if err := i.start(ctx, s); err != nil {
		i.Stop()
		return nil, err
	}
	return i, nil
}

// Control returns the running state.
func (i *Instance) Control() *control.Control { return i.control }

// Stop shuts everything down, in the reverse of the order in which it started.
func (i *Instance) Stop() {
	for _, stop := range slices.Backward(i.stops) {
		stop()
	}
	i.stops = nil
}

func (i *Instance) onStop(stop func()) { i.stops = append(i.stops, stop) }

// background runs a task until Stop, which waits for it.
func (i *Instance) background(task func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		task(ctx)
	}()
	i.onStop(func() {
		cancel()
		<-done
	})
}

func (i *Instance) start(ctx context.Context, s Settings) error {
	s.Listen = cmp.Or(s.Listen, DefaultListen) // an empty address would be every interface
	if _, err := netip.ParseAddrPort(s.Resolver); s.Resolver != "" && err != nil {
		return fmt.Errorf("the resolver %q is not an address with a port, such as 127.0.0.1:53", s.Resolver)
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
		if s.AdminToken, err = dir.adminToken(); err != nil {
			return err
		}
	}
	if len(s.AdminToken) < minAdminToken {
		return fmt.Errorf("the admin token must be at least %d characters; leave it unset to have one made", minAdminToken)
	}
	data, edge, err := i.openRedis(ctx, dir, s)
	if err != nil {
		return err
	}

	i.Contact = Contact{URL: urlOf(listener.Addr().(*net.TCPAddr)), Token: access.NewTokenSecret()}
	if err := i.startControl(ctx, dir, data, s); err != nil {
		return err
	}
	i.serve(listener, api.New(i.control, api.Options{Edge: edge, Log: s.Log, Demo: s.Demo}), s.Log)
	i.onStop(func() { _ = os.Remove(dir.path(contactFile)) })
	return dir.writeJSON(contactFile, i.Contact)
}

func urlOf(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return fmt.Sprint("http://127.0.0.1:", address.Port)
	}
	return "http://" + address.String()
}

func (i *Instance) startControl(ctx context.Context, dir dataDir, data *store.Store, s Settings) error {
	epoch, err := dir.read(epochFile)
	if err != nil {
		return err
	}
	i.control, err = control.Open(ctx, control.Options{
		Store: data, Resolver: crawler.NewResolver(s.Resolver), Log: s.Log, Now: s.Now, Epoch: epoch, FirstPolicy: s.FirstPolicy,
		AdminTokens: map[string]string{s.AdminToken: "admin", i.Contact.Token: "local"},
	})
	if errors.Is(err, control.ErrDataLost) {
		return fmt.Errorf("%w; restore Redis, or delete %s to start again with no keys, bans or policy", err, dir.path(epochFile))
	}
	if err != nil {
		return err
	}
	i.onStop(func() { i.control.Close() })
	i.background(i.control.Run)
	return dir.write(epochFile, []byte(i.control.Epoch()+"\n"))
}

func (i *Instance) serve(listener net.Listener, handler http.Handler, log *slog.Logger) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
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
