package policy

import (
	"fmt"
	"regexp"
	"slices"
)

// Scope names the routes that keys with that scope are meant for.
type Scope struct {
	Name   string   `json:"name"`
	Routes []string `json:"routes,omitzero"`
}

// ScopesOutside returns the scopes that list their routes, and leave this one out.
func (p *Policy) ScopesOutside(route string) (names []string) {
	for _, scope := range p.Scopes {
		if scope.Routes != nil && !slices.Contains(scope.Routes, route) {
			names = append(names, scope.Name)
		}
	}
	return names
}

func (r *reader) checkScopes(p *Policy) {
	names, routes := map[string]bool{}, map[string]bool{StaticRoute: true, DefaultRoute: true}
	for _, route := range p.Routes {
		routes[route.Name] = true
	}
	for i, scope := range p.Scopes {
		at := fmt.Sprintf("scopes[%d]", i)
		r.checkName(at, scope.Name, names)
		for j, route := range scope.Routes {
			if !routes[route] {
				r.fail(fmt.Sprintf("%s.routes[%d]", at, j), "there is no route named %q", route)
			}
		}
	}
}

// NamePattern is what the names of new keys must look like: a form such as team-project-env, in which each
// word stands for any word, or else a regular expression for the whole name.
type NamePattern struct {
	text       string
	expression *regexp.Regexp
}

var (
	nameForm     = regexp.MustCompile(`^[\pL\pN]+([-_.:/][\pL\pN]+)+$`)
	nameFormWord = regexp.MustCompile(`[\pL\pN]+`)
)

func (n *NamePattern) parse(text string) (err error) {
	expression := text
	if nameForm.MatchString(text) {
		expression = nameFormWord.ReplaceAllLiteralString(regexp.QuoteMeta(text), nameFormWord.String())
	}
	n.text = text
	if n.expression, err = regexp.Compile(`^(?:` + expression + `)$`); err != nil || text == "" || len(text) > 500 {
		return fmt.Errorf("%q is neither a form such as team-project-env nor a regular expression of up to 500 bytes", text)
	}
	return nil
}

// Allows reports whether a name fits. With no pattern, every name does.
func (n NamePattern) Allows(name string) bool {
	return n.expression == nil || n.expression.MatchString(name)
}

func (n NamePattern) String() string { return n.text }

func (n NamePattern) MarshalText() ([]byte, error) { return []byte(n.text), nil }
