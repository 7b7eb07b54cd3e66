package main

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/curb"
)

const profileHeader = "OWNER MODEL TYPE RATE BASELINE IN_FLIGHT TOKENS P95 PROMPT P95 MS P95 ERRORS CURB"

func profileRow(p curb.LiveProfile) []any {
	var cause curb.Cause
	if p.Curb != nil {
		cause = p.Curb.Cause
	}
	whole := func(value float64) int64 { return int64(value) }
	return []any{
		p.Owner, p.Model, p.Type, p.Rate, p.Baseline, p.InFlight, whole(p.Tokens.Mean), whole(p.Tokens.P95), whole(p.Prompts.Mean), whole(p.Prompts.P95),
		whole(p.Millis.Mean), whole(p.Millis.P95), fmt.Sprintf("%.0f%%", 100*p.ErrorShare), cause,
	}
}

func profilesCommand() *cobra.Command {
	return group("profiles", lister("List the live profiles of keys and groups, the busiest first", "/profiles", profileHeader, profileRow),
		clientCommand("show ID|group:NAME", "Show a key's live profile by model and type", func(s session, args []string) error {
			return show(s, http.MethodGet, "/profiles?owner="+url.QueryEscape(args[0]), nil, func(list api.List[curb.LiveProfile]) {
				table(s, profileHeader, list.Items, profileRow)
			})
		}))
}

func curbsCommand() *cobra.Command {
	return group("curbs", lister("List the live limits on keys and groups", "/curbs", "OWNER MODEL TYPE CAUSE SINCE ENFORCED RATE REASON",
		func(c curb.Curb) []any {
			return []any{c.Owner, c.Model, c.Type, c.Cause, c.Since, c.Enforced, fmt.Sprintf("%.1f/s", c.Rate), c.Reason}
		}),
		clientCommand("lift ID|group:NAME", "Lift a curb, and take the present use as usual", func(s session, args []string) error {
			return s.remove("/curbs/"+url.PathEscape(args[0]), "Lifted.")
		}))
}
