package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/scale"
)

// Rescale is what a scale_out or scale_in webhook says.
type Rescale struct {
	scale.Demand
	Previous int `json:"previous_capacity"`
}

func (l *live) scaler(route string) *scale.Scaler {
	if l.scalers[route] == nil {
		l.scalers[route] = &scale.Scaler{}
	}
	return l.scalers[route]
}

// ScaleSignals returns the demand on each agent and llm route.
func (c *Control) ScaleSignals() (signals []scale.Demand) {
	rules := c.Rules()
	c.live.Lock()
	defer c.live.Unlock()
	loads := c.live.loads(c.Now())
	for i := range rules.Routes {
		if route := &rules.Routes[i]; route.Scales() {
			signals = append(signals, c.live.scaler(route.Name).Demand(route, loads[route.Name]))
		}
	}
	return signals
}

// followDemand announces each capacity that has changed.
func (c *Control) followDemand(ctx context.Context, now time.Time) (err error) {
	rules := c.Rules()
	var changes []Rescale
	capacities := map[string]int{}
	c.live.Lock()
	loads := c.live.loads(now)
	for i := range rules.Routes {
		if route := &rules.Routes[i]; route.Scales() {
			scaler := c.live.scaler(route.Name)
			if before := scaler.Step(route.ScaleRules(), loads[route.Name], now); before > 0 {
				changes = append(changes, Rescale{scaler.Demand(route, loads[route.Name]), before})
			}
			capacities[route.Name] = scaler.Announced
		}
	}
	c.live.Unlock()
	if changes == nil {
		return nil
	}
	for _, change := range changes {
		err = errors.Join(err, c.notifyRescale(ctx, change))
	}
	return errors.Join(err, c.Store.PutCapacities(ctx, capacities))
}

func (c *Control) notifyRescale(ctx context.Context, change Rescale) error {
	kind := "scale_out"
	if change.Announced < change.Previous {
		kind = "scale_in"
	}
	// With one id for the route, a receiver that was away hears only the latest capacity.
	return c.Notify(ctx, alert.Alert{
		ID: "scale:" + change.Route, Kind: kind, Subject: change.Route, Details: change,
		Message: fmt.Sprintf("route %s should go from %d replicas to %d: %d requests wait, and %d are in flight",
			change.Route, change.Previous, change.Announced, change.QueueDepth, change.InFlight),
	})
}

func routeGauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("tideweir_"+name, help, []string{"route"}, nil)
}

var (
	queueDepthGauge = routeGauge("queue_depth", "Requests that wait in the agent guard's queue.")
	inFlightGauge   = routeGauge("calls_in_flight", "Requests at the upstream of an agent or llm route.")
	capacityGauge   = routeGauge("desired_capacity", "Replicas that would serve the queue and the calls in flight at once.")
	slotsGauge      = routeGauge("agent_concurrency", "How many queued requests may run at a time.")
)

// liveGauges reads the present at each scrape, so that a route which leaves the policy leaves the page too.
type liveGauges struct{ control *Control }

func (liveGauges) Describe(out chan<- *prometheus.Desc) {
	for _, gauge := range []*prometheus.Desc{queueDepthGauge, inFlightGauge, capacityGauge, slotsGauge} {
		out <- gauge
	}
}

func (g liveGauges) Collect(out chan<- prometheus.Metric) {
	send := func(gauge *prometheus.Desc, route string, value int) {
		out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, float64(value), route)
	}
	for _, s := range g.control.ScaleSignals() {
		send(queueDepthGauge, s.Route, s.QueueDepth)
		send(inFlightGauge, s.Route, s.InFlight)
		send(capacityGauge, s.Route, s.Desired)
	}
	for _, r := range g.control.AgentRoutes() {
		send(slotsGauge, r.Route, r.Concurrency)
	}
}
