package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/instance"
)

func daemonsCommand() *cobra.Command {
	return lister("List the daemons that share the Redis", "/daemons", "ID HOST VERSION URL LEADS",
		func(d api.Daemon) []any { return []any{d.ID, d.Host, d.Version, d.URL, d.Leads} })("daemons")
}

func backupCommand() *cobra.Command {
	return clientCommand("backup FILE", "Save all stored data to a file; - is standard output", func(s session, args []string) error {
		content, err := s.daemon.Do(s.Context(), http.MethodPost, "/backups", nil)
		if err != nil {
			return err
		}
		if args[0] == "-" {
			_, err := s.OutOrStdout().Write(content)
			return err
		}
		// Through a new file, so that only its owner can read it, and a failure leaves an earlier backup whole.
		file, err := os.CreateTemp(filepath.Dir(args[0]), ".tideweir-backup-")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		_, err = file.Write(content)
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		if err := os.Rename(file.Name(), args[0]); err != nil {
			return err
		}
		s.notef("Wrote %s. It holds secrets.", args[0])
		return nil
	})
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Put a backup in place of all stored data; run it beside a daemon. - is standard input", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := readSettings(cmd)
			if err != nil {
				return err
			}
			content := io.NopCloser(cmd.InOrStdin())
			if args[0] != "-" {
				if content, err = os.Open(args[0]); err != nil {
					return err
				}
			}
			defer content.Close()
			header, done, err := instance.Restore(cmd.Context(), v.GetString("data_dir"), content)
			if err != nil {
				return err
			}
			if taken := header.Time.Format(time.RFC3339); done {
				fmt.Fprintf(cmd.OutOrStdout(), "Restored the backup of %s.\n", taken)
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "No daemon runs from %s. The backup of %s is restored when one starts.\n", v.GetString("data_dir"), taken)
			}
			return nil
		},
	}
}
