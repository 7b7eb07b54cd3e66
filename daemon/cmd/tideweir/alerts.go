package main

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/daemon/remote"
)

func alertsCommand() *cobra.Command {
	return group("alerts",
		lister("List the alerts, newest first", "/alerts", "RAISED OPEN KIND SUBJECT MESSAGE",
			func(a api.AlertState) []any { return []any{a.Raised, a.Open, a.Kind, a.Subject, a.Message} }),
		channelsCommand(),
		clientCommand("test CHANNEL", "Send a test alert, and print the channel's answer", testChannel),
	)
}

// testChannel fails when the channel does, under --json too, so that a script can rely on the exit status.
func testChannel(s session, args []string) error {
	attempt, err := remote.JSON[channel.Attempt](s.Context(), s.daemon, http.MethodPost, channelPath(args[0])+"/test", nil)
	if err != nil {
		return err
	}
	if s.flag("json") == "true" {
		content, _ := json.Marshal(attempt)
		err = s.printJSON(content)
	} else if attempt.Delivered {
		s.printf("Delivered: %s\n", text(attempt.Answer))
	}
	if !attempt.Delivered {
		return fmt.Errorf("not delivered: %s", text(attempt.Answer))
	}
	return err
}
