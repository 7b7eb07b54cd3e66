package nginxconf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzEachDirectiveIsPlacedOnALineOfItsFile(f *testing.F) {
	f.Add("http {\n  server { set $a \"}\"; # {\n access_by_lua_block { x = [==[ } ]==] --[[ { ]] } }\n}")
	f.Add("a ${b}\\;c 'd")
	f.Add("a_by_lua_block { \xff")
	file := filepath.Join(f.TempDir(), "nginx.conf")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "include", "other") // no file but this one is to be read
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		conf, err := Read(file)
		if err != nil {
			require.ErrorContains(t, err, file)
			return
		}
		for block := range conf.Blocks("http", "server") {
			for _, directive := range block.Block {
				require.Same(t, block, directive.Parent)
				require.LessOrEqual(t, directive.Line, 1+strings.Count(text, "\n"))
			}
		}
	})
}
