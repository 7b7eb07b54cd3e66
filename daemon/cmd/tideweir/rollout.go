package main

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/stats"
)

func refusalsCommand() *cobra.Command {
	cmd := clientCommand("refusals", "List who was refused, or with --shadow who would have been", func(s session, _ []string) error {
		query := url.Values{}
		for _, name := range []string{"shadow", "route", "since", "limit"} {
			query.Set(name, s.flag(name))
		}
		return show(s, http.MethodGet, "/refusals?"+query.Encode(), nil, func(list api.List[stats.RefusalCount]) {
			table(s, "CLIENT ROUTE ACTION REQUESTS", list.Items, func(r stats.RefusalCount) []any { return []any{r.Client, r.Route, r.Action, r.Requests} })
		})
	})
	cmd.Flags().Bool("shadow", false, "list what shadow mode let through")
	cmd.Flags().String("route", "", "only this route")
	cmd.Flags().String("since", "", "RFC 3339 time (default: a day ago)")
	cmd.Flags().Int("limit", 100, "entries to show, at most 1000")
	return cmd
}

func (s session) describeTrial(result api.TrialResult) {
	s.printf("Started %s by %s, against policy version %d. In brackets: for each 1,000 requests.\n\n", text(result.Started), text(result.By), result.Base)
	table(s, "ARM CLIENTS REQUESTS REFUSED SHADOW FALSE_POSITIVES MISSED CONVERSIONS", result.Arms, func(arm api.ArmResult) []any {
		row := []any{arm.Arm, fmt.Sprintf("%.4g%%", 100*arm.Share), arm.Requests}
		for _, count := range []int64{arm.Refused, arm.WouldRefuse, arm.FalsePositives, arm.Missed, arm.Conversions} {
			row = append(row, fmt.Sprintf("%d (%.1f)", count, 1000*float64(count)/float64(max(arm.Requests, 1))))
		}
		return row
	})
}

func trialCommand() *cobra.Command {
	cmd := clientCommand("trial", "Compare the arms of the running A/B trial", func(s session, _ []string) error {
		return show(s, http.MethodGet, "/trial", nil, s.describeTrial)
	})
	start := clientCommand("start POLICY", "Try a candidate's flood limits on a share of the clients", func(s session, args []string) error {
		share, err := policy.ParseShare(s.flag("share"))
		if err != nil {
			return fmt.Errorf("--share: %w", err)
		}
		source, err := readInput(s.Command, args[0], policy.MaxBytes)
		if err != nil {
			return err
		}
		return show(s, http.MethodPut, fmt.Sprint("/trial?share=", share), remote.Raw{ContentType: "application/yaml", Content: source}, s.describeTrial)
	})
	start.Flags().String("share", "10%", "of the clients")
	cmd.AddCommand(
		start,
		clientCommand("promote", "Make the candidate the policy", func(s session, _ []string) error {
			return show(s, http.MethodPost, "/trial/promote", nil, s.describeApplied)
		}),
		clientCommand("drop", "Drop the candidate", func(s session, _ []string) error { return s.remove("/trial", "Dropped.") }),
	)
	return cmd
}
