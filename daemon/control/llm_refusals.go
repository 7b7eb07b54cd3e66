package control

import (
	"encoding/hex"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
)

func (c *Control) observeLLMRefusal(r event.LLMRefusal) {
	c.Metrics.llmRefusals.WithLabelValues(r.Route, r.Code).Add(float64(r.Count))
	at := time.UnixMilli(int64(r.Seconds * 1000))
	add := func(subject, reason string) {
		kind := decision.Kind{Subject: subject, Action: "refuse", Route: r.Route, Cause: r.Code + r.Key}
		c.watch.judge.Runs.Add(kind, at, r.Count, func() string { return reason })
	}
	forClient := r.Reason
	if r.Key != "" {
		add(r.Key, r.Reason)
		forClient = r.Key + ": " + r.Reason
	}
	raw, _ := hex.DecodeString(r.Client)
	if id := client.FromBytes(raw); !id.IsZero() {
		add(id.String(), forClient)
	}
}
