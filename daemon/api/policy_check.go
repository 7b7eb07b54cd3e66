package api

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tideweir/tideweir/daemon/policy"
)

// PolicyCheck is what applying a policy would do.
type PolicyCheck struct {
	Valid    bool            `json:"valid"`
	Version  int             `json:"version" doc:"Of the policy in force"`
	Problems []PolicyProblem `json:"problems"`
	Warnings []string        `json:"warnings"`
	Policy   json.RawMessage `json:"policy,omitempty" doc:"As it was written, in JSON"`
	Limits   []LimitChange   `json:"limits" doc:"The routes whose limits of this moment would change"`
}

// PolicyProblem is one thing wrong with a policy.
type PolicyProblem struct {
	Line    int    `json:"line" doc:"From 1; 0 when no one line is at fault"`
	Field   string `json:"field"`
	Message string `json:"message"`
}

// LimitChange lacks before for a new route, and after for one that goes.
type LimitChange struct {
	Route  string          `json:"route"`
	Before *RouteThreshold `json:"before,omitempty"`
	After  *RouteThreshold `json:"after,omitempty"`
}

type checkInput struct {
	RawBody []byte `contentType:"application/yaml"`
}

func (s *server) addPolicyCheck() {
	add(s, endpoint{call: "POST /policy/check", summary: "Show what a policy would do, and apply nothing", roles: readers, maxBody: policy.MaxBytes},
		func(ctx context.Context, in *checkInput) (*reply[PolicyCheck], error) {
			current, now := s.control.Rules(), s.control.Now()
			check := PolicyCheck{Version: current.Version, Problems: []PolicyProblem{}, Warnings: []string{}, Limits: []LimitChange{}}
			next, err := s.control.CheckPolicy(ctx, in.RawBody)
			if problems, ok := errors.AsType[policy.Problems](err); ok {
				for _, problem := range problems {
					check.Problems = append(check.Problems, PolicyProblem(problem))
				}
				return with(check, nil)
			}
			if err != nil {
				return nil, err
			}
			check.Valid, check.Warnings = true, append(check.Warnings, next.Policy.Warnings()...)
			check.Limits = append(check.Limits, limitChanges(thresholdsAt(current, now), thresholdsAt(next, now))...)
			check.Policy, err = json.Marshal(next.Policy)
			return with(check, err)
		})
}

func limitChanges(before, after []RouteThreshold) []LimitChange {
	var changes []LimitChange
	places := map[string]int{}
	for i, t := range after {
		places[t.Name], changes = i, append(changes, LimitChange{Route: t.Name, After: &t})
	}
	for _, t := range before {
		if i, stays := places[t.Name]; stays {
			changes[i].Before = &t
		} else {
			changes = append(changes, LimitChange{Route: t.Name, Before: &t})
		}
	}
	return slices.DeleteFunc(changes, func(c LimitChange) bool { return c.Before != nil && c.After != nil && *c.Before == *c.After })
}
