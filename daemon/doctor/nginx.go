package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/tideweir/tideweir/daemon/nginxconf"
)

// Nginx says which Nginx to examine. What is empty is the system's.
type Nginx struct{ Program, Conf, Prefix string }

var (
	emergency   = regexp.MustCompile(`\[emerg\] (?:\d+#\d+: )?(.*)`)
	testedFile  = regexp.MustCompile(`configuration file (.+) test is successful`)
	lacksLua    = regexp.MustCompile(`unknown directive "(lua_|\w+_by_lua)|dlopen\(\) ".*(lua|ndk)\w*_module`)
	misplaced   = regexp.MustCompile(`(not allowed here|duplicate|already (defined|declared)).* in .*/(http|shared|sizes|redis-tls|guard|llm|llm-proxy)\.conf:\d+$`)
	lacksRights = regexp.MustCompile(`Permission denied|Operation not permitted`)
	// Of a second Lua block of one kind, Nginx says only "is duplicate".
	repeatsOurs = regexp.MustCompile(`^("(lua_\w+|\w+_by_lua\w*)" directive )?is duplicate`)
)

// Examine has Nginx test its configuration, then looks for what Nginx accepts but leaves a site unguarded.
func (n Nginx) Examine(ctx context.Context) []Finding {
	program, err := n.find()
	if err != nil && n == (Nginx{}) {
		return []Finding{checkConfig.found(Skipped, "this machine has no Nginx").fix("run tideweir doctor on each node too")}
	}
	if err != nil {
		return []Finding{checkConfig.found(Fault, "%v", err).fix("name the program with --nginx")}
	}
	args := []string{"-t"}
	if n.Conf != "" {
		args = append(args, "-c", n.Conf)
	}
	if n.Prefix != "" {
		args = append(args, "-p", n.Prefix, "-e", "stderr")
	}
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	tested := testedFile.FindSubmatch(output)
	if tested == nil {
		if refusal := emergency.FindSubmatch(output); refusal != nil {
			return []Finding{explainRefusal(string(refusal[1]))}
		}
		return []Finding{explainRefusal(cmp.Or(strings.TrimSpace(string(output)), fmt.Sprintf("%s -t said nothing: %v", program, err)))}
	}
	conf, err := nginxconf.Read(string(tested[1]))
	if err != nil {
		return []Finding{checkConfig.found(Warning, "Nginx accepts its configuration, but its includes were not checked: %v", err)}
	}
	return append([]Finding{checkConfig.found(OK, "Nginx accepts %s", tested[1])}, examineConf(conf)...)
}

func (n Nginx) find() (path string, err error) {
	if n.Program != "" {
		return exec.LookPath(n.Program)
	}
	for _, name := range []string{"openresty", "/usr/sbin/nginx", "nginx"} {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return path, err
}

func explainRefusal(message string) Finding {
	switch {
	case lacksLua.MatchString(message):
		return checkLua.found(Fault, "Nginx has not loaded the Lua module: %s", message).fix(
			"apt-get install libnginx-mod-http-lua lua-cjson lua-nginx-redis lua-nginx-string, " +
				"and keep `include /etc/nginx/modules-enabled/*.conf;` at the top of nginx.conf")
	case misplaced.MatchString(message) || repeatsOurs.MatchString(message):
		return checkIncludes.found(Fault, "an include is in the wrong place, or repeats a line of yours: %s", message).fix(
			"include http.conf once, in the http block (shared.conf, if you have Lua of your own); guard.conf in a server or location; " +
				"llm.conf in a location, instead of guard.conf")
	case lacksRights.MatchString(message):
		return checkConfig.found(Fault, "Nginx could not test its configuration: %s", message).fix("run this as the user who starts Nginx")
	}
	return checkConfig.found(Fault, "Nginx refuses its configuration: %s", message).fix("correct that, until nginx -t passes")
}
