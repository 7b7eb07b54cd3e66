package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/series"
)

const maxSeriesBytes = 256 << 20

func backtestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "backtest SERIES.csv", Args: cobra.ExactArgs(1),
		Short: "Print the limit that each row of a series of counts would have met, offline",
	}
	policyFile := cmd.Flags().String("policy", "", "for its time zone, holidays and periods (default: the default policy)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		p := &policy.Policy{}
		if *policyFile != "" {
			if p, err = readPolicy(cmd, *policyFile); err != nil {
				return err
			}
		}
		content, err := readInput(cmd, args[0], maxSeriesBytes)
		if err != nil {
			return err
		}
		if len(content) > maxSeriesBytes {
			return fmt.Errorf("%s is larger than %d MB", args[0], maxSeriesBytes>>20)
		}
		rows, err := series.Read(bytes.NewReader(content), p.Location())
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return series.WriteCSV(cmd.OutOrStdout(), series.Backtest(rows, p.Calendar(), func(at time.Time) float64 {
			_, factor, _ := p.PeriodAt(at)
			return factor
		}))
	}
	return cmd
}
