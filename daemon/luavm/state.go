// Package luavm runs the edge's decision code inside Go, on gopher-lua, and checks it without Nginx.
package luavm

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// New returns a Lua state in which require("a.b") loads a/b.lua or a/b/init.lua from modules, never from the
// working directory, and in which cjson.safe decodes JSON. The caller closes it.
func New(modules fs.FS) *lua.LState {
	state := lua.NewState(lua.Options{RegistryMaxSize: 1 << 20, RegistryGrowStep: lua.RegistrySize})
	preloadCJSON(state)
	state.SetField(state.GetGlobal("string"), "lower", state.NewFunction(shiftLetters('A', 'a')))
	state.SetField(state.GetGlobal("string"), "upper", state.NewFunction(shiftLetters('a', 'A')))

	// The first loader reads package.preload. The second, replaced here, searches the disk.
	loaders := state.GetField(state.GetGlobal("package"), "loaders").(*lua.LTable)
	loaders.RawSetInt(2, state.NewFunction(moduleLoader(modules)))
	return state
}

// shiftLetters changes the case of ASCII letters alone, as LuaJIT does. gopher-lua's own functions follow
// Unicode, and spoil bytes that are not UTF-8.
func shiftLetters(from, to byte) lua.LGFunction {
	return func(state *lua.LState) int {
		text := []byte(state.CheckString(1))
		for i, letter := range text {
			if from <= letter && letter < from+26 {
				text[i] = letter - from + to
			}
		}
		state.Push(lua.LString(text))
		return 1
	}
}

func moduleLoader(modules fs.FS) lua.LGFunction {
	return func(state *lua.LState) int {
		stem := strings.ReplaceAll(state.CheckString(1), ".", "/")
		for _, file := range []string{stem + ".lua", stem + "/init.lua"} {
			chunk, err := compile(modules, file)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				state.RaiseError("%s", err)
			}
			state.Push(state.NewFunctionFromProto(chunk))
			return 1
		}
		state.Push(lua.LString(fmt.Sprintf("no file %s.lua or %s/init.lua", stem, stem)))
		return 1
	}
}

// compile returns a Problem as its error when the file can be read but is not valid Lua.
func compile(files fs.FS, file string) (*lua.FunctionProto, error) {
	source, err := fs.ReadFile(files, file)
	if err != nil {
		return nil, err
	}
	statements, err := parse.Parse(bytes.NewReader(source), file)
	if err != nil {
		return nil, syntaxProblem(file, source, err)
	}
	mendAssignments(reflect.ValueOf(statements))
	chunk, err := lua.Compile(statements, file)
	if err != nil {
		return nil, syntaxProblem(file, source, err)
	}
	return chunk, nil
}

func syntaxProblem(file string, source []byte, err error) Problem {
	if parsing, ok := errors.AsType[*parse.Error](err); ok {
		if parsing.Pos.Line == parse.EOF {
			lastLine := bytes.Count(bytes.TrimRight(source, "\n"), []byte("\n")) + 1
			return Problem{file, lastLine, parsing.Message + " at the end of the file"}
		}
		return Problem{file, parsing.Pos.Line, fmt.Sprintf("%s near %q", parsing.Message, parsing.Token)}
	}
	if compiling, ok := errors.AsType[*lua.CompileError](err); ok {
		return Problem{file, compiling.Line, compiling.Message}
	}
	return Problem{File: file, Message: err.Error()}
}
