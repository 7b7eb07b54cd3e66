package risk

import (
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// Setting is what holds on one route at one moment.
type Setting struct {
	Route   *policy.Route
	ID      uint32
	Rules   policy.RiskRules
	AutoBan policy.AutoBan
	Limit   threshold.Threshold
	// Ordinary is the most that one client has been learned to send at this hour, whatever its limit; or 0.
	Ordinary float64
	Hour     profile.Hour

	observe, challenge, captcha, ban float32
}

var tightening = map[posture.Level]float32{posture.Normal: 1, posture.Alert: 0.9, posture.Defence: 0.7}

// NewSetting takes a route from the policy's AllRoutes.
func NewSetting(p *policy.Policy, route *policy.Route, moment *threshold.Moment) *Setting {
	s := &Setting{Route: route, ID: policy.RouteID(route.Name), Rules: p.RiskRules(route), AutoBan: p.AutoBanRules(), Limit: moment.Of(route)}
	s.Ordinary = s.Limit.Ordinary()
	slot := moment.Slot()
	if s.Hour = profile.Hour(slot.Index / 2); !slot.Kind.Working() {
		s.Hour += 24
	}
	cutoff := func(score policy.Count) float32 {
		if score > 100 {
			return float32(score)
		}
		return float32(score) * tightening[s.Limit.Posture]
	}
	c := s.Rules.Cutoffs
	s.observe, s.challenge, s.captcha, s.ban = cutoff(c.Observe), cutoff(c.Challenge), cutoff(c.Captcha), cutoff(c.Ban)
	return s
}

func (s *Setting) shadow() bool { return s.Route.Mode == policy.Shadow }
