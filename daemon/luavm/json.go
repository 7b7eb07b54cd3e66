package luavm

import (
	"encoding/json"
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

const (
	nullRegistryKey = "cjson.null"
	// maxJSONDepth is cjson's default, so that both VMs refuse the same documents.
	maxJSONDepth = 1000
)

// FromJSON decodes a document into the Lua value that cjson would give: arrays count from 1, and null becomes
// the cjson.null of state, which must come from New. Unlike cjson, it replaces invalid UTF-8 with U+FFFD.
func FromJSON(state *lua.LState, document []byte) (lua.LValue, error) {
	return decode(state, document, maxJSONDepth)
}

func decode(state *lua.LState, document []byte, maxDepth int) (lua.LValue, error) {
	var decoded any
	if err := json.Unmarshal(document, &decoded); err != nil {
		return lua.LNil, err
	}
	if depth(decoded) > maxDepth {
		return lua.LNil, fmt.Errorf("too many nested values: more than %d levels", maxDepth)
	}
	return toLua(state, decoded), nil
}

func depth(decoded any) int {
	deepest := 0
	switch container := decoded.(type) {
	case []any:
		for _, item := range container {
			deepest = max(deepest, depth(item))
		}
	case map[string]any:
		for _, item := range container {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

func toLua(state *lua.LState, decoded any) lua.LValue {
	switch value := decoded.(type) {
	case bool:
		return lua.LBool(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		table := state.CreateTable(len(value), 0)
		for i, item := range value {
			table.RawSetInt(i+1, toLua(state, item))
		}
		return table
	case map[string]any:
		table := state.CreateTable(0, len(value))
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	default:
		return state.G.Registry.RawGetString(nullRegistryKey)
	}
}

func preloadCJSON(state *lua.LState) {
	null := state.NewUserData()
	state.G.Registry.RawSetString(nullRegistryKey, null)
	state.PreloadModule("cjson.safe", newCJSON)
}

// newCJSON pushes a decoder with its own settings, as cjson.new does.
func newCJSON(state *lua.LState) int {
	maxDepth := maxJSONDepth
	module := state.SetFuncs(state.NewTable(), map[string]lua.LGFunction{
		"new": newCJSON,
		"decode_max_depth": func(state *lua.LState) int {
			maxDepth = state.CheckInt(1)
			return 0
		},
		"decode_invalid_numbers": func(state *lua.LState) int {
			if state.CheckBool(1) {
				state.ArgError(1, "this decoder reads valid numbers only")
			}
			return 0
		},
		"decode": func(state *lua.LState) int {
			value, err := decode(state, []byte(lua.LVAsString(state.Get(1))), maxDepth)
			state.Push(value)
			if err != nil {
				state.Push(lua.LString(err.Error()))
				return 2
			}
			return 1
		},
	})
	module.RawSetString("null", state.G.Registry.RawGetString(nullRegistryKey))
	state.Push(module)
	return 1
}
