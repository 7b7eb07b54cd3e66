package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/remote"
)

// findDaemon returns the daemon in the settings, or else the one that runs from the data folder.
func findDaemon(cmd *cobra.Command) (remote.Daemon, error) {
	v, err := readSettings(cmd)
	if err != nil {
		return remote.Daemon{}, err
	}
	daemon := remote.Daemon{URL: strings.TrimSuffix(v.GetString("url"), "/"), Token: v.GetString("token")}
	if daemon.URL != "" && !strings.Contains(daemon.URL, "://") {
		return daemon, fmt.Errorf("the daemon's URL, %s, must start with http:// or https://", daemon.URL)
	}
	contact, readErr := instance.ReadContact(v.GetString("data_dir"))
	daemon.URL = cmp.Or(daemon.URL, contact.URL)
	// This machine's tokens go to this machine's daemon only.
	if daemon.URL == contact.URL {
		daemon.Token, daemon.Certificate = cmp.Or(daemon.Token, contact.Token), contact.Certificate
	}
	if daemon.URL == "" {
		daemon.URL = "http://" + cmp.Or(v.GetString("listen"), instance.DefaultListen)
		daemon.Token = cmp.Or(daemon.Token, v.GetString("admin_token"))
	}
	if daemon.Token == "" {
		return daemon, errors.Join(fmt.Errorf(
			"no token for %s: set TIDEWEIR_TOKEN, or run this beside a daemon whose data folder is %s", daemon.URL, v.GetString("data_dir")), readErr)
	}
	return daemon, nil
}
