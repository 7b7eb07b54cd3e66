package main

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/verdict"
)

const verdictHeader = "ID TARGET EXPIRES BY REASON"

func verdictRow(v verdict.Verdict) []any {
	if v.Device != "" {
		v.Target += " device " + v.Device
	}
	return []any{v.ID, v.Target, v.Expires, v.By, v.Reason}
}

func verdictsCommand(kind verdict.Kind) *cobra.Command {
	name := string(kind) + "s"
	add := clientCommand("add TARGET", "Put an address or a CIDR range on the list", func(s session, args []string) error {
		body := api.NewVerdict{Target: args[0], Duration: s.flag("duration"), Reason: s.flag("reason")}
		return show(s, http.MethodPost, "/"+name, body, func(v verdict.Verdict) { table(s, verdictHeader, []verdict.Verdict{v}, verdictRow) })
	})
	load := clientCommand("import FILE", "Add the entries of a text or CSV file, all or none", func(s session, args []string) error {
		content, err := readInput(s.Command, args[0], api.MaxImportBytes)
		if err != nil {
			return err
		}
		path := "/" + string(kind) + "-imports?" + url.Values{"duration": {s.flag("duration")}, "reason": {s.flag("reason")}}.Encode()
		return show(s, http.MethodPost, path, remote.Raw{ContentType: "text/plain", Content: content}, func(result control.ListImport) {
			s.printf("%d added, %d already listed, %d expired.\n", result.Added, result.Covered, result.Expired)
		})
	})
	for _, cmd := range []*cobra.Command{add, load} {
		cmd.Flags().String("duration", "", "such as 10m or 7d (default: no expiry)")
		cmd.Flags().String("reason", "", "why, for whoever asks later")
	}
	export := clientCommand("export", "Print every entry, one on each line", func(s session, _ []string) error {
		ending := ".txt"
		if s.flag("csv") == "true" {
			ending = ".csv"
		}
		content, err := s.daemon.Do(s.Context(), http.MethodGet, "/"+name+ending, nil)
		s.printf("%s", content)
		return err
	})
	export.Flags().Bool("csv", false, "print CSV, with expiries and reasons")
	cobra.CheckErr(export.Flags().MarkHidden("json"))

	remove := clientCommand("remove TARGET|ID", "Take an entry off the list", func(s session, args []string) error {
		id := args[0]
		if target, err := verdict.ParseTarget(kind, id); err == nil {
			id = verdict.ID(kind, target)
		}
		return s.remove("/"+name+"/"+url.PathEscape(id), "Removed.")
	})
	return group(name, lister("Show the "+string(kind)+" list", "/"+name, verdictHeader, verdictRow), add, remove, load, export)
}

func crawlersCommand() *cobra.Command {
	return lister("List the addresses that are verified as crawlers", "/crawlers", verdictHeader, verdictRow)("crawlers")
}

func whyCommand() *cobra.Command {
	return clientCommand("why REFERENCE|ADDRESS|KEY", "Explain what was decided about a client or a key in the last 30 days", func(s session, args []string) error {
		ask := func(query string) error {
			return show(s, http.MethodGet, "/decisions?q="+url.QueryEscape(query), nil, s.describeExplanation)
		}
		// The hash goes first, so that a secret never travels in a URL.
		err := ask("sha256:" + access.Hash(args[0]))
		if problem, ok := errors.AsType[*remote.Problem](err); ok && problem.Status == http.StatusNotFound {
			return ask(args[0])
		}
		return err
	})
}

func (s session) describeExplanation(e control.Explanation) {
	s.printf("%s: %s\n", e.Subject, text(e.Status))
	if !e.Refused.IsZero() {
		s.printf("The reference is from %s.\n", text(e.Refused))
	}
	if len(e.Standing) > 0 {
		s.printf("\n")
		table(s, clientHeader, e.Standing, clientRow)
	}
	if len(e.Decisions) == 0 {
		s.printf("Nothing was refused or changed in the last 30 days.\n")
		return
	}
	s.printf("\n")
	table(s, "FROM TO ACTION ROUTE REQUESTS REASON", e.Decisions, func(d decision.Decision) []any {
		if d.Shadow {
			d.Action = "would " + d.Action
		}
		if d.Device != "" {
			d.Action += " device " + d.Device
		}
		return []any{d.First, d.Last, d.Action, d.Route, d.Requests, d.Reason}
	})
}
