package main

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/risk"
)

const clientHeader = "CLIENT DEVICE SCORE RUNG RATE ROUTE REASON"

func clientRow(r risk.Report) []any {
	if r.Shadow && r.Rung != "allow" {
		r.Rung = "would " + r.Rung
	}
	return []any{r.Client, r.Device, r.Score, r.Rung, fmt.Sprintf("%.1f/s", r.Profile.Rates[0]), r.Route, r.Reason}
}

func clientsCommand() *cobra.Command {
	return lister("List the clients of the last half hour, the riskiest first", "/clients", clientHeader, clientRow)("clients")
}

func botnetsCommand() *cobra.Command {
	return group("botnets",
		lister("List the botnets that are being held back", "/botnets", "ID SINCE MEMBERS REQUESTS ROUTE REASON",
			func(b botnet.Botnet) []any { return []any{b.ID, b.Since, b.Members, b.Requests, b.Route, b.Reason} }),
		clientCommand("release ID", "Let a botnet go, and take its traffic as usual", func(s session, args []string) error {
			return s.remove("/botnets/"+url.PathEscape(args[0]), "Released.")
		}),
	)
}
