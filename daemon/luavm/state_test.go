package luavm_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/luavm"
)

type sources map[string]string

func (s sources) fs() fstest.MapFS {
	files := fstest.MapFS{}
	for name, content := range s {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return files
}

func runLua(modules sources, code string) error {
	state := luavm.New(modules.fs())
	defer state.Close()
	return state.DoString(code)
}

func TestRequireLoadsFilesAndFoldersOnce(t *testing.T) {
	modules := sources{
		"tideweir/init.lua":         `return {bucket = require("tideweir.flood.bucket")}`,
		"tideweir/flood/bucket.lua": `return {burst = 5}`,
	}
	require.NoError(t, runLua(modules, `
		assert(require("tideweir").bucket.burst == 5)
		assert(require("tideweir").bucket == require("tideweir.flood.bucket"))`))
}

func TestRequireNeverReadsTheWorkingDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("stray.lua", []byte("return {}"), 0o600))
	require.ErrorContains(t, runLua(nil, `require("stray")`), "no file stray.lua or stray/init.lua")
}

func TestRequireNamesTheLineOfASyntaxError(t *testing.T) {
	require.ErrorContains(t, runLua(sources{"bad.lua": "\nlocal = 1"}, `require("bad")`), "bad.lua:2: syntax error")
}

func TestDecodeKeepsNullsInPlace(t *testing.T) {
	require.NoError(t, runLua(nil, `
		local cjson = require("cjson.safe")
		local doc = cjson.decode('{"list": [1.5, null, "\\u6f6e", false], "none": null}')
		assert(#doc.list == 4 and doc.list[1] == 1.5 and doc.list[3] == "潮" and doc.list[4] == false)
		assert(type(cjson.null) == "userdata" and doc.list[2] == cjson.null and doc.none == cjson.null)`))
}

func TestDecodeReturnsAnErrorForBadInput(t *testing.T) {
	for _, argument := range []string{`""`, `"{"`, `"{} {}"`, `nil`, `{}`} {
		require.NoError(t, runLua(nil, `
			local value, err = require("cjson.safe").decode(`+argument+`)
			assert(value == nil and type(err) == "string")`), argument)
	}
}

func TestFromJSONStopsAtTheDepthThatCJSONDoes(t *testing.T) {
	state := luavm.New(fstest.MapFS{})
	defer state.Close()
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }

	_, err := luavm.FromJSON(state, nested(1000))
	require.NoError(t, err)
	_, err = luavm.FromJSON(state, nested(1001))
	require.ErrorContains(t, err, "1000 levels")
}
