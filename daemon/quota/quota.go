// Package quota works out what each key may use, and when that should change.
package quota

import (
	"cmp"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Quota is a key's effective limits, in the form that the call script reads. Times are Unix milliseconds,
// and money is in billionths. Whatever is temporary carries its end, so it lapses without the daemon.
type Quota struct {
	Revoked bool   `json:"revoked,omitempty"`
	Expires int64  `json:"expires,omitempty"`
	Plan    string `json:"plan,omitempty"`
	Group   string `json:"group,omitempty"`
	Scope   string `json:"scope,omitempty"`
	// Meters replaces the plan's, for a key that differs from it. Other keys only name their plan, so a
	// change of policy need not rewrite them.
	Meters []Meter `json:"meters,omitempty"`
}

// Meter is one set of counters that a call must fit.
type Meter struct {
	// Shared marks the counters of the key's group.
	Shared bool `json:"shared,omitempty"`
	// Model and Pattern restrict the meter to some models.
	Model       string   `json:"model,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Allowed     []string `json:"allowed,omitempty"`
	Weight      float64  `json:"weight"`
	Concurrency int64    `json:"concurrency,omitempty"`
	Windows     []Window `json:"windows"`
}

// Window is the limits over one length of time. Zero is no limit.
type Window struct {
	Name     string            `json:"name"`
	Requests int64             `json:"requests,omitempty"`
	Tokens   int64             `json:"tokens,omitempty"`
	Money    int64             `json:"money,omitempty"`
	TopUps   map[string]*Extra `json:"top_ups,omitempty"`
	Reduced  *Reduction        `json:"reduced,omitempty"`
}

// Extra is the sum of the top-ups for one period.
type Extra struct {
	Tokens int64 `json:"tokens"`
	Money  int64 `json:"money"`
}

// Reduction is a lower token limit for a while.
type Reduction struct {
	Tokens int64 `json:"tokens"`
	Ends   int64 `json:"ends"`
}

// Terms returns a key's plan with its overrides applied.
func Terms(k *key.Key, plan *policy.Plan) policy.Terms {
	if k.Overrides == nil {
		return plan.Terms
	}
	return k.Overrides.Over(plan.Terms)
}

// Of returns the effective quota of a key.
func Of(k *key.Key, p *policy.Policy, now time.Time) Quota {
	if !k.Revoked.IsZero() {
		return Quota{Revoked: true}
	}
	q := Quota{Plan: k.Plan, Group: k.Group, Scope: k.Scope}
	if !k.Expires.IsZero() {
		q.Expires = max(k.Expires.UnixMilli(), 1)
	}
	if plan := p.Plan(k.Plan); plan != nil && Tailored(k, now) {
		q.Meters = meters(Terms(k, plan), k, now)
	}
	return q
}

// Tailored reports whether a working key's limits differ from its plan's.
func Tailored(k *key.Key, now time.Time) bool {
	return k.ActiveAt(now) && (k.Overrides != nil || k.Anomaly.Is(key.Pending, now) ||
		slices.ContainsFunc(k.TopUps, func(t key.TopUp) bool { return t.Recent(now) }))
}

// Common returns the meters that keys refer to, under "plan:" or "group:" and a name.
func Common(p *policy.Policy) map[string][]Meter {
	common := map[string][]Meter{}
	for _, plan := range p.Plans {
		common["plan:"+plan.Name] = meters(plan.Terms, &key.Key{}, time.Time{})
	}
	for _, group := range p.Groups {
		shared := slices.Clone(common["plan:"+group.Plan])
		for i := range shared {
			shared[i].Shared = true
		}
		common["group:"+group.Name] = shared
	}
	return common
}

func meters(terms policy.Terms, k *key.Key, now time.Time) []Meter {
	weight := float64(cmp.Or(terms.OutputWeight, 1))
	whole := Meter{Weight: weight, Concurrency: int64(terms.Concurrency)}
	for _, glob := range terms.AllowedModels {
		whole.Allowed = append(whole.Allowed, glob.LuaPattern())
	}
	for _, w := range windows(terms.Limits) {
		if w.Name == "hour" && k.Anomaly.Is(key.Pending, now) && k.Anomaly.Reduced > 0 {
			w.Reduced = &Reduction{k.Anomaly.Reduced, k.Anomaly.Until.UnixMilli()}
		}
		layout, followsCalendar := PeriodLayouts[w.Name]
		for _, topUp := range k.TopUps {
			if len(topUp.Period) == len(layout) {
				w.addTopUp(topUp)
			}
		}
		// Days and months are always counted, so a limit that is added midway sees what was already used.
		if followsCalendar || w.limited() {
			whole.Windows = append(whole.Windows, w)
		}
	}
	all := []Meter{whole}
	for _, limit := range terms.ModelLimits {
		meter := Meter{
			Model: string(limit.Model), Pattern: limit.Model.LuaPattern(),
			Weight: weight, Concurrency: int64(limit.Concurrency), Windows: []Window{},
		}
		for _, w := range windows(limit.Limits) {
			if w.limited() {
				meter.Windows = append(meter.Windows, w)
			}
		}
		all = append(all, meter)
	}
	return all
}

// PeriodLayouts gives, for the windows that follow the calendar, the time layout that names one period.
var PeriodLayouts = map[string]string{"day": time.DateOnly, "month": "2006-01"}

func windows(limits policy.Limits) []Window {
	requests, tokens, budget := limits.Requests.All(), limits.Tokens.All(), limits.Budget.All()
	all := make([]Window, len(policy.WindowNames))
	for i, name := range policy.WindowNames {
		all[i] = Window{Name: name, Requests: int64(requests[i]), Tokens: int64(tokens[i]), Money: int64(budget[i].Amount)}
	}
	return all
}

func (w *Window) limited() bool {
	return w.Requests > 0 || w.Tokens > 0 || w.Money > 0 || w.Reduced != nil
}

func (w *Window) addTopUp(topUp key.TopUp) {
	if w.TopUps == nil {
		w.TopUps = map[string]*Extra{}
	}
	extra := cmp.Or(w.TopUps[topUp.Period], &Extra{})
	extra.Tokens += topUp.Tokens
	extra.Money += int64(topUp.Budget)
	w.TopUps[topUp.Period] = extra
}
