package main

import (
	"fmt"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/accesslog"
)

const progressLines = 1 << 16

func addFormatFlag(cmd *cobra.Command) {
	cmd.Flags().String("format", "", "combined, common, json, or an Nginx log_format string (default: detected)")
}

// readLogs hands the entries of logs to use, showing progress, and then says what could not be read.
func readLogs(cmd *cobra.Command, names []string, reorder bool, use func(iter.Seq2[int, *accesslog.Entry]) error) error {
	files, err := accesslog.Open(names, cmd.Flags().Lookup("format").Value.String(), cmd.InOrStdin())
	if err != nil {
		return err
	}
	defer files.Close()
	notes, shown, read := cmd.ErrOrStderr(), time.Now(), 0
	err = use(func(yield func(int, *accesslog.Entry) bool) {
		for file, entry := range files.Entries(reorder) {
			if read++; read%progressLines == 0 && time.Since(shown) > 2*time.Second {
				shown = time.Now()
				fmt.Fprintf(notes, "%d requests read, up to %s\n", read, text(entry.Time))
			}
			if cmd.Context().Err() != nil || !yield(file, entry) {
				return
			}
		}
	})
	for _, failure := range []error{cmd.Context().Err(), files.Err(), err} {
		if failure != nil {
			return failure
		}
	}
	for _, file := range files {
		if file.CopyOf != "" {
			fmt.Fprintf(notes, "%s: left out as a copy of %s\n", file.Name, file.CopyOf)
			continue
		}
		stats := file.Stats()
		fmt.Fprintf(notes, "%s: %d requests, %d unreadable lines\n", file.Name, stats.Entries, stats.Unreadable)
		if stats.BadRequests > 0 {
			fmt.Fprintf(notes, "  %d lines are left out: their request has no valid path, so it reached no route\n", stats.BadRequests)
		}
		for _, problem := range stats.Problems {
			fmt.Fprintf(notes, "  %s\n", text(problem))
		}
	}
	return nil
}
