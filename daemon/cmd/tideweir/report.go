package main

import (
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"
)

func reportCommand() *cobra.Command {
	cmd := clientCommand("report", "Write the report of a week as one HTML page", func(s session, _ []string) error {
		path := "/report?to=" + url.QueryEscape(s.flag("to"))
		if week := s.flag("week"); week != "" {
			path = "/reports/" + url.PathEscape(week)
		}
		page, err := s.daemon.Do(s.Context(), http.MethodGet, path, nil)
		if err != nil || s.flag("out") == "" {
			s.printf("%s", page)
			return err
		}
		return os.WriteFile(s.flag("out"), page, 0o644)
	})
	cmd.Flags().String("to", "", "the last of the seven days (default: today)")
	cmd.Flags().String("week", "", "the Monday of a weekly report that the daemon has kept")
	cmd.Flags().String("out", "", "the file to write (default: standard output)")
	cmd.MarkFlagsMutuallyExclusive("to", "week")
	cobra.CheckErr(cmd.Flags().MarkHidden("json"))
	cmd.AddCommand(lister("List the weekly reports that are kept", "/reports", "WEEK", func(week string) []any { return []any{week} })("list"))
	return cmd
}
