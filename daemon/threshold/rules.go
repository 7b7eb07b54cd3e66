package threshold

import (
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/trial"
)

// Rules is the inputs with their routes ready for use, and the trial if one is running. It is replaced
// whole and never changed.
type Rules struct {
	Inputs
	// Routes is the policy's AllRoutes.
	Routes []policy.Route
	// Trial is nil when none is running.
	Trial *trial.Trial

	byID      map[uint32]*policy.Route
	candidate *Rules
}

// WithPolicy returns the rules with another policy in force.
func (r Rules) WithPolicy(p *policy.Policy) Rules {
	r.Policy, r.Calendar, r.Routes = p, p.Calendar(), p.AllRoutes()
	r.byID = make(map[uint32]*policy.Route, len(r.Routes))
	for i, route := range r.Routes {
		r.byID[policy.RouteID(route.Name)] = &r.Routes[i]
	}
	return r
}

// WithTrial returns the rules with a trial of a candidate policy, or with none if terms is nil.
func (r Rules) WithTrial(terms *trial.Trial, candidate *policy.Policy) Rules {
	if r.Trial, r.candidate = terms, nil; terms != nil {
		r.candidate = new(Rules{}.WithPolicy(candidate))
	}
	return r
}

// Candidate returns the rules of the clients in a trial: its policy, with everything else as for the others.
func (r *Rules) Candidate() *Rules {
	candidate := *r.candidate
	candidate.Promos, candidate.Learned, candidate.Stances = r.Promos, r.Learned, r.Stances
	return &candidate
}

// ArmOf returns a client's arm, or "" when no trial is running.
func (r *Rules) ArmOf(id client.ID) trial.Arm {
	if r.Trial == nil {
		return ""
	}
	return r.Trial.ArmOf(id)
}

// RouteByID returns the route that an event names, or nil.
func (r *Rules) RouteByID(id uint32) *policy.Route { return r.byID[id] }

// Route returns the route with a name, or nil.
func (r *Rules) Route(name string) *policy.Route {
	if route := r.byID[policy.RouteID(name)]; route != nil && route.Name == name {
		return route
	}
	return nil
}
