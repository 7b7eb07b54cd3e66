package control

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics is what /metrics shows. No label comes from a client, so their number is bounded by the policy.
type Metrics struct {
	Registry *prometheus.Registry

	requests, llmRefusals, llmTokens, llmCost, jobFailures *prometheus.CounterVec
	agentRequests, curbs                                   *prometheus.CounterVec
	agentWaits                                             *prometheus.HistogramVec
	automaticBans                                          prometheus.Counter
	jobSeconds                                             *prometheus.GaugeVec
}

// NewRegistry returns the metrics that every daemon has, leading or not.
func NewRegistry(leading bool) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	leader := promauto.With(registry).NewGauge(prometheus.GaugeOpts{Namespace: "tideweir", Name: "leader", Help: "1 if this daemon leads."})
	if leading {
		leader.Set(1)
	}
	return registry
}

func newMetrics() *Metrics {
	registry := NewRegistry(true)
	register := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return register.NewCounterVec(prometheus.CounterOpts{Namespace: "tideweir", Name: name, Help: help}, labels)
	}
	return &Metrics{
		Registry:      registry,
		requests:      counter("requests_total", "Requests that the flood guard saw.", "route", "action", "shadow"),
		llmRefusals:   counter("llm_refusals_total", "Calls that the llm guard refused.", "route", "code"),
		llmTokens:     counter("llm_tokens_total", "Tokens of settled calls.", "route", "direction"),
		agentRequests: counter("agent_requests_total", "Requests that the agent guard scored.", "route", "band", "decision"),
		curbs:         counter("llm_curbs_total", "Live limits that were put on a key or a group.", "route", "cause"),
		llmCost:       counter("llm_cost_total", "Cost of settled calls, in the policy's currency.", "route"),
		jobFailures:   counter("job_failures_total", "Runs of a cron job that failed.", "job"),
		automaticBans: counter("automatic_bans_total", "Bans that the daemon issued.").WithLabelValues(),
		agentWaits: register.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "tideweir", Name: "agent_wait_seconds", Help: "Time in the agent guard's queue.", Buckets: prometheus.ExponentialBuckets(0.25, 2, 9),
		}, []string{"route"}),
		jobSeconds: register.NewGaugeVec(prometheus.GaugeOpts{
			Namespace: "tideweir", Name: "job_seconds", Help: "How long a cron job last took.",
		}, []string{"job"}),
	}
}
