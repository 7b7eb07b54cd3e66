package main

import (
	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
)

func alertsCommand() *cobra.Command {
	return lister("List the alerts, newest first", "/alerts", "RAISED OPEN KIND SUBJECT MESSAGE",
		func(a api.AlertState) []any { return []any{a.Raised, a.Open, a.Kind, a.Subject, a.Message} })("alerts")
}
