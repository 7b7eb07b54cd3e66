package policy

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"regexp"
	"slices"
	"strings"
)

// The built-in routes take the requests that no route of the policy matches.
const (
	StaticRoute  = "static"
	DefaultRoute = "default"
)

// Route is a set of requests with one limit.
type Route struct {
	Name      string    `json:"name"`
	Prefix    string    `json:"prefix,omitzero"`
	Hosts     []Host    `json:"hosts,omitzero"`
	Methods   []Method  `json:"methods,omitzero"`
	Mode      Mode      `json:"mode,omitzero"`
	Exempt    bool      `json:"exempt,omitzero"`
	Sensitive bool      `json:"sensitive,omitzero"`
	Challenge *bool     `json:"challenge,omitzero"`
	Guards    []Guard   `json:"guards,omitzero"`
	Device    Device    `json:"device,omitzero"`
	Risk      RouteRisk `json:"risk,omitzero"`
	Limit     Limit     `json:"limit,omitzero"`
	LLM       RouteLLM  `json:"llm,omitzero"`
	Agent     Agent     `json:"agent,omitzero"`
	Scale     Scale     `json:"scale,omitzero"`
}

// Limit is what one client may send to a route, before periods and promos scale it.
type Limit struct {
	Rate    Rate  `json:"rate,omitzero"`
	Burst   Count `json:"burst,omitzero"`
	Fixed   bool  `json:"fixed,omitzero"`
	Floor   Rate  `json:"floor,omitzero"`
	Ceiling Rate  `json:"ceiling,omitzero"`
	// Delay is how long a request may wait for a token.
	Delay Latency `json:"delay,omitzero"`
	// Total is the usual rate of all clients together.
	Total Rate `json:"total,omitzero"`
}

// Guard names a check that a route asks for.
type Guard string

const (
	FloodGuard Guard = "flood"
	LLMGuard   Guard = "llm"
	AgentGuard Guard = "agent"
)

func (g *Guard) parse(text string) error { return oneOf(g, text, FloodGuard, LLMGuard, AgentGuard) }

// Method is an HTTP method in capitals.
type Method string

var methods = strings.Fields(`GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT QUERY
	PROPFIND PROPPATCH MKCOL COPY MOVE LOCK UNLOCK REPORT SEARCH PURGE`)

func (m *Method) parse(text string) error {
	if *m = Method(strings.ToUpper(text)); !slices.Contains(methods, string(*m)) {
		return fmt.Errorf("%q is not an HTTP method", text)
	}
	return nil
}

// Host is a host name in lower case, as Nginx's $host gives it.
type Host string

var hostText = regexp.MustCompile(`^([a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])$`)

func (h *Host) parse(text string) error {
	if *h = Host(strings.TrimSuffix(strings.ToLower(text), ".")); !hostText.MatchString(string(*h)) {
		return fmt.Errorf("%q is not a host name; write it in ASCII, without scheme, port or wildcard", text)
	}
	return nil
}

// RouteID is the number that stands for a route in events. It depends on the name alone, so events
// that were sent under an earlier policy still find their route.
func RouteID(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

// Has reports whether the route asks for a guard.
func (r *Route) Has(guard Guard) bool { return slices.Contains(r.Guards, guard) }

// BuiltIn reports whether the route is static or default.
func (r *Route) BuiltIn() bool { return r.Name == StaticRoute || r.Name == DefaultRoute }

// AllRoutes returns the routes in matching order, ending with static and default, with defaults filled in.
func (p *Policy) AllRoutes() []Route {
	builtIn := map[string]Route{StaticRoute: {Name: StaticRoute}, DefaultRoute: {Name: DefaultRoute}}
	routes := make([]Route, 0, len(p.Routes)+2)
	for _, route := range p.Routes {
		if route.BuiltIn() {
			builtIn[route.Name] = route
		} else {
			routes = append(routes, route)
		}
	}
	routes = append(routes, builtIn[StaticRoute], builtIn[DefaultRoute])
	for i, route := range routes {
		routes[i] = route.withDefaults(p)
	}
	return routes
}

func (r Route) withDefaults(p *Policy) Route {
	r.Prefix = cmp.Or(r.Prefix, "/")
	r.Mode = cmp.Or(r.Mode, p.Mode, Enforce)
	// Servers answer HEAD by running their GET handler, so it must not be a way round a GET route.
	if slices.Contains(r.Methods, "GET") && !slices.Contains(r.Methods, "HEAD") {
		r.Methods = append(slices.Clone(r.Methods), "HEAD")
	}
	rate, burst := Rate{30, "s"}, Count(300)
	switch {
	case r.Limit.Rate != Rate{}:
		rate, burst = r.Limit.Rate, Count(math.Ceil(r.Limit.Rate.count))
	case r.Has(LLMGuard):
		rate, burst = Rate{200, "s"}, 2000 // callers are servers, and keys have limits of their own
	case r.Name == StaticRoute:
		rate, burst = Rate{100, "s"}, 1000
	}
	r.Limit.Rate, r.Limit.Burst = rate, cmp.Or(r.Limit.Burst, burst)
	if r.Has(AgentGuard) {
		r.Agent = r.Agent.over(p.Agent.over(defaultAgent))
		r.Limit.Delay = cmp.Or(r.Limit.Delay, r.Agent.MaxWait)
	}
	return r
}

// Warnings lists what a valid policy asks for and will not get.
func (p *Policy) Warnings() []string {
	var warnings []string
	for _, route := range p.AllRoutes() {
		if route.Has(AgentGuard) && route.Limit.Delay > route.Agent.MaxWait {
			warnings = append(warnings, fmt.Sprintf("route %q: no request waits for its limit.delay, which is above agent.max_wait", route.Name))
		}
	}
	return warnings
}
