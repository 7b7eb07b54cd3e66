package control

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/verdict"
)

const (
	// maxNodeSeries bounds the nodes that have series of their own. All are counted by health.
	maxNodeSeries = 500
	scrapeTimeout = 2 * time.Second
)

// gauge is a metric that is read afresh at each scrape, so that what has gone leaves no series behind.
type gauge struct{ *prometheus.Desc }

var allGauges []gauge

func newGauge(name, help string, labels ...string) gauge {
	g := gauge{prometheus.NewDesc("tideweir_"+name, help, labels, nil)}
	allGauges = append(allGauges, g)
	return g
}

var (
	readyGauge         = newGauge("ready", "1 while Redis answers and has the data.")
	policyGauge        = newGauge("policy_version", "The policy in force.")
	backlogGauge       = newGauge("event_backlog_seconds", "How far behind the daemon is in reading events; 0 below ten seconds.")
	botnetsGauge       = newGauge("botnets", "Botnets that are being held back.")
	sitePostureGauge   = newGauge("site_posture", "0 for normal, 1 for alert, 2 for defence.")
	postureGauge       = newGauge("route_posture", "0 for normal, 1 for alert, 2 for defence.", "route")
	clientLimitGauge   = newGauge("client_limit_per_second", "One client's limit.", "route")
	thresholdGauge     = newGauge("threshold_per_second", "The total rate above which a route is surging.", "route")
	baselineGauge      = newGauge("baseline_per_second", "The total rate that is expected, with promos.", "route")
	verdictsGauge      = newGauge("verdicts", "Bans, allow entries and verified crawlers.", "kind")
	alertsGauge        = newGauge("open_alerts", "Alerts that have not ended.", "kind")
	channelGauge       = newGauge("channel_failures", "Failed tries in a row to send to an alert channel.", "channel")
	nodesGauge         = newGauge("nodes", "Nginx nodes that have reported in the last day.", "health")
	nodeSilenceGauge   = newGauge("node_silence_seconds", "Time since a node's last report.", "host", "node")
	nodeLagGauge       = newGauge("node_lag_seconds", "Time for which a node has failed to take what the daemon published.", "host", "node")
	nodeSnapshotGauge  = newGauge("node_snapshot_age_seconds", "Time since a node took its snapshot.", "host", "node")
	nodeErrorsCounter  = newGauge("node_errors_total", "Faults in a node's Lua since its Nginx started.", "host", "node")
	dictUsedGauge      = newGauge("node_dict_used_bytes", "Shared memory in use.", "host", "node", "dict")
	dictCapacityGauge  = newGauge("node_dict_capacity_bytes", "Shared memory in all.", "host", "node", "dict")
	postureGaugeValues = map[posture.Level]float64{posture.Alert: 1, posture.Defence: 2}
)

// scrape takes the values of one reading.
type scrape chan<- prometheus.Metric

func (s scrape) set(g gauge, value float64, labels ...string) {
	kind := prometheus.GaugeValue
	if g == nodeErrorsCounter {
		kind = prometheus.CounterValue
	}
	s <- prometheus.MustNewConstMetric(g.Desc, kind, value, labels...)
}

// stateGauges reads the daemon's state, and the edges' reports.
type stateGauges struct{ *Control }

func (stateGauges) Describe(out chan<- *prometheus.Desc) {
	for _, g := range allGauges {
		out <- g.Desc
	}
}

func (c stateGauges) Collect(out chan<- prometheus.Metric) {
	c.readRules(out)
	if c.Trouble() != nil {
		scrape(out).set(readyGauge, 0)
		return
	}
	scrape(out).set(readyGauge, 1)
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	c.readLists(ctx, out)
	c.readNodes(ctx, out)
}

func (c stateGauges) readRules(s scrape) {
	rules, now := c.Rules(), c.Now()
	s.set(policyGauge, float64(rules.Version))
	s.set(botnetsGauge, float64(len(c.Botnets())))
	c.watch.Lock()
	behind := c.watch.behind
	c.watch.Unlock()
	if behind.Unix() <= 0 { // not behind, or nothing has been read yet
		behind = now
	}
	s.set(backlogGauge, now.Sub(behind).Seconds())

	site, routes := c.Postures()
	s.set(sitePostureGauge, postureGaugeValues[site.Level])
	for _, p := range routes {
		s.set(postureGauge, postureGaugeValues[p.Level], p.Route)
	}
	moment := rules.MomentAt(now)
	for _, route := range rules.Routes {
		t := moment.Of(&route)
		if !route.Exempt {
			s.set(clientLimitGauge, t.ClientRate, route.Name)
		}
		if t.TotalRate > 0 {
			s.set(thresholdGauge, t.TotalRate, route.Name)
		}
		if _, expected, _ := t.Band(); t.Total != nil {
			s.set(baselineGauge, expected, route.Name)
		}
	}
}

// readLists leaves out what Redis fails to give, so that the rest of the scrape stands.
func (c stateGauges) readLists(ctx context.Context, s scrape) {
	for _, kind := range []verdict.Kind{verdict.Ban, verdict.Allow, verdict.Crawler} {
		if _, total, err := c.Store.Verdicts(ctx, kind, store.Page{Limit: 1}); err == nil {
			s.set(verdictsGauge, float64(total), string(kind))
		}
	}
	for _, kind := range alert.Kinds {
		if _, total, err := c.Store.Alerts(ctx, store.AlertFilter{Kind: kind.Kind, Open: true}, store.Page{Limit: 1}); err == nil && !kind.OneOff {
			s.set(alertsGauge, float64(total), kind.Kind)
		}
	}
	channels, _ := c.Store.Channels(ctx)
	for _, channel := range channels {
		s.set(channelGauge, float64(channel.Failures), channel.Name)
	}
}

func (c stateGauges) readNodes(ctx context.Context, s scrape) {
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return
	}
	for health, count := range CountHealth(nodes) {
		s.set(nodesGauge, float64(count), string(health))
	}
	for _, n := range nodes[:min(len(nodes), maxNodeSeries)] {
		s.set(nodeSilenceGauge, float64(n.Silence), n.Host, n.ID)
		if n.Health == Silent {
			continue
		}
		s.set(nodeLagGauge, float64(n.Lag), n.Host, n.ID)
		s.set(nodeSnapshotGauge, float64(n.SnapshotAge), n.Host, n.ID)
		s.set(nodeErrorsCounter, float64(n.Errors), n.Host, n.ID)
		for _, dict := range n.Dicts {
			s.set(dictUsedGauge, float64(dict.Used), n.Host, n.ID, dict.Name)
			s.set(dictCapacityGauge, float64(dict.Capacity), n.Host, n.ID, dict.Name)
		}
	}
}
