package judge

import (
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// arm is one policy's rules, with the settings that were last asked for.
type arm struct {
	*threshold.Rules
	moment   *threshold.Moment
	hourEnds time.Time
	settings map[*policy.Route]*risk.Setting
}

func (a *arm) setting(route *policy.Route, at time.Time) *risk.Setting {
	if a.moment == nil || !a.moment.Covers(at) || !at.Before(a.hourEnds) {
		// From a little earlier, since events do not come in order.
		if a.moment = a.MomentAt(at.Add(-time.Second)); !a.moment.Covers(at) || !at.Before(a.moment.Slot().End) {
			a.moment = a.MomentAt(at)
		}
		a.hourEnds, a.settings = a.moment.Slot().End, map[*policy.Route]*risk.Setting{}
	}
	s := a.settings[route]
	if s == nil {
		s = risk.NewSetting(a.Policy, route, a.moment)
		a.settings[route] = s
	}
	return s
}

func (a *arm) threshold(route *policy.Route, at time.Time) *threshold.Threshold {
	return &a.setting(route, at).Limit
}
