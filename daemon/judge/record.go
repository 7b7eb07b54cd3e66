package judge

import (
	"cmp"
	"strings"

	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/stats"
)

// record keeps the account of a request that met a rung.
func (j *Judge) record(e *event.Event, setting *risk.Setting) {
	route, o := setting.Route, e.Outcome
	kind := decision.Kind{Subject: e.Client.String(), Action: o.Action(), Route: route.Name, Shadow: o.Shadow()}
	if o.Refusal() {
		j.delta.Refusals[stats.Refusal{Client: kind.Subject, Route: kind.Route, Action: kind.Action, Shadow: kind.Shadow}] += int64(e.Count)
	}
	var behaviour, reason func() string
	kind.Device, behaviour = j.Explain(e)
	with := func(text string) string { return strings.TrimSuffix(text+"; "+behaviour(), "; ") }
	switch {
	case kind.Action == "ban":
		reason = func() string { return "refused under a ban" }
	case o == event.Paced || o == event.WouldPace:
		kind.Cause, reason = "paced", func() string { return "a verified crawler, over its limit" }
	case o.Shedding():
		if kind.Cause = "shed"; kind.Action == "challenge" {
			kind.Cause = "challenged"
		}
		reason = func() string { return with(kind.Cause + " as a client with no history: " + setting.Limit.Why(route)) }
	case kind.Action == "throttle":
		reason = func() string { return with("over the limit: " + setting.Limit.Why(route)) }
	default:
		reason = func() string { return cmp.Or(behaviour(), "its risk was higher a moment ago") }
	}
	j.Runs.Add(kind, e.Time, int64(e.Count), reason)
}
