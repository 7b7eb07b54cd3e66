package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/redisgate"
	"github.com/tideweir/tideweir/daemon/redisurl"
)

const gateIdentityFile = "redis-tls.pem"

// openGate admits edges on other hosts to the private Redis, and returns the way in for them.
func (i *Instance) openGate(dir dataDir, s RedisSettings, private redisurl.Target) (redisurl.Target, error) {
	listener, err := local.Listen(s.Listen, "nodes on other hosts", "--redis-listen")
	if err != nil {
		return private, err
	}
	i.onStop(func() { listener.Close() })
	address := cmp.Or(s.Advertise, s.Listen)
	host, port, _ := net.SplitHostPort(address)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" || net.ParseIP(host).IsUnspecified() {
		return private, fmt.Errorf("nodes cannot connect to %q; set redis_advertise to the host and port at which they reach redis_listen", address)
	}
	identity, err := dir.gateIdentity()
	if err != nil {
		return private, err
	}
	gate := redisgate.Gate{Redis: private.Addresses[0], Login: private.Login, Identity: identity}
	i.background(func(ctx context.Context) { gate.Serve(ctx, listener) })

	public := private
	public.Addresses, public.TLS = []string{address}, &redisurl.TLS{CA: identity.CA, ServerName: redisgate.ServerName}
	return public, nil
}

func (d dataDir) gateIdentity() (redisgate.Identity, error) {
	kept, err := d.read(gateIdentityFile)
	file := []byte(kept)
	if err == nil && kept == "" {
		if file, err = redisgate.NewIdentity(redisgate.ServerName); err == nil {
			err = d.write(gateIdentityFile, file)
		}
	}
	if err != nil {
		return redisgate.Identity{}, err
	}
	identity, err := redisgate.ReadIdentity(file)
	if err != nil {
		return identity, fmt.Errorf("reading %s: %w; delete it, and give every node a new bundle", d.path(gateIdentityFile), err)
	}
	return identity, nil
}

func (s RedisSettings) checkGate() error {
	switch {
	case s.Listen != "" && (s.URL != "" || s.EdgeURL != ""):
		return errors.New("redis_listen opens the private Redis to nodes, so it cannot be set with redis_url or edge_redis_url")
	case s.Listen == "" && s.Advertise != "":
		return errors.New("redis_advertise needs redis_listen")
	}
	return nil
}
