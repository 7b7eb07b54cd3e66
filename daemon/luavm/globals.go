package luavm

import (
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var (
	standardGlobals = strings.Fields(`_G _VERSION assert collectgarbage coroutine debug dofile error gcinfo getfenv
		getmetatable io ipairs load loadfile loadstring math module newproxy next os package pairs pcall print
		rawequal rawget rawset require select setfenv setmetatable string table tonumber tostring type unpack xpcall`)
	nginxGlobals = []string{"ngx", "jit"}
	redisGlobals = []string{"redis", "KEYS", "ARGV", "cjson", "cmsgpack"}
)

// gopher-lua exports its opcodes but not how an instruction packs them.
const (
	opcodeShift  = 26
	constantMask = 1<<18 - 1
)

// globalProblems reports each use of a global that module, a path below the Lua root, may not make. It reads the
// bytecode, so it also sees branches that no spec runs. No global may be assigned: every request in a worker
// shares them.
func globalProblems(chunk *lua.FunctionProto, module string) []Problem {
	var problems []Problem
	for pc, instruction := range chunk.Code {
		opcode := int(instruction >> opcodeShift)
		if opcode != lua.OP_GETGLOBAL && opcode != lua.OP_SETGLOBAL {
			continue
		}
		name := chunk.Constants[instruction&constantMask].String()
		message := fmt.Sprintf("assigns to global %q: declare it local", name)
		if opcode == lua.OP_GETGLOBAL {
			message = readFault(name, module)
		}
		if message != "" {
			problems = append(problems, Problem{chunk.SourceName, chunk.DbgSourcePositions[pc], message})
		}
	}
	for _, nested := range chunk.FunctionPrototypes {
		problems = append(problems, globalProblems(nested, module)...)
	}
	return problems
}

// readFault says why module may not read the global, or nothing if it may.
func readFault(name, module string) string {
	fault := fmt.Sprintf("reads undeclared global %q", name)
	switch {
	case slices.Contains(standardGlobals, name):
		return ""
	case slices.Contains(nginxGlobals, name):
		if module == entryModule || strings.HasPrefix(module, "tideweir/edge/") {
			return ""
		}
		return fault + ": only " + entryModule + " and tideweir/edge/ may use it"
	case slices.Contains(redisGlobals, name):
		if strings.Contains("/"+module, "/redis/") {
			return ""
		}
		return fault + ": only scripts in a redis/ folder may use it"
	}
	return fault
}
