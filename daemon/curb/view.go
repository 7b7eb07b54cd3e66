package curb

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// LiveProfile is how a source calls.
type LiveProfile struct {
	Source
	Route    string    `json:"route" doc:"Of its latest call"`
	Seen     time.Time `json:"seen"`
	Learning bool      `json:"learning" doc:"It has no baseline of its own yet"`
	Rate     float64   `json:"rate" doc:"Calls a second, over the last three"`
	Baseline float64   `json:"baseline" doc:"Usual calls in a second that has any"`
	// TokenRate and TokenBaseline are of estimated input.
	TokenRate     float64 `json:"token_rate" doc:"Input tokens a second, over the last three"`
	TokenBaseline float64 `json:"token_baseline"`
	MalformedRate float64 `json:"malformed_rate" doc:"Malformed or oversized requests a second"`
	ErrorShare    float64 `json:"error_share" doc:"Of about the last 100 calls, those that got 429 or 5xx from the upstream"`
	InFlight      int     `json:"in_flight"`
	Tokens        Spread  `json:"tokens" doc:"Input and output of a call"`
	Prompts       Spread  `json:"prompt_tokens"`
	Millis        Spread  `json:"milliseconds" doc:"Time in flight"`
	Curb          *Curb   `json:"curb,omitempty"`
}

func (s *source) profile(now time.Time) LiveProfile {
	round := func(value float64) float64 { return math.Round(100*value) / 100 }
	rate := func(m measure) float64 { return round(s.pulse.last(3, now, m).sum / 3) }
	p := LiveProfile{
		Source: s.Source, Route: s.route, Seen: s.seen, Learning: !s.known(),
		Rate: rate(calls), Baseline: round(s.averages[calls].value()), TokenRate: rate(tokens), TokenBaseline: round(s.averages[tokens].value()),
		MalformedRate: rate(malformed), ErrorShare: round(s.failures), InFlight: s.running,
		Tokens: s.tokens.summary(), Prompts: s.prompts.summary(), Millis: s.millis.summary(),
	}
	if s.curb != nil {
		p.Curb = new(s.curb.Curb)
	}
	return p
}

func (s Source) compare(other Source) int {
	return cmp.Or(cmp.Compare(s.Owner, other.Owner), cmp.Compare(s.Type, other.Type), cmp.Compare(s.Model, other.Model))
}

// Of returns an owner's profiles, that of all its calls first.
func (p *Profiles) Of(owner string, now time.Time) (profiles []LiveProfile) {
	for _, s := range p.sources {
		if s.Owner == owner {
			profiles = append(profiles, s.profile(now))
		}
	}
	slices.SortFunc(profiles, func(a, b LiveProfile) int { return a.compare(b.Source) })
	return profiles
}

// Owners returns each key's and group's profile as a whole, the busiest first.
func (p *Profiles) Owners(now time.Time) (profiles []LiveProfile) {
	for _, s := range p.sources {
		if s.Type == "" {
			profiles = append(profiles, s.profile(now))
		}
	}
	slices.SortFunc(profiles, func(a, b LiveProfile) int {
		return cmp.Or(cmp.Compare(b.Rate, a.Rate), cmp.Compare(b.Baseline, a.Baseline), a.compare(b.Source))
	})
	return profiles
}

// Curbs returns every curb, in the order of their sources.
func (p *Profiles) Curbs() (curbs []Curb) {
	for s := range p.active {
		if s.curb != nil {
			curbs = append(curbs, s.curb.Curb)
		}
	}
	slices.SortFunc(curbs, func(a, b Curb) int { return a.compare(b.Source) })
	return curbs
}
