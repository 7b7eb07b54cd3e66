package main

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/threshold"
)

func (s session) describePostures(postures api.Postures) {
	table(s, "ROUTE POSTURE SINCE RATE EXPECTED WHY", append([]judge.Posture{postures.Site}, postures.Routes...), func(p judge.Posture) []any {
		expected := ""
		if p.Expected > 0 {
			expected = threshold.FormatRate(p.Expected)
		}
		if p.Forced != nil {
			p.Why += ", until " + text(p.Forced.Until)
		}
		return []any{cmp.Or(p.Route, "(site)"), p.Level, p.Since, text(p.Rate) + "/s", expected, p.Why}
	})
}

func postureCommand() *cobra.Command {
	cmd := clientCommand("posture", "Show the posture of the site and of each route", func(s session, _ []string) error {
		return show(s, http.MethodGet, "/posture", nil, s.describePostures)
	})
	force := clientCommand("force normal|alert|defence [ROUTE]", "Hold a route, or the site, at a posture", func(s session, args []string) error {
		order := api.NewOrder{Level: posture.Level(args[0]), Route: args[1], Duration: s.flag("duration"), Reason: s.flag("reason")}
		return show(s, http.MethodPut, "/posture", order, s.describePostures)
	})
	force.Flags().String("duration", "1h", "for how long")
	force.Flags().String("reason", "", "why, for whoever asks later")
	cmd.AddCommand(force, clientCommand("release [ROUTE]", "Hand a forced posture back to the daemon", func(s session, args []string) error {
		return show(s, http.MethodDelete, "/posture?route="+url.QueryEscape(args[0]), nil, s.describePostures)
	}))
	return cmd
}
