package store

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
)

//go:embed redis/*.lua
var scripts embed.FS

var requireCall = regexp.MustCompile(`require\("(\w+)"\)`)

// link joins a script with the modules that it requires, since Redis has no require of its own.
func link(name string) string {
	var modules strings.Builder
	linked := map[string]bool{}
	var resolve func(name string) string
	resolve = func(name string) string {
		source, err := scripts.ReadFile("redis/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		return requireCall.ReplaceAllStringFunc(string(source), func(call string) string {
			module := requireCall.FindStringSubmatch(call)[1]
			if !linked[module] {
				linked[module] = true
				body := resolve(module)
				fmt.Fprintf(&modules, "local module_%s = (function()\n%s\nend)()\n", module, body)
			}
			return "module_" + module
		})
	}
	main := resolve(name)
	return modules.String() + main
}
