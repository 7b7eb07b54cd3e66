package main

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/usage"
)

func usageCommand() *cobra.Command {
	cmd := clientCommand("usage", "Sum settled LLM usage", func(s session, _ []string) error {
		query := url.Values{}
		for _, name := range []string{"from", "to", "key", "group", "model", "by"} {
			query.Set(name, s.flag(name))
		}
		if s.flag("csv") == "true" {
			content, err := s.daemon.Do(s.Context(), http.MethodGet, "/usage.csv?"+query.Encode(), nil)
			s.printf("%s", content)
			return err
		}
		return show(s, http.MethodGet, "/usage?"+query.Encode(), nil, func(report api.UsageReport) {
			table(s, "WHEN KEY NAME GROUP MODEL REQUESTS INPUT OUTPUT ESTIMATED COST", report.Rows, func(r usage.Row) []any {
				var when any = r.Hour
				if r.Hour.IsZero() {
					when = r.Day
				}
				return []any{
					when, r.Key, r.KeyName, r.Group, r.Model, r.Requests, r.InputTokens, r.OutputTokens,
					r.EstimatedInputTokens + r.EstimatedOutputTokens, r.Cost.String() + " " + r.Currency,
				}
			})
		})
	})
	flags := cmd.Flags()
	flags.String("from", "", "a date in the policy's zone, or an RFC 3339 time (default: the start of this month)")
	flags.String("to", "", "the same; not included (default: now)")
	flags.String("key", "", "only this key, by id")
	flags.String("group", "", "only this group")
	flags.String("model", "", "only this model")
	flags.String("by", "key", "what to keep apart: any of key,group,model,hour,day")
	flags.Bool("csv", false, "print CSV for a spreadsheet")
	return cmd
}
