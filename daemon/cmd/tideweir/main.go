// Command tideweir is the daemon, and the client of its API.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

var version = "0.1.0"

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	err := newRoot().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "tideweir:", err)
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use: "tideweir", Version: version, SilenceUsage: true, SilenceErrors: true,
		Short: "Flood limits, bans and LLM token quotas for Nginx",
	}
	flags := root.PersistentFlags()
	flags.String("config", "", "settings file (default: tideweir.yaml here or in /etc/tideweir)")
	flags.String("data-dir", defaultDataDir(), "the daemon's data folder")
	root.AddCommand(
		upCommand(), serveCommand(), bundleCommand(), checkCommand(), applyCommand(), policyCommand(),
		thresholdsCommand(), promosCommand(), verdictsCommand("ban"), verdictsCommand("allow"), crawlersCommand(), whyCommand(),
		clientsCommand(), botnetsCommand(), agentsCommand(), profilesCommand(), curbsCommand(), scaleCommand(),
		keysCommand(), usageCommand(), alertsCommand(), nodesCommand(), usersCommand(), tokensCommand(), auditCommand(), openAPICommand(),
		learnCommand(), forgetCommand(), holidaysCommand(), postureCommand(), refusalsCommand(), trialCommand(),
		replayCommand(), backtestCommand(), reportCommand(), doctorCommand(), daemonsCommand(), backupCommand(), restoreCommand(),
		redisUsersCommand(), demoUpstreamCommand(),
	)
	return root
}
