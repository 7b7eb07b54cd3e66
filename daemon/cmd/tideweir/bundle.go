package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/remote"
)

const includeAdvice = `Wrote %[1]s. Add these to Nginx, if it lacks them, and reload it:

  in the http block:       include "%[1]s/http.conf";
  in a server or location: include "%[1]s/guard.conf";
  in an LLM's location:    include "%[1]s/llm.conf";
                           include "%[1]s/llm-proxy.conf";
`

func bundleCommand() *cobra.Command {
	cmd := clientCommand("bundle", "Fetch the Lua and include files, ready for Nginx at --out", nil)
	out := cmd.Flags().String("out", "", "the folder to write")
	from := cmd.Flags().String("from", "", "install this bundle.tar.gz instead of asking the daemon")
	back := cmd.Flags().Bool("back", false, "go back to the bundle before the current one; needs no daemon")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.MarkFlagsMutuallyExclusive("from", "back")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		folder, err := filepath.Abs(*out)
		if err != nil {
			return err
		}
		changed, advice := true, "%s has its previous bundle again. Reload Nginx.\n"
		if *back {
			err = bundle.Back(folder)
		} else {
			advice = includeAdvice
			changed, err = installBundle(cmd, *from, folder)
		}
		if err != nil {
			return err
		}
		if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{"path": folder, "changed": changed})
		}
		if !changed {
			advice = "%s has this bundle already.\n"
		}
		fmt.Fprintf(cmd.OutOrStdout(), advice, folder)
		return nil
	}
	return cmd
}

func installBundle(cmd *cobra.Command, from, folder string) (changed bool, err error) {
	if from != "" {
		archive, err := os.Open(from)
		if err != nil {
			return false, err
		}
		defer archive.Close()
		return bundle.Install(archive, folder)
	}
	daemon, err := findDaemon(cmd)
	if err != nil {
		return false, err
	}
	return installFromDaemon(cmd.Context(), daemon, folder)
}

func installFromDaemon(ctx context.Context, daemon remote.Daemon, folder string) (changed bool, err error) {
	archive, err := daemon.Do(ctx, http.MethodGet, "/bundle.tar.gz?path="+url.QueryEscape(folder), nil)
	if err != nil {
		return false, err
	}
	return bundle.Install(bytes.NewReader(archive), folder)
}

func fetchBundle(ctx context.Context, daemon remote.Daemon, folder string) error {
	_, err := installFromDaemon(ctx, daemon, folder)
	return err
}
