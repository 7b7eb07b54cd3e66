package flood_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestWorkersKeepFilesInAFolderThatIsClosedToOthers(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, `{}`).Nginx(rig.Conf{
		Include: `include BUNDLE/shared.conf;
lua_package_path "BUNDLE/lua/?.lua;BUNDLE/lua/?/init.lua;;";
init_by_lua_block { require("tideweir").init() require("tideweir.edge.state_folder") }
init_worker_by_lua_block { require("tideweir").init_worker() }`,
		Server: `location / { content_by_lua_block {
  local folder = require("tideweir.edge.state_folder")
  local file = assert(io.open(assert(folder.path("note.new")), "w"))
  assert(file:write(ngx.var.uri) and file:close())
  assert(os.rename(folder.path("note.new"), folder.path("note")))
} }`,
	})
	for _, path := range []string{"/first", "/second", "/third"} {
		require.Equal(t, 200, node.Get("", path).Status)
		note, err := os.ReadFile(filepath.Join(node.StateDir(), "note"))
		require.NoError(t, err)
		assert.Equal(t, path, string(note))
		node.Reload()
	}
	outer, err := os.Stat(filepath.Dir(node.StateDir()))
	require.NoError(t, err)
	assert.Equal(t, "drwx------", outer.Mode().String())

	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", node.Process.PID()))
	require.NoError(t, err)
	held := 0
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); target == node.StateDir() {
			held++
		}
	}
	assert.Equal(t, 1, held, "a reload closes the last descriptor")
}
