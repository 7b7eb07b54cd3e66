package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Plan is a named set of LLM quotas that keys and groups are put on.
type Plan struct {
	Name string `json:"name"`
	Terms
	Anomaly Anomaly `json:"anomaly,omitzero"`
}

// Terms are the parts of a plan that a key can override.
type Terms struct {
	Limits
	OutputWeight  Factor       `json:"output_weight,omitzero"`
	AllowedModels []Glob       `json:"allowed_models,omitzero"`
	ModelLimits   []ModelLimit `json:"model_limits,omitzero"`
}

// Limits bound LLM calls. A zero value is no bound.
type Limits struct {
	Requests    PerWindow[Count]  `json:"requests,omitzero"`
	Tokens      PerWindow[Count]  `json:"tokens,omitzero"`
	Budget      PerWindow[Budget] `json:"budget,omitzero"`
	Concurrency Count             `json:"concurrency,omitzero"`
}

// ModelLimit bounds the calls to the models that match, taken together, beneath the plan's own limits.
type ModelLimit struct {
	Model Glob `json:"model"`
	Limits
}

// WindowNames lists the windows in the order of PerWindow.All.
var WindowNames = [...]string{"second", "minute", "hour", "day", "month"}

// PerWindow holds one value for each window.
type PerWindow[T comparable] struct {
	Second T `json:"second,omitzero"`
	Minute T `json:"minute,omitzero"`
	Hour   T `json:"hour,omitzero"`
	Day    T `json:"day,omitzero"`
	Month  T `json:"month,omitzero"`
}

// All returns the values in the order of WindowNames.
func (w PerWindow[T]) All() [len(WindowNames)]T {
	return [...]T{w.Second, w.Minute, w.Hour, w.Day, w.Month}
}

func (w PerWindow[T]) over(base PerWindow[T]) PerWindow[T] {
	return PerWindow[T]{
		cmp.Or(w.Second, base.Second), cmp.Or(w.Minute, base.Minute), cmp.Or(w.Hour, base.Hour),
		cmp.Or(w.Day, base.Day), cmp.Or(w.Month, base.Month),
	}
}

// Over returns base with every value that t sets replaced. A list replaces the whole list.
func (t Terms) Over(base Terms) Terms {
	base.Requests, base.Tokens = t.Requests.over(base.Requests), t.Tokens.over(base.Tokens)
	base.Budget, base.Concurrency = t.Budget.over(base.Budget), cmp.Or(t.Concurrency, base.Concurrency)
	base.OutputWeight = cmp.Or(t.OutputWeight, base.OutputWeight)
	if t.AllowedModels != nil {
		base.AllowedModels = t.AllowedModels
	}
	if t.ModelLimits != nil {
		base.ModelLimits = t.ModelLimits
	}
	return base
}

// ParseTerms reads a key's overrides with the checks that a plan gets. Its error is Problems.
func ParseTerms(source []byte) (Terms, error) {
	var terms Terms
	r := newReader()
	if r.read(source, &terms) {
		r.checkTerms("", terms)
	}
	return terms, r.result()
}

// Group is a quota that several keys share, on top of their own.
type Group struct {
	Name string `json:"name"`
	Plan string `json:"plan"`
}

// Anomaly says what happens to a key whose use jumps.
type Anomaly struct {
	Action AnomalyAction `json:"action,omitzero"`
	Factor Factor        `json:"factor,omitzero"`
	Floor  Count         `json:"floor,omitzero"`
	Hold   Duration      `json:"hold,omitzero"`
	// RateFloor is to a second's calls what Floor is to an hour's tokens.
	RateFloor Rate `json:"rate_floor,omitzero"`
}

// AnomalyAction is the response to a jump in use.
type AnomalyAction string

const (
	Reduce    AnomalyAction = "reduce"
	AlertOnly AnomalyAction = "alert"
	Ignore    AnomalyAction = "off"
)

func (a *AnomalyAction) parse(text string) error { return oneOf(a, text, Reduce, AlertOnly, Ignore) }

// AnomalyRules returns the plan's anomaly rules with their defaults filled in.
func (p *Plan) AnomalyRules() Anomaly {
	a := p.Anomaly
	return Anomaly{
		cmp.Or(a.Action, Reduce), cmp.Or(a.Factor, 5), cmp.Or(a.Floor, 100_000), cmp.Or(a.Hold, Duration(6*time.Hour)),
		cmp.Or(a.RateFloor, Rate{10, "s"}),
	}
}

// Plan returns the plan of that name, or nil.
func (p *Policy) Plan(name string) *Plan {
	if i := slices.IndexFunc(p.Plans, func(plan Plan) bool { return plan.Name == name }); i >= 0 {
		return &p.Plans[i]
	}
	return nil
}

// GroupPlan returns the plan that a group shares, or nil when there is no such group.
func (p *Policy) GroupPlan(name string) *Plan {
	if i := slices.IndexFunc(p.Groups, func(group Group) bool { return group.Name == name }); i >= 0 {
		return p.Plan(p.Groups[i].Plan)
	}
	return nil
}

func (r *reader) checkPlans(p *Policy) {
	names := map[string]bool{}
	for i, plan := range p.Plans {
		at := fmt.Sprintf("plans[%d]", i)
		r.checkName(at, plan.Name, names)
		r.checkTerms(at+".", plan.Terms)
		if plan.AnomalyRules().Factor <= 1 {
			r.fail(at+".anomaly.factor", "must be above 1")
		}
	}
	names = map[string]bool{}
	for i, group := range p.Groups {
		at := fmt.Sprintf("groups[%d]", i)
		r.checkName(at, group.Name, names)
		r.checkPlanExists(at+".plan", p, group.Plan)
	}
}

func (r *reader) checkPlanExists(at string, p *Policy, name string) {
	if name == "" {
		r.fail(at, "is required")
	} else if p.Plan(name) == nil {
		r.fail(at, "there is no plan named %q", name)
	}
}

const maxModelRules = 200

func (r *reader) checkTerms(prefix string, terms Terms) {
	if terms.AllowedModels != nil && len(terms.AllowedModels) == 0 {
		r.fail(prefix+"allowed_models", `is empty; write ["*"] or leave it out to allow every model`)
	}
	if len(terms.AllowedModels)+len(terms.ModelLimits) > maxModelRules {
		r.fail(prefix+"model_limits", "with allowed_models, has more than %d entries", maxModelRules)
	}
	globs := map[Glob]bool{}
	for i, limit := range terms.ModelLimits {
		r.checkGlob(fmt.Sprintf("%smodel_limits[%d].model", prefix, i), limit.Model, globs)
	}
}
