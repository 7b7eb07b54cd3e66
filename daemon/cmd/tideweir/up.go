package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/demo"
	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/synthetic"
)

func upCommand() *cobra.Command {
	cmd := addDaemonFlags(&cobra.Command{
		Use: "up", Short: "Run the daemon, a private Redis and an Nginx of its own", Args: cobra.NoArgs, RunE: runUp,
	})
	cmd.Flags().String("upstream", "", "URL of the site or LLM to guard (default: a demo of each)")
	cmd.Flags().String("site-listen", "127.0.0.1:8080", "address of the Nginx")
	cmd.Flags().Bool("demo", false, "fill a throw-away data folder with made-up history and traffic")
	cmd.MarkFlagsMutuallyExclusive("demo", "upstream")
	cmd.MarkFlagsMutuallyExclusive("demo", "redis-url")
	return cmd
}

func runUp(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	v, err := readSettings(cmd)
	if err != nil {
		return err
	}
	address, err := local.CheckFree(v.GetString("site_listen"), "Nginx", "--site-listen")
	if err != nil {
		return err
	}
	settings := daemonSettings(cmd, v)
	site := local.Site{Listen: address.String(), Upstream: v.GetString("upstream")}
	isDemo, upstream := site.Upstream == "", demo.Handler()
	if madeUp, _ := cmd.Flags().GetBool("demo"); madeUp {
		remove, err := makeThrowAway(&settings, address)
		if err != nil {
			return err
		}
		defer remove()
		isDemo, upstream = true, synthetic.Upstream()
	} else if isDemo {
		settings.FirstPolicy = demo.Policy
	}
	if isDemo {
		listener, err := local.Listen("127.0.0.1:0", "the demo", "--upstream")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: upstream, ReadHeaderTimeout: time.Minute}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		site.Upstream = "http://" + listener.Addr().String()
	}

	// Not in the data folder, which Nginx's workers may not enter.
	dir, err := os.MkdirTemp("", "tideweir-nginx-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	site.Bundle = filepath.Join(dir, "tideweir")
	conf, err := site.Conf()
	if err := errors.Join(err, os.Chmod(dir, 0o711)); err != nil {
		return err
	}

	daemon, err := instance.Start(ctx, settings)
	if err != nil {
		return err
	}
	defer daemon.Stop()
	leader := daemon.Control()
	if leader == nil {
		return errors.New("another Tideweir daemon leads on this Redis; use `tideweir serve` to stand by for it")
	}
	var shop *synthetic.Shop
	if settings.Demo {
		if shop, err = synthetic.Open(ctx, leader); err != nil {
			return err
		}
		conf = synthetic.RealIP + conf
	}
	if err := fetchBundle(ctx, daemon.Contact, site.Bundle); err != nil {
		return err
	}
	earlier, err := leader.Store.Nodes(ctx)
	if err != nil {
		return err
	}
	nginx, err := local.Nginx{Dir: dir, Workers: min(runtime.NumCPU(), 4), HTTP: conf, Log: cmd.ErrOrStderr()}.Start(ctx)
	if err != nil {
		return err
	}
	defer nginx.Stop()
	if err := awaitNewNode(ctx, leader.Store, earlier); err != nil {
		return err
	}

	if shop != nil {
		defer trade(ctx, shop, address)()
	}
	users, err := leader.Store.Users(ctx)
	if err != nil {
		return err
	}
	welcome{daemon: daemon, site: site, dataDir: settings.DataDir, isDemo: isDemo, hasUsers: len(users) > 0, hasDemoPlan: leader.Rules().Policy.Plan("demo") != nil, shop: shop}.print(cmd.OutOrStdout())
	select {
	case <-ctx.Done():
		return nil
	case <-nginx.Done():
		return fmt.Errorf("nginx stopped: %w", nginx.Err())
	}
}

// awaitNewNode waits until an Nginx that had not reported before enforces the policy.
func awaitNewNode(ctx context.Context, data *store.Store, earlier []store.Node) error {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		nodes, err := data.Nodes(ctx)
		if err != nil || slices.ContainsFunc(nodes, func(node store.Node) bool {
			return node.Current && !slices.ContainsFunc(earlier, func(old store.Node) bool { return old.ID == node.ID })
		}) {
			return err
		}
	}
	return errors.New("nginx started but did not load the policy; its errors are above")
}
