package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/store"
)

func (s session) describeApplied(applied api.Applied) {
	for _, warning := range applied.Warnings {
		s.notef("warning: %s", warning)
	}
	s.printf("Policy version %d is in force.\n", applied.Version)
}

func applyCommand() *cobra.Command {
	cmd := clientCommand("apply POLICY", "Submit a new version of the policy", func(s session, args []string) error {
		source, err := readInput(s.Command, args[0], policy.MaxBytes)
		if err != nil {
			return err
		}
		body := remote.Raw{ContentType: "application/yaml", Content: source}
		return show(s, http.MethodPut, "/policy?note="+url.QueryEscape(s.flag("note")), body, s.describeApplied)
	})
	cmd.Flags().String("note", "", "why, for the history")
	return cmd
}

func policyCommand() *cobra.Command {
	showPolicy := func(use string) *cobra.Command {
		return clientCommand(use, "Print the policy as it was written", func(s session, args []string) error {
			version := cmp.Or(append(args, "0")...)
			var asJSON any
			if s.flag("json") == "true" {
				asJSON = remote.Raw{ContentType: "application/json"}
			}
			source, err := s.daemon.Do(s.Context(), http.MethodGet, "/policy?version="+url.QueryEscape(version), asJSON)
			s.printf("%s", source)
			return err
		})
	}
	history := lister("List the policy's versions", "/policy/versions", "VERSION TIME BY NOTE",
		func(v store.PolicyVersion) []any { return []any{v.Version, v.Time, v.By, v.Note} })
	rollback := clientCommand("rollback VERSION", "Submit an earlier version again", func(s session, args []string) error {
		version, err := strconv.Atoi(args[0])
		if err != nil {
			return fmt.Errorf("%q is not a version number; `tideweir policy history` lists them", args[0])
		}
		return show(s, http.MethodPost, "/policy/rollback", map[string]int{"version": version}, s.describeApplied)
	})
	cmd := showPolicy("policy")
	cmd.AddCommand(showPolicy("show [VERSION]"), history("history"), rollback)
	return cmd
}
