package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/replay"
)

const slotsPerCall = 100_000

func learnCommand() *cobra.Command {
	cmd := clientCommand("learn LOG...", "Start the baselines from old access logs; - reads standard input", runLearn)
	addFormatFlag(cmd)
	return cmd
}

func runLearn(s session, names []string) error {
	source, err := s.daemon.Do(s.Context(), http.MethodGet, "/policy", nil)
	if err != nil {
		return err
	}
	p, err := policy.Parse(source)
	if err != nil {
		return err
	}
	// The daemon's clock says which weeks count.
	thresholds, err := remote.JSON[api.Thresholds](s.Context(), s.daemon, http.MethodGet, "/thresholds", nil)
	if err != nil {
		return err
	}
	summaries, err := summariseLogs(s.Command, names, p, thresholds.At, nil)
	if err != nil {
		return err
	}
	var total api.Imported
	for batch := range slices.Chunk(summaries, slotsPerCall) {
		var body api.LoggedSlots
		for _, slot := range batch {
			body.Slots = append(body.Slots, api.LoggedSlot{Route: slot.Route, Start: slot.Start, TotalRate: slot.TotalRate, ClientRate: slot.ClientRate, Partial: slot.Partial})
		}
		imported, err := remote.JSON[api.Imported](s.Context(), s.daemon, http.MethodPost, "/baselines", body)
		if err != nil {
			return err
		}
		total.Slots += imported.Slots
	}
	if s.flag("json") == "true" {
		return json.NewEncoder(s.OutOrStdout()).Encode(total)
	}
	s.printf("Learned %d half-hours of routes, from %s to %s. `tideweir thresholds` shows the result.\n",
		total.Slots, text(summaries[0].Start), text(summaries[len(summaries)-1].Start))
	return nil
}

// summariseLogs returns, oldest first, the slots of logs that can be learned from at a time. It also
// shows their requests to a memory, if there is one.
func summariseLogs(cmd *cobra.Command, names []string, p *policy.Policy, now time.Time, memory *replay.Memory) ([]baseline.Summary, error) {
	var summaries []baseline.Summary
	var outside, late uint64
	var latest time.Time
	err := readLogs(cmd, names, memory != nil, func(entries iter.Seq2[int, *accesslog.Entry]) error {
		late = replay.Summarise(p, entries, memory, func(summary baseline.Summary) {
			if baseline.Usable(summary.Start, now) {
				summaries = append(summaries, summary)
			} else {
				outside, latest = outside+summary.Requests, summary.Start
			}
		})
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(summaries) == 0 && outside == 0:
		return nil, errors.New("the logs hold no request")
	case len(summaries) == 0:
		return nil, fmt.Errorf("nothing to learn: only half-hours that ended in the 8 weeks before %s count, and the logs end at %s", text(now), text(latest))
	}
	if outside > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d requests are left out: their half-hour did not end in the 8 weeks before %s\n", outside, text(now))
	}
	if late > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d requests are left out: they are over an hour out of order; give each server's log as a file of its own\n", late)
	}
	slices.SortStableFunc(summaries, func(a, b baseline.Summary) int { return a.Start.Compare(b.Start) })
	return summaries, nil
}

func forgetCommand() *cobra.Command {
	return clientCommand("forget ROUTE", "Make a route forget its baseline and go back to its own limit", func(s session, args []string) error {
		return s.remove("/baselines/"+url.PathEscape(args[0]), "Forgotten.")
	})
}
