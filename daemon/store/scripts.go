package store

import (
	"embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/tideweir/tideweir/lua"
)

//go:embed redis/*.lua
var scripts embed.FS

var requireCall = regexp.MustCompile(`require\("([\w.]+)"\)`)

// link joins a script with the modules that it requires, since Redis has no require of its own. A
// name with dots is a module that the edge uses too.
func link(name string) string {
	var modules strings.Builder
	linked := map[string]bool{}
	var resolve func(name string) string
	resolve = func(name string) string {
		source, err := scripts.ReadFile("redis/" + name + ".lua")
		if strings.Contains(name, ".") {
			source, err = lua.Modules.ReadFile(strings.ReplaceAll(name, ".", "/") + ".lua")
		}
		if err != nil {
			panic(err)
		}
		return requireCall.ReplaceAllStringFunc(string(source), func(call string) string {
			module := requireCall.FindStringSubmatch(call)[1]
			variable := "module_" + strings.ReplaceAll(module, ".", "_")
			if !linked[module] {
				linked[module] = true
				body := resolve(module)
				fmt.Fprintf(&modules, "local %s = (function()\n%s\nend)()\n", variable, body)
			}
			return variable
		})
	}
	main := resolve(name)
	return modules.String() + main
}
