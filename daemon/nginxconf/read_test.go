package nginxconf

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, files map[string]string) (*Directive, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return Read(filepath.Join(dir, "main"))
}

func TestBracesInStringsCommentsAndLuaDoNotEndABlock(t *testing.T) {
	conf, err := read(t, map[string]string{
		"main": `http { # }
			location ~ "^/a{2}" {
				set $x ${y}#z;
				log_by_lua_block { t = { "}", [=[ ]] } ]=], #t } -- it's } hidden
					--[[ } ]] }
				include *.inc;
			}
			last on;
		}`,
		"a.inc": "\nproxy_buffering 'off';", ".hidden.inc": "}",
	})
	require.NoError(t, err)
	location := conf.Find("http").Find("location")
	assert.Equal(t, []string{"~", "^/a{2}"}, location.Args)
	assert.Equal(t, []string{"$x", "${y}#z"}, location.Find("set").Args)
	assert.NotContains(t, location.Find("log_by_lua_block").Args[0], "hidden")
	assert.Regexp(t, `^proxy_buffering off \(.*/a.inc:2\)$`, location.Find("proxy_buffering").String())
	assert.Nil(t, location.Find("last"))
	assert.Equal(t, 8, location.Inherited("last").Line)
}

func TestABrokenFileIsAnError(t *testing.T) {
	for _, text := range []string{"}", ";", "{", "a {", "a", `a "b`, "a \\", "include main;"} {
		_, err := read(t, map[string]string{"main": text})
		assert.Error(t, err, text)
	}
}
