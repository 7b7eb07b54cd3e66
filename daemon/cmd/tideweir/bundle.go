package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/remote"
)

func bundleCommand() *cobra.Command {
	cmd := clientCommand("bundle", "Fetch the Lua and include files, ready for Nginx at --out", func(s session, _ []string) error {
		folder, err := filepath.Abs(s.flag("out"))
		if err != nil {
			return err
		}
		if err := fetchBundle(s.Context(), s.daemon, folder); err != nil {
			return err
		}
		if s.flag("json") == "true" {
			return json.NewEncoder(s.OutOrStdout()).Encode(map[string]string{"path": folder})
		}
		s.printf(`Wrote %[1]s. Add these to Nginx and reload it:

  in the http block:       include "%[1]s/http.conf";
  in a server or location: include "%[1]s/guard.conf";
  in an LLM's location:    include "%[1]s/llm.conf";
                           include "%[1]s/llm-proxy.conf";
`, folder)
		return nil
	})
	cmd.Flags().String("out", "", "the folder to write")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func fetchBundle(ctx context.Context, daemon remote.Daemon, folder string) error {
	archive, err := daemon.Do(ctx, http.MethodGet, "/bundle.tar.gz?path="+url.QueryEscape(folder), nil)
	if err != nil {
		return err
	}
	return bundle.Unpack(bytes.NewReader(archive), folder)
}
