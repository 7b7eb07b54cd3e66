package snapshot

import (
	"fmt"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/threshold"
)

type route struct {
	Name    string          `json:"name"`
	ID      uint32          `json:"id"`
	Prefix  string          `json:"prefix"`
	Hosts   []policy.Host   `json:"hosts,omitempty"`
	Methods []policy.Method `json:"methods,omitempty"`
	BuiltIn bool            `json:"built_in,omitempty"`
	Shadow  bool            `json:"shadow,omitempty"`
	Exempt  bool            `json:"exempt,omitempty"`
	LLM     *routeLLM       `json:"llm,omitempty"`
	Agent   *routeAgent     `json:"agent,omitempty"`
	ladder
	// NoChallenge sheds the browsers that would be challenged.
	NoChallenge bool `json:"no_challenge,omitempty"`
	// Crawlers replaces the steps for a verified crawler.
	Crawlers *pace `json:"crawlers,omitempty"`
	// Steps holds until Ends. After that Daily, the last day without promos or postures, repeats.
	Steps []step `json:"steps"`
	Ends  int64  `json:"ends"`
	Daily []step `json:"daily"`
}

type step struct {
	From  float64 `json:"from"`
	Rate  float64 `json:"rate"`
	Burst float64 `json:"burst"`
	// Newcomers is the rate that clients with no history share on one node, in defence.
	Newcomers float64 `json:"newcomers,omitempty"`
	Bucket    string  `json:"bucket"`
}

// span is the time that a snapshot covers.
type span struct {
	ends         time.Time
	steps, daily threshold.Timeline
}

func newSpan(in threshold.Inputs, now time.Time) span {
	year, month, day := now.In(in.Policy.Location()).Date()
	// An hour early, for an edge whose clock has not reached this midnight yet.
	starts := in.Policy.DayStart(year, month, day).Add(-time.Hour)
	s := span{ends: in.Policy.DayStart(year, month, day+2)}
	s.steps = in.Timeline(starts, s.ends)
	usual := in
	usual.Promos, usual.Stances = nil, nil
	s.daily = usual.Timeline(s.ends.Add(-24*time.Hour), s.ends)
	return s
}

func compileRoute(r *policy.Route, s span, nodes int, crawlers *pace) route {
	compiled := route{
		Name: r.Name, ID: policy.RouteID(r.Name), Prefix: policy.LowerASCII(r.Prefix), Hosts: r.Hosts, Methods: r.Methods,
		BuiltIn: r.BuiltIn(), Shadow: r.Mode == policy.Shadow, Exempt: r.Exempt, NoChallenge: r.Challenge != nil && !*r.Challenge,
		ladder: compileLadder(r), Steps: compileSteps(r, s.steps, nodes), Ends: s.ends.Unix(), Daily: compileSteps(r, s.daily, nodes),
	}
	if r.PacesCrawlers() {
		compiled.Crawlers = crawlers
	}
	if r.Has(policy.LLMGuard) {
		compiled.LLM = compileRouteLLM(r.LLM)
	}
	return compiled
}

func compileSteps(r *policy.Route, line threshold.Timeline, nodes int) []step {
	var steps []step
	for _, s := range line.Steps(r) {
		steps = append(steps, step{float64(s.From.UnixMilli()) / 1000, s.Rate, s.Burst, s.Newcomers / float64(nodes), bucketName(r.Name, s.Burst/s.Rate)})
	}
	return steps
}

// bucketName starts the key of each client's counter. A counter holds its client's debt in seconds, which keeps
// its meaning while the window, burst ÷ rate, stays the same, as it does when a limit is scaled. Any other
// change starts fresh counters.
func bucketName(owner string, window float64) string {
	return digest(fmt.Appendf(nil, "%s %.3g", owner, window))[:10]
}

// pace is a limit that does not change with time.
type pace struct {
	Interval float64 `json:"interval"`
	Window   float64 `json:"window"`
	Bucket   string  `json:"bucket"`
}

// crawlerPace has one bucket for all routes, under a name that no route can have.
func crawlerPace(p *policy.Policy) *pace {
	rules := p.CrawlerRules()
	window := float64(rules.Burst) / rules.Rate.PerSecond()
	return &pace{1 / rules.Rate.PerSecond(), window, bucketName("(crawlers)", window)}
}
