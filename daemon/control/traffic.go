package control

import (
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/stats"
)

// eventDelay is how long after a second's end its events have usually been read.
const eventDelay = 300 * time.Millisecond

// Traffic is what came lately, against what was expected. Each list has a rate per second for each step.
type Traffic struct {
	Route      string    `json:"route,omitempty"`
	Start      int64     `json:"start" doc:"Unix time of the first step"`
	Step       int64     `json:"step" doc:"Seconds"`
	Actions    Actions   `json:"actions"`
	LLMRefused []float32 `json:"llm_refused" doc:"Refused by the llm guard, after the flood guard had passed and counted them"`
	Baseline   []float32 `json:"baseline" doc:"With promos; 0 where nothing has been learned"`
	Low        []float32 `json:"low"`
	High       []float32 `json:"high"`
	Threshold  []float32 `json:"threshold" doc:"Above it, traffic is a surge; 0 where it is not known"`
	Unlearned  []string  `json:"unlearned" doc:"Routes with traffic that the baseline leaves out"`
}

// Actions divides the requests by what was done with them.
type Actions struct {
	Allow     []float32 `json:"allow"`
	Observe   []float32 `json:"observe"`
	Delay     []float32 `json:"delay"`
	Degrade   []float32 `json:"degrade"`
	Shadow    []float32 `json:"shadow" doc:"Passed as they were only thanks to shadow mode"`
	Challenge []float32 `json:"challenge"`
	Captcha   []float32 `json:"captcha"`
	Throttle  []float32 `json:"throttle"`
	Ban       []float32 `json:"ban"`
	Solved    []float32 `json:"solved"`
}

// windowStart returns the Unix time of the first of the latest whole steps.
func (c *Control) windowStart(step int64, count int) int64 {
	return (c.Now().Add(-eventDelay).Unix()/step - int64(count)) * step
}

// Traffic returns the latest steps of 1 or 60 seconds of a route, or of the site.
func (c *Control) Traffic(route string, step int64, count int) (Traffic, error) {
	rules := c.Rules()
	if err := rules.checkRoute(route); err != nil {
		return Traffic{}, err
	}
	if step == 1 && count > stats.LiveSeconds {
		return Traffic{}, fault.Invalid("points", "only %d steps of a second are kept", stats.LiveSeconds)
	}
	start, routes := c.windowStart(step, count), rules.Routes
	if route != "" {
		routes = []policy.Route{*rules.Route(route)}
	}
	unlearned := []string{}
	c.watch.Lock()
	points := c.watch.traffic.Points(route, start, step, count)
	for _, r := range routes {
		if c.watch.traffic.SeenSince(r.Name, start) {
			unlearned = append(unlearned, r.Name)
		}
	}
	c.watch.Unlock()

	rates := func(series stats.Series) []float32 {
		line := make([]float32, count)
		for i := range points {
			line[i] = float32(points[i][series]) / float32(step)
		}
		return line
	}
	t := Traffic{Route: route, Start: start, Step: step, LLMRefused: rates(stats.LLMRefused), Actions: Actions{
		rates(stats.Allow), rates(stats.Observe), rates(stats.Delay), rates(stats.Degrade), rates(stats.Shadow),
		rates(stats.Challenge), rates(stats.Captcha), rates(stats.Throttle), rates(stats.Ban), rates(stats.Answer),
	}}
	t.expect(rules, routes, count)
	moment := rules.MomentAt(c.Now())
	t.Unlearned = slices.DeleteFunc(unlearned, func(name string) bool { return moment.Of(rules.Route(name)).Total != nil })
	return t, nil
}

// expect sums the routes' bands and thresholds for each step, by the rules now in force.
func (t *Traffic) expect(rules *Rules, routes []policy.Route, count int) {
	var low, baseline, high, threshold float64
	var until time.Time
	for i := range int64(count) {
		if at := time.Unix(t.Start+i*t.Step, 0); !at.Before(until) {
			moment := rules.MomentAt(at)
			low, baseline, high, threshold, until = 0, 0, 0, 0, moment.Until
			for r := range routes {
				limits := moment.Of(&routes[r])
				l, b, h := limits.Band()
				low, baseline, high, threshold = low+l, baseline+b, high+h, threshold+limits.TotalRate
			}
		}
		t.Low, t.Baseline = append(t.Low, float32(low)), append(t.Baseline, float32(baseline))
		t.High, t.Threshold = append(t.High, float32(high)), append(t.Threshold, float32(threshold))
	}
}

// Rates is a route's requests a second over the last minute.
type Rates struct {
	Rate    float64 `json:"rate" doc:"Requests a second over the last minute"`
	Refused float64 `json:"refused_rate"`
	Shadow  float64 `json:"shadow_rate" doc:"Passed as they were only thanks to shadow mode"`
}

// Rates returns those of a route.
func (c *Control) Rates(route string) Rates {
	const seconds = 60
	c.watch.Lock()
	points := c.watch.traffic.Points(route, c.windowStart(1, seconds), 1, seconds)
	c.watch.Unlock()
	var all, refused, shadow float64
	for _, p := range points {
		all += p.Requests(stats.Allow, stats.Answer)
		refused += p.Requests(stats.Challenge, stats.Ban) + float64(p[stats.LLMRefused])
		shadow += float64(p[stats.Shadow])
	}
	return Rates{all / seconds, refused / seconds, shadow / seconds}
}
