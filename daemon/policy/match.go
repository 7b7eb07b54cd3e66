package policy

import (
	"slices"
	"strings"
)

// StaticTypes are the file endings of the built-in route static.
var StaticTypes = strings.Fields(`css js mjs map wasm png jpg jpeg gif webp avif svg ico bmp
	woff woff2 ttf otf eot mp3 mp4 m4s webm ogg`)

// LowerASCII lowers A to Z alone, as Lua's string.lower does. Paths are matched in lower case because
// many backends take /LOGIN for /login.
func LowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// Matcher finds the route of a request. The edge has the same rule in lua/tideweir/routes.lua;
// lua/spec/vectors/routes.json pins the two together.
type Matcher struct {
	// Routes is the policy's AllRoutes, which Match indexes.
	Routes   []Route
	byPrefix map[string][]int
	lengths  []int
	static   map[string]bool
}

// NewMatcher prepares a policy's routes for matching.
func NewMatcher(p *Policy) *Matcher {
	m := &Matcher{Routes: p.AllRoutes(), byPrefix: map[string][]int{}, static: map[string]bool{}}
	for i, route := range m.Routes[:len(m.Routes)-2] {
		prefix := LowerASCII(route.Prefix)
		m.byPrefix[prefix] = append(m.byPrefix[prefix], i)
		m.lengths = append(m.lengths, len(prefix))
	}
	slices.Sort(m.lengths)
	m.lengths = slices.Compact(m.lengths)
	for _, ending := range StaticTypes {
		m.static[ending] = true
	}
	return m
}

// Match returns the index in Routes of the first route that takes a request. The path is normalised as
// Nginx's $uri is, and the host as $host is.
func (m *Matcher) Match(host, method, path string) int {
	path = LowerASCII(path)
	static := len(m.Routes) - 2
	best := static + 1
	if dot := strings.LastIndexByte(path, '.'); dot >= 0 && m.static[path[dot+1:]] && (method == "GET" || method == "HEAD") {
		best = static
	}
	for _, length := range m.lengths {
		if length > len(path) {
			break
		}
		for _, i := range m.byPrefix[path[:length]] {
			if i < best && m.Routes[i].accepts(Host(host), Method(method)) {
				best = i
			}
		}
	}
	return best
}

func (r *Route) accepts(host Host, method Method) bool {
	return (len(r.Hosts) == 0 || slices.Contains(r.Hosts, host)) &&
		(len(r.Methods) == 0 || slices.Contains(r.Methods, method))
}
