package main

import (
	"cmp"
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
)

// Secrets have no flag, because anyone on the machine can read a command line.
var settingNames = []string{
	"listen", "tls_cert", "tls_key", "advertise_url", "data_dir", "redis_url", "edge_redis_url", "redis_port", "redis_listen",
	"redis_advertise", "resolver", "admin_token", "url", "token", "site_listen", "upstream",
}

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
	cmd.Flags().String("tls-cert", "", "certificate file, to serve HTTPS")
	cmd.Flags().String("tls-key", "", "the certificate's key file")
	cmd.Flags().String("advertise-url", "", "where other daemons reach this one (default: from --listen)")
	cmd.Flags().String("redis-url", "", "Redis to use instead of a private one; with a password, use TIDEWEIR_REDIS_URL")
	cmd.Flags().String("edge-redis-url", "", "how Nginx reaches Redis, if that differs")
	cmd.Flags().String("resolver", "", "name server that verifies crawlers, such as 127.0.0.1:53 (default: the system's)")
	cmd.Flags().Int("redis-port", 0, "port of the private Redis (default: the one it had, at first 7781)")
	cmd.Flags().String("redis-listen", "", "address at which nodes on other hosts reach the private Redis, over TLS")
	cmd.Flags().String("redis-advertise", "", "that address as the nodes know it (default: --redis-listen)")
	return cmd
}

func redisSettings(v *viper.Viper) instance.RedisSettings {
	return instance.RedisSettings{
		URL: v.GetString("redis_url"), EdgeURL: v.GetString("edge_redis_url"),
		Port: v.GetInt("redis_port"), Listen: v.GetString("redis_listen"), Advertise: v.GetString("redis_advertise"),
	}
}

func daemonSettings(cmd *cobra.Command, v *viper.Viper) instance.Settings {
	return instance.Settings{
		Listen: v.GetString("listen"), DataDir: v.GetString("data_dir"), AdminToken: v.GetString("admin_token"),
		Redis:   redisSettings(v),
		TLSCert: v.GetString("tls_cert"), TLSKey: v.GetString("tls_key"), AdvertiseURL: v.GetString("advertise_url"),
		Resolver: v.GetString("resolver"),
		Version:  version, FirstPolicy: []byte("{}\n"), Now: time.Now, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
	}
}
