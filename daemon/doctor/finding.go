// Package doctor finds the usual mistakes in an installation, and says how to fix each.
package doctor

import "fmt"

// Level says how much a finding matters.
type Level string

const (
	OK      Level = "ok"
	Skipped Level = "skipped"
	Warning Level = "warning"
	Fault   Level = "fault"
)

// Check names what was looked at.
type Check string

const (
	checkConfig      Check = "nginx_config"
	checkLua         Check = "lua_module"
	checkIncludes    Check = "includes"
	checkStreams     Check = "streams"
	checkDaemon      Check = "daemon"
	checkNodes       Check = "nodes"
	checkDicts       Check = "dicts"
	checkRealIP      Check = "realip"
	checkClock       Check = "clock"
	checkRedis       Check = "redis"
	checkPersistence Check = "persistence"
	checkEviction    Check = "eviction"
)

// Finding is one result of a check.
type Finding struct {
	Check   Check  `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func (c Check) found(level Level, format string, args ...any) Finding {
	return Finding{Check: c, Level: level, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// orElse returns the problems, or says that all is well if there are none.
func (c Check) orElse(problems []Finding, well string) []Finding {
	if len(problems) == 0 {
		return []Finding{c.found(OK, "%s", well)}
	}
	return problems
}
