package policy

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxDelay = Latency(10 * time.Minute)

// Risk says how clients' behaviour is scored, and what a score leads to.
type Risk struct {
	Enabled *bool            `json:"enabled,omitzero"`
	Botnets *bool            `json:"botnets,omitzero"`
	Cookie  *bool            `json:"device_cookie,omitzero"`
	Cutoffs Cutoffs          `json:"cutoffs,omitzero"`
	Weights Signals[*Points] `json:"weights,omitzero"`
}

// RouteRisk is what a route changes of the policy's Risk.
type RouteRisk struct {
	Enabled     *bool            `json:"enabled,omitzero"`
	Weights     Signals[*Points] `json:"weights,omitzero"`
	FailedLogin []Status         `json:"failed_login,omitzero"`
}

// Cutoffs are the scores at which the rungs begin, in a normal posture.
type Cutoffs struct {
	Observe   Count `json:"observe,omitzero"`
	Challenge Count `json:"challenge,omitzero"`
	Captcha   Count `json:"captcha,omitzero"`
	Ban       Count `json:"ban,omitzero"`
}

// Signals holds one value for each thing that can add to a risk score.
type Signals[T any] struct {
	Rate         T `json:"rate,omitzero"`
	Pace         T `json:"pace,omitzero"`
	Assets       T `json:"assets,omitzero"`
	Headers      T `json:"headers,omitzero"`
	Errors       T `json:"errors,omitzero"`
	FailedLogins T `json:"failed_logins,omitzero"`
	Habit        T `json:"habit,omitzero"`
	Defiance     T `json:"defiance,omitzero"`
	Botnet       T `json:"botnet,omitzero"`

	Repetition  T `json:"repetition,omitzero"`
	Challenges  T `json:"challenges,omitzero"`
	Sensitive   T `json:"sensitive,omitzero"`
	Concurrency T `json:"concurrency,omitzero"`
	Timing      T `json:"timing,omitzero"`
	Jumps       T `json:"jumps,omitzero"`
	Dynamic     T `json:"dynamic,omitzero"`
	Writes      T `json:"writes,omitzero"`
	LoggedOut   T `json:"logged_out,omitzero"`
	Connections T `json:"connections,omitzero"`
}

// SignalNames is in the order of All.
var SignalNames = fieldNames(reflect.TypeFor[Signals[Points]]())

// All returns the values in the order of the fields.
func (s *Signals[T]) All() [19]*T {
	return [...]*T{
		&s.Rate, &s.Pace, &s.Assets, &s.Headers, &s.Errors, &s.FailedLogins, &s.Habit, &s.Defiance, &s.Botnet,
		&s.Repetition, &s.Challenges, &s.Sensitive, &s.Concurrency, &s.Timing, &s.Jumps, &s.Dynamic, &s.Writes, &s.LoggedOut, &s.Connections,
	}
}

var defaultWeights = Signals[Points]{
	Rate: 30, Pace: 25, Assets: 35, Headers: 20, Errors: 55, FailedLogins: 70, Habit: 55, Defiance: 40, Botnet: 55,
	Repetition: 25, Challenges: 20, Sensitive: 20, Concurrency: 20, Timing: 10, Jumps: 10, Dynamic: 5, Writes: 5, LoggedOut: 5, Connections: 5,
}

// Points are a part of a risk score.
type Points uint8

func (p *Points) parse(text string) error {
	number, err := strconv.ParseUint(text, 10, 8)
	if err != nil || number > 100 {
		return fmt.Errorf("%q is not a whole number from 0 to 100", text)
	}
	*p = Points(number)
	return nil
}

// Status is that of an HTTP reply.
type Status uint16

func (s *Status) parse(text string) error {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil || number < 200 || number > 599 {
		return fmt.Errorf("%q is not an HTTP status from 200 to 599", text)
	}
	*s = Status(number)
	return nil
}

// Device names the application's own cookie or header that tells its users apart.
type Device struct {
	Cookie string `json:"cookie,omitzero"`
	Header string `json:"header,omitzero"`
}

// Variable returns the name of the Nginx variable that holds the device, or "".
func (d Device) Variable() string {
	switch {
	case d.Cookie != "":
		return "cookie_" + d.Cookie
	case d.Header != "":
		return "http_" + strings.ReplaceAll(strings.ToLower(d.Header), "-", "_")
	}
	return ""
}

// RiskRules are what holds for one route.
type RiskRules struct {
	Enabled, Botnets bool
	Cutoffs          Cutoffs
	Weights          Signals[Points]
	FailedLogin      []Status
}

func isOn(switches ...*bool) bool { return *cmp.Or(append(switches, new(true))...) }

// OffersCookie reports whether browsers are given a device cookie.
func (p *Policy) OffersCookie() bool { return isOn(p.Risk.Cookie, p.Risk.Enabled) }

func (p *Policy) cutoffs() Cutoffs {
	c := p.Risk.Cutoffs
	return Cutoffs{cmp.Or(c.Observe, 30), cmp.Or(c.Challenge, 50), cmp.Or(c.Captcha, 70), cmp.Or(c.Ban, 90)}
}

// Scored reports whether behaviour counts on a route. The callers of an LLM or an agents' endpoint are
// programs, with guards of their own.
func (r *Route) Scored() bool {
	return isOn(r.Risk.Enabled) && !r.Exempt && !r.Has(LLMGuard) && !r.Has(AgentGuard)
}

// RiskRules returns a route's rules with their defaults filled in.
func (p *Policy) RiskRules(route *Route) RiskRules {
	rules := RiskRules{
		Enabled: isOn(p.Risk.Enabled) && route.Scored(), Botnets: isOn(p.Risk.Botnets), Cutoffs: p.cutoffs(), Weights: defaultWeights,
		FailedLogin: route.Risk.FailedLogin,
	}
	own, general := route.Risk.Weights.All(), p.Risk.Weights.All()
	for i, weight := range rules.Weights.All() {
		*weight = *cmp.Or(*own[i], *general[i], weight)
	}
	if rules.FailedLogin == nil && route.Sensitive {
		rules.FailedLogin = []Status{401, 403, 422}
	}
	return rules
}

var headerName = regexp.MustCompile(`^[\w.-]{0,100}$`)

func (r *reader) checkRisk(p *Policy) {
	if c := p.cutoffs(); !slices.IsSorted([]Count{c.Observe, c.Challenge, c.Captcha, c.Ban, 101}) {
		r.fail("risk.cutoffs", "must not fall from observe (%d) to challenge (%d), captcha (%d) and ban (%d); 101 turns a rung off",
			c.Observe, c.Challenge, c.Captcha, c.Ban)
	}
	for i, route := range p.Routes {
		at := fmt.Sprintf("routes[%d]", i)
		if device := route.Device; device.Cookie != "" && device.Header != "" {
			r.fail(at+".device", "takes a cookie or a header, not both")
		} else if name := device.Cookie + device.Header; !headerName.MatchString(name) {
			r.fail(at+".device", "%q must be up to 100 letters, digits, dots, dashes or underscores", name)
		}
		if route.Limit.Delay > maxDelay {
			r.fail(at+".limit.delay", "is above %s", time.Duration(maxDelay))
		}
	}
}
