package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/demo"
	"github.com/tideweir/tideweir/daemon/local"
)

func demoUpstreamCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo-upstream ADDRESS", Short: "Serve the demo site and demo LLM alone, for an Nginx to guard", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			listener, err := local.Listen(args[0], "the demo", "ADDRESS")
			if err != nil {
				return err
			}
			server := &http.Server{Handler: demo.Handler(), ReadHeaderTimeout: time.Minute}
			context.AfterFunc(cmd.Context(), func() { server.Close() })
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
}
