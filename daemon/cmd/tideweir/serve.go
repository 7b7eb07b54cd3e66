package main

import (
	"context"
	"log/slog"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/instance"
)

func serveCommand() *cobra.Command {
	return addDaemonFlags(&cobra.Command{
		Use: "serve", Short: "Run the daemon, with a private Redis unless one is given", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			v, err := readSettings(cmd)
			if err != nil {
				return err
			}
			settings := daemonSettings(cmd, v)
			daemon, err := instance.Start(cmd.Context(), settings)
			if err != nil {
				return err
			}
			defer daemon.Stop()
			log := settings.Log
			if daemon.AdminTokenFile != "" {
				log = log.With(slog.String("admin_token_file", daemon.AdminTokenFile))
			}
			log.Info("serving", "url", daemon.Contact.URL)
			if leader := daemon.Control(); leader != nil {
				if users, err := leader.Store.Users(cmd.Context()); err == nil && len(users) == 0 {
					settings.Log.Info("the console has no user yet; log in with the admin token, or run: tideweir users add NAME --role admin")
				}
			}
			<-cmd.Context().Done()
			return nil
		},
	})
}

// The daemon reports an outage once; go-redis would add a line for every attempt to connect.
func init() { redis.SetLogger(silence{}) }

type silence struct{}

func (silence) Printf(context.Context, string, ...any) {}
