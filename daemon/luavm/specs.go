package luavm

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (r *Report) runSpecs(modules, specs fs.FS) error {
	files, err := fs.Glob(specs, "spec/*_spec.lua")
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("found no spec/*_spec.lua to run")
	}
	for _, file := range files {
		if err := r.runSpec(modules, specs, file); err != nil {
			return fmt.Errorf("run %s: %w", file, err)
		}
	}
	return nil
}

// runSpec gives the file a state of its own, so that no spec depends on what another left in a module.
func (r *Report) runSpec(modules, specs fs.FS, file string) error {
	chunk, err := compile(specs, file)
	if err != nil {
		return err
	}
	state := New(specsOverModules{specs, modules})
	defer state.Close()

	run, err := state.LoadString(`return require("spec.harness").run(...)`)
	if err != nil {
		return err
	}
	err = state.CallByParam(lua.P{Fn: run, NRet: 1, Protect: true},
		state.NewFunctionFromProto(chunk), state.NewFunction(specFileReader(specs)))
	if err != nil {
		return err
	}
	outcomes, ok := state.Get(-1).(*lua.LTable)
	if !ok {
		return errors.New("the harness returned no outcomes")
	}
	for i := 1; i <= outcomes.Len(); i++ {
		outcome := outcomes.RawGetInt(i)
		failure := state.GetField(outcome, "failure")
		if failure == lua.LNil {
			r.Passed++
			continue
		}
		r.Failed++
		message := fmt.Sprintf("%s: %s", state.GetField(outcome, "name"), failure)
		r.Problems = append(r.Problems, Problem{File: file, Message: message})
	}
	return nil
}

func specFileReader(specs fs.FS) lua.LGFunction {
	return func(state *lua.LState) int {
		content, err := fs.ReadFile(specs, path.Join("spec", state.CheckString(1)))
		if err != nil {
			state.RaiseError("%s", err)
		}
		state.Push(lua.LString(content))
		return 1
	}
}

// specsOverModules takes spec/ from one tree and all else from the other, so that a module missing from the code
// under test is never filled in by the copy beside the specs.
type specsOverModules struct{ specs, modules fs.FS }

func (s specsOverModules) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name, "spec/") {
		return s.specs.Open(name)
	}
	return s.modules.Open(name)
}
