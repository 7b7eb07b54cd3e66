package policy

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const (
	maxRoutes      = 5000
	maxPrefixBytes = 1024
	maxBurst       = 1e9
)

func (r *reader) checkRoutes(p *Policy) {
	if len(p.Routes) > maxRoutes {
		r.fail("routes", "has more than %d entries", maxRoutes)
		return
	}
	names, ids := map[string]bool{}, map[uint32]string{}
	earlier := map[string][]Route{} // by prefix
	for i, written := range p.Routes {
		at := fmt.Sprintf("routes[%d]", i)
		route := written.withDefaults(p)
		r.checkName(at, route.Name, names)
		if other, taken := ids[RouteID(route.Name)]; taken {
			r.fail(at+".name", "has the same checksum as %q; rename one of them", other)
		}
		ids[RouteID(route.Name)] = route.Name
		r.checkPrefix(at+".prefix", route.Prefix)
		r.checkLimit(at+".limit", route.Limit)
		r.checkRouteLLM(at+".llm", p, route)
		r.checkScale(at+".scale", route)
		if route.Has(AgentGuard) {
			r.checkAgent(at+".agent", written.Agent, route.Agent)
		} else if !reflect.ValueOf(written.Agent).IsZero() {
			r.fail(at+".agent", "has no effect without guards: [agent]")
		}

		switch {
		case route.BuiltIn():
			if route.Prefix != "/" || route.Hosts != nil || route.Methods != nil {
				r.fail(at, "%q is a built-in route and takes no prefix, hosts or methods", route.Name)
			}
		case r.failed[at] || r.failed[at+".prefix"] || r.failed[at+".hosts"] || r.failed[at+".methods"]:
		default:
			if shadowing := takenBy(route, earlier); shadowing != nil {
				r.fail(at, "route %q is unreachable: all its requests go to %s first", route.Name, strings.Join(shadowing, " and "))
			}
			prefix := LowerASCII(route.Prefix)
			earlier[prefix] = append(earlier[prefix], route)
		}
	}
}

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

func (r *reader) checkPrefix(at, prefix string) {
	switch {
	case !strings.HasPrefix(prefix, "/"):
		r.fail(at, "%q must start with a slash", prefix)
	case len(prefix) > maxPrefixBytes:
		r.fail(at, "is longer than %d bytes", maxPrefixBytes)
	case strings.ContainsAny(prefix, "?#*"):
		r.fail(at, "%q is compared as plain text with the start of the path, so it takes no wildcard or query", prefix)
	case percentEscape.MatchString(prefix) || path.Clean(prefix+"x") != prefix+"x":
		r.fail(at, "%q can never match: paths are decoded, and lose their double slashes and dots, first", prefix)
	}
}

func (r *reader) checkLimit(at string, limit Limit) {
	if limit.Burst > maxBurst {
		r.fail(at+".burst", "is above %d", int(maxBurst))
	}
	if ceiling := limit.Ceiling.PerSecond(); ceiling > 0 && limit.Floor.PerSecond() > ceiling {
		r.fail(at+".floor", "%s is above the ceiling, %s", limit.Floor, limit.Ceiling)
	}
}

// takenBy names the earlier routes that between them match every request of a route, or returns nil.
func takenBy(route Route, earlier map[string][]Route) []string {
	var wider []Route
	prefix := LowerASCII(route.Prefix)
	for length := range len(prefix) {
		wider = append(wider, earlier[prefix[:length+1]]...)
	}
	var names []string
	// The empty host or method stands for those that no route lists.
	for _, host := range orAny(route.Hosts) {
		for _, method := range orAny(route.Methods) {
			first := slices.IndexFunc(wider, func(other Route) bool { return other.accepts(host, method) })
			if first < 0 {
				return nil
			}
			names = append(names, fmt.Sprintf("%q", cmp.Or(wider[first].Name, "an unnamed route")))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func orAny[T ~string](list []T) []T {
	if len(list) == 0 {
		return []T{""}
	}
	return list
}
