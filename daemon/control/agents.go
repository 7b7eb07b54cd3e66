package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/judge"
	"github.com/tideweir/tideweir/daemon/policy"
)

func (c *Control) observeAgents(ctx context.Context, batch *activity.Batch) (err error) {
	rules := c.Rules()
	var held, looping []*activity.Request
	c.live.Lock()
	for i := range batch.Requests {
		r := &batch.Requests[i]
		route := rules.RouteByID(r.Route)
		if route == nil {
			continue
		}
		c.Metrics.agentRequests.WithLabelValues(route.Name, agent.Band(r.Score), string(r.Decision)).Inc()
		if r.Decision.Ran() {
			c.Metrics.agentWaits.WithLabelValues(route.Name).Observe(r.Waited.Seconds())
		}
		if r.Decision != activity.Pass {
			held = append(held, r)
		}
		if c.live.agents.Add(r, route.Name, batch.Node, batch.Time) {
			looping = append(looping, r)
		}
	}
	c.live.Unlock()

	if held != nil {
		c.withJudge(func(j *judge.Judge) {
			for _, r := range held {
				noteHeld(j.Runs, r, rules.RouteByID(r.Route).Name, batch.Time)
			}
		})
	}
	for _, r := range looping {
		err = errors.Join(err, c.raiseLoopAlert(ctx, r, batch.Time))
	}
	return err
}

// noteHeld is for `tideweir why`, which may be asked about the key or about the client.
func noteHeld(runs *decision.Runs, r *activity.Request, route string, at time.Time) {
	kind, lead := decision.Kind{Action: "delay", Route: route, Cause: r.Reason, Shadow: r.Decision == activity.WouldQueue}, "queued by the agent guard"
	if r.Decision == activity.Refuse {
		kind.Action, lead = "throttle", "the agent guard's queue had no room or no turn for it"
	}
	subjects := []string{r.Caller()}
	if r.Key != "" && !r.Client.IsZero() {
		subjects = append(subjects, r.Client.String())
	}
	for _, kind.Subject = range subjects {
		runs.Add(kind, at, 1, func() string { return fmt.Sprintf("%s: %s (score %.2f)", lead, r.Reason, r.Score) })
	}
}

func (c *Control) raiseLoopAlert(ctx context.Context, r *activity.Request, at time.Time) error {
	report, err := c.reportOf(ctx, r.Caller())
	if err != nil {
		return err
	}
	who := c.ownerInWords(ctx, report.Caller)
	return c.raise(ctx, alert.Alert{
		ID: "tool_call:" + report.Caller + ":" + access.Hash(r.ToolCallID)[:16], Kind: "tool_call_loop", Subject: report.Caller,
		Message: fmt.Sprintf("%s had tool_call_id %q queued over %d times in %.0f minutes", who, r.ToolCallID, agent.LoopCount, agent.LoopWindow.Minutes()),
		Details: report, Report: report.Text(), Ends: at.Add(agent.LoopWindow),
	})
}

// followSlots publishes each route's bound when it changes.
func (c *Control) followSlots(ctx context.Context, now time.Time) error {
	rules := c.Rules()
	c.live.Lock()
	slots := c.live.agents.Step(rules.Route, c.live.loads(now), now)
	c.live.Unlock()
	if maps.Equal(slots, rules.slots) {
		return nil
	}
	return c.changeRules(ctx, func(next *Rules) error {
		next.slots = slots
		return nil
	})
}

// AgentRoute is how a route with the agent guard stands.
type AgentRoute struct {
	Route string      `json:"route"`
	Mode  policy.Mode `json:"mode"`
	activity.Load
	Concurrency int              `json:"concurrency" doc:"How many queued requests may run at a time, over all nodes"`
	Learned     bool             `json:"learned" doc:"The policy leaves the concurrency to be learned"`
	Rates       agent.RoutePoint `json:"rates" doc:"The latest step of its history"`
}

// AgentRoutes lists the routes with the agent guard.
func (c *Control) AgentRoutes() (routes []AgentRoute) {
	rules, now := c.Rules(), c.Now()
	c.live.Lock()
	defer c.live.Unlock()
	loads := c.live.loads(now)
	for i := range rules.Routes {
		if r := &rules.Routes[i]; r.Has(policy.AgentGuard) {
			// The step that has only just begun would say little.
			history := c.live.agents.History(r.Name, now.Add(-agent.Step/5))
			routes = append(routes, AgentRoute{r.Name, r.Mode, loads[r.Name], rules.slots.Total(r), r.Agent.Concurrency == 0, history[len(history)-1]})
		}
	}
	return routes
}

// AgentHistory returns a route's last hour.
func (c *Control) AgentHistory(route string) ([]agent.RoutePoint, error) {
	if r := c.Rules().Route(route); r == nil || !r.Has(policy.AgentGuard) {
		return nil, fault.Missing("there is no route of that name with the agent guard")
	}
	c.live.Lock()
	defer c.live.Unlock()
	return c.live.agents.History(route, c.Now()), nil
}

// AgentCallers lists the callers of a route, or of all routes, without their names.
func (c *Control) AgentCallers(route string) []agent.CallerSummary {
	c.live.Lock()
	defer c.live.Unlock()
	return c.live.agents.Callers.Summaries(route)
}

// NameCallers fills in the names of the callers that are keys.
func (c *Control) NameCallers(ctx context.Context, callers []agent.CallerSummary) error {
	ids, places := make([]string, len(callers)), map[string]int{}
	for i, caller := range callers {
		ids[i], places[caller.Caller] = caller.Caller, i
	}
	records, err := c.Store.Keys(ctx, ids...)
	for _, record := range records {
		callers[places[record.ID]].Name = record.Name
	}
	return err
}

// AgentReport returns the report on a caller: an address, or a key as FindKey takes it.
func (c *Control) AgentReport(ctx context.Context, query string) (*agent.CallerReport, error) {
	if address, err := netip.ParseAddr(query); err == nil {
		return c.reportOf(ctx, client.Of(address).String())
	}
	if report, err := c.reportOf(ctx, query); err == nil {
		return report, nil
	}
	k, err := c.FindKey(ctx, query)
	if err != nil {
		return nil, err
	}
	return c.reportOf(ctx, k.ID)
}

func (c *Control) reportOf(ctx context.Context, caller string) (*agent.CallerReport, error) {
	c.live.Lock()
	report := c.live.agents.Callers.Report(caller, c.Rules().Route)
	c.live.Unlock()
	if report == nil {
		return nil, fault.Missing("the agent guard has not seen this caller lately")
	}
	named := []agent.CallerSummary{report.CallerSummary}
	err := c.NameCallers(ctx, named)
	report.CallerSummary = named[0]
	return report, err
}
