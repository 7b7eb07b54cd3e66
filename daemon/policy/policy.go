// Package policy reads and validates the document in which admins say what Tideweir enforces.
// A Policy holds only what was written; its methods supply the defaults.
package policy

import (
	"cmp"
	"time"
)

// Policy is one version of the rules. The json tags name the fields in YAML too.
type Policy struct {
	Mode     Mode     `json:"mode,omitzero"`
	Timezone Zone     `json:"timezone,omitzero"`
	Holidays []Dates  `json:"holidays,omitzero"`
	Workdays []Dates  `json:"workdays,omitzero"`
	Allow    []Range  `json:"allow,omitzero"`
	Proxies  []Range  `json:"proxies,omitzero"`
	Periods  []Period `json:"periods,omitzero"`
	Routes   []Route  `json:"routes,omitzero"`
	AutoBan  AutoBan  `json:"auto_ban,omitzero"`
	Posture  Posture  `json:"posture,omitzero"`
	Crawlers Crawlers `json:"crawlers,omitzero"`
	Plans    []Plan   `json:"plans,omitzero"`
	Groups   []Group  `json:"groups,omitzero"`
	Models   []Model  `json:"models,omitzero"`
	Currency string   `json:"currency,omitzero"`
	Media    Media    `json:"media,omitzero"`
}

// Location returns the zone of periods and of day and month quotas.
func (p *Policy) Location() *time.Location { return cmp.Or(p.Timezone.location, time.UTC) }

// AutoBan says when a client that keeps over its limit is banned.
type AutoBan struct {
	Enabled     *bool    `json:"enabled,omitzero"`
	Factor      Factor   `json:"factor,omitzero"`
	Sustain     Duration `json:"sustain,omitzero"`
	Duration    Duration `json:"duration,omitzero"`
	MaxDuration Duration `json:"max_duration,omitzero"`
}

// AutoBanRules returns the automatic ban rules with their defaults filled in.
func (p *Policy) AutoBanRules() AutoBan {
	rules := p.AutoBan
	rules.Enabled = cmp.Or(rules.Enabled, new(true))
	rules.Factor = cmp.Or(rules.Factor, 3)
	rules.Sustain = cmp.Or(rules.Sustain, Duration(5*time.Second))
	rules.Duration = cmp.Or(rules.Duration, Duration(5*time.Minute))
	rules.MaxDuration = cmp.Or(rules.MaxDuration, max(rules.Duration, Duration(24*time.Hour)))
	return rules
}

// Parse reads a policy in YAML or JSON. Its error is Problems, holding everything that is wrong.
func Parse(source []byte) (*Policy, error) {
	var p Policy
	r := newReader()
	if r.read(source, &p) {
		r.checkCalendar(&p)
		r.checkPeriods(&p)
		r.checkRoutes(&p)
		r.checkAutoBan(&p)
		r.checkPlans(&p)
		r.checkModels(&p)
	}
	if err := r.result(); err != nil {
		return nil, err
	}
	return &p, nil
}

func (r *reader) checkAutoBan(p *Policy) {
	rules := p.AutoBanRules()
	if rules.Factor <= 1 {
		r.fail("auto_ban.factor", "must be above 1, or a client that only touches its limit is banned")
	}
	if rules.MaxDuration < rules.Duration {
		r.fail("auto_ban.max_duration", "is shorter than the first ban, %s", rules.Duration)
	}
}
