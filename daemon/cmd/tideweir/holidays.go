package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/policy"
)

const (
	maxCalendarBytes = 16 << 20
	// Days as far back as the baselines reach count too.
	daysBack, daysAhead = 63, 2 * 366
)

func holidaysCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "holidays CALENDAR.ics [POLICY]",
		Short: "Print a policy with the holidays and make-up workdays of an ICS file added, offline",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			content, err := readInput(cmd, args[0], maxCalendarBytes)
			if err != nil {
				return err
			}
			today := calendar.DateOf(time.Now())
			imported, err := calendar.ReadICS(bytes.NewReader(content), today-daysBack, today+daysAhead)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if len(imported.Holidays)+len(imported.MakeUpWorkdays) == 0 {
				return fmt.Errorf("%s has no event from %s to %s", args[0], today-daysBack, today+daysAhead)
			}
			source := []byte("{}")
			if len(args) == 2 {
				if source, err = readInput(cmd, args[1], policy.MaxBytes); err != nil {
					return err
				}
			}
			amended, err := policy.AddDates(source, imported)
			fmt.Fprintf(cmd.OutOrStdout(), "%s", amended)
			return err
		},
	}
}
