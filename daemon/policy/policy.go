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
	Risk     Risk     `json:"risk,omitzero"`
	Posture  Posture  `json:"posture,omitzero"`
	Crawlers Crawlers `json:"crawlers,omitzero"`
	Plans    []Plan   `json:"plans,omitzero"`
	Groups   []Group  `json:"groups,omitzero"`
	Models   []Model  `json:"models,omitzero"`
	Currency string   `json:"currency,omitzero"`
	Media    Media    `json:"media,omitzero"`
	Agent    Agent    `json:"agent,omitzero"`
	Scopes   []Scope  `json:"scopes,omitzero"`

	KeyNamePattern NamePattern `json:"key_name_pattern,omitzero"`
}

// Location returns the zone of periods and of day and month quotas.
func (p *Policy) Location() *time.Location { return cmp.Or(p.Timezone.location, time.UTC) }

// Parse reads a policy in YAML or JSON. Its error is Problems, holding everything that is wrong.
func Parse(source []byte) (*Policy, error) {
	var p Policy
	r := newReader()
	if r.read(source, &p) {
		r.checkCalendar(&p)
		r.checkPeriods(&p)
		r.checkAgent("agent", p.Agent, p.Agent.over(defaultAgent))
		r.checkRoutes(&p)
		r.checkScopes(&p)
		r.checkAutoBan(&p)
		r.checkRisk(&p)
		r.checkPlans(&p)
		r.checkModels(&p)
	}
	if err := r.result(); err != nil {
		return nil, err
	}
	return &p, nil
}
