package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/remote"
)

// Secrets have no flag, because anyone on the machine can read a command line.
var settingNames = []string{"listen", "data_dir", "redis_url", "edge_redis_url", "redis_port", "resolver", "admin_token", "url", "token", "site_listen", "upstream"}

func defaultDataDir() string {
	if os.Geteuid() == 0 {
		return "/var/lib/tideweir"
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "tideweir")
}

// readSettings gathers the process settings: a flag wins over the environment, and that over the file.
func readSettings(cmd *cobra.Command) (*viper.Viper, error) {
	v := viper.New()
	v.SetConfigType("yaml")
	file, _ := cmd.Flags().GetString("config")
	for _, usual := range []string{"tideweir.yaml", "/etc/tideweir/tideweir.yaml"} {
		if _, err := os.Stat(usual); file == "" && err == nil {
			file = usual
		}
	}
	if file != "" {
		v.SetConfigFile(file)
		if err := v.ReadInConfig(); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
	}
	for _, name := range v.AllKeys() {
		if !slices.Contains(settingNames, name) {
			return nil, fmt.Errorf("%s: unknown setting %q; the settings are %s", file, name, strings.Join(settingNames, ", "))
		}
		// YAML would turn a token of digits into another number.
		if value, isText := v.Get(name).(string); name != "redis_port" && v.Get(name) != nil && (!isText || value == "") {
			return nil, fmt.Errorf("%s: %s must be text that is not empty; put it in quotes, or leave it out", file, name)
		}
	}
	v.SetEnvPrefix("tideweir")
	v.AutomaticEnv()
	for _, name := range settingNames {
		if flag := cmd.Flags().Lookup(strings.ReplaceAll(name, "_", "-")); flag != nil {
			if err := v.BindPFlag(name, flag); err != nil {
				return nil, err
			}
		}
	}
	if text := v.GetString("redis_port"); text != "" {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("redis_port: %q is not a port number", text)
		}
		v.Set("redis_port", int(port))
	}
	return v, nil
}

func addDaemonFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("listen", instance.DefaultListen, "address of the API")
	cmd.Flags().String("redis-url", "", "Redis to use instead of a private one; with a password, use TIDEWEIR_REDIS_URL")
	cmd.Flags().String("edge-redis-url", "", "how Nginx reaches Redis, if that differs")
	cmd.Flags().String("resolver", "", "name server that verifies crawlers, such as 127.0.0.1:53 (default: the system's)")
	cmd.Flags().Int("redis-port", 0, "port of the private Redis (default: the one it had, at first 7781)")
	return cmd
}

func daemonSettings(cmd *cobra.Command, v *viper.Viper) instance.Settings {
	return instance.Settings{
		Listen: v.GetString("listen"), DataDir: v.GetString("data_dir"), AdminToken: v.GetString("admin_token"),
		RedisURL: v.GetString("redis_url"), EdgeRedisURL: v.GetString("edge_redis_url"), RedisPort: v.GetInt("redis_port"),
		Resolver: v.GetString("resolver"),
		Version:  version, FirstPolicy: []byte("{}\n"), Now: time.Now, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
	}
}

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
		daemon.Token = cmp.Or(daemon.Token, contact.Token)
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
