package main

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/synthetic"
)

// makeThrowAway keeps made-up data out of any real installation that the settings name.
func makeThrowAway(settings *instance.Settings, site *net.TCPAddr) (remove func(), err error) {
	if !site.IP.IsLoopback() {
		return nil, fmt.Errorf("--demo sends traffic to its own Nginx, so --site-listen must be on loopback, not %s", site)
	}
	dir, err := os.MkdirTemp("", "tideweir-demo-")
	settings.DataDir, settings.Redis = dir, instance.RedisSettings{}
	settings.FirstPolicy, settings.Demo = synthetic.Policy, true
	return func() { _ = os.RemoveAll(dir) }, err
}

// trade sends a shop's traffic until stop is called.
func trade(ctx context.Context, shop *synthetic.Shop, site *net.TCPAddr) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		shop.Trade(ctx, site.String())
	}()
	return func() {
		cancel()
		<-done
	}
}
