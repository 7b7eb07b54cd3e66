package main

import (
	"os"

	lua "github.com/yuin/gopher-lua"

	"github.com/tideweir/tideweir/daemon/luavm"
)

// An estimator runs the edge's own text_tokens.lua.
type estimator struct {
	state *lua.LState
	count lua.LValue
}

func newEstimator(luaDir string) (*estimator, error) {
	state := luavm.New(os.DirFS(luaDir))
	if err := state.DoString(`return require("tideweir.llm.text_tokens").count`); err != nil {
		state.Close()
		return nil, err
	}
	return &estimator{state, state.Get(-1)}, nil
}

func (e *estimator) close() { e.state.Close() }

// defaultBudget leaves the budget out of the call.
const defaultBudget = 0

func (e *estimator) tokens(text string, budget int) (float64, error) {
	arguments := []lua.LValue{lua.LString(text)}
	if budget != defaultBudget {
		arguments = append(arguments, lua.LNumber(budget))
	}
	if err := e.state.CallByParam(lua.P{Fn: e.count, NRet: 1, Protect: true}, arguments...); err != nil {
		return 0, err
	}
	defer e.state.Pop(1)
	return float64(lua.LVAsNumber(e.state.Get(-1))), nil
}
