package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/scale"
)

func agentsCommand() *cobra.Command {
	callers := lister("List the callers of agent routes, the most often queued first", "/agents/callers",
		"CALLER NAME ROUTES REQUESTS QUEUED REFUSED SCORE STRONGEST LAST", func(c agent.CallerSummary) []any {
			return []any{c.Caller, c.Name, strings.Join(c.Routes, ","), c.Requests, cmp.Or(c.Queued, c.WouldQueue), c.Refused, c.Score, c.Strongest, c.Last}
		})
	queues := lister("Show each agent route's queue, and its requests a second by score", "/agents/routes",
		"ROUTE MODE WAITING RUNNING SLOTS LOW MEDIUM HIGH", func(r control.AgentRoute) []any {
			rate := func(perSecond float64) string { return fmt.Sprintf("%.1f/s", perSecond) }
			slots := fmt.Sprintf("%d of %d", r.QueuedRunning, r.Concurrency)
			return []any{r.Route, r.Mode, r.Waiting, r.Running, slots, rate(r.Rates.Low), rate(r.Rates.Medium), rate(r.Rates.High)}
		})
	report := clientCommand("report ADDRESS|KEY", "Print a caller's heat map and advice, to hand to its owner", func(s session, args []string) error {
		return show(s, http.MethodGet, "/agents/report?caller="+url.QueryEscape(args[0]), nil, func(r agent.CallerReport) { s.printf("%s", r.Text()) })
	})
	return group("agents", callers, queues("queues"), report)
}

func scaleCommand() *cobra.Command {
	return lister("Show the scale signals of the agent and llm routes", "/scale", "ROUTE QUEUE IN_FLIGHT DESIRED ANNOUNCED",
		func(s scale.Demand) []any { return []any{s.Route, s.QueueDepth, s.InFlight, s.Desired, s.Announced} })("scale")
}
