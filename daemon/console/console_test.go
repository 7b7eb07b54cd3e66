package console_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/console"
)

var script = strings.Repeat("console.log(1);", 100)

func get(path string, header http.Header) (*httptest.ResponseRecorder, bool) {
	files := console.Load(fstest.MapFS{"index.html": {Data: []byte("<!doctype html>")}, "assets/app-1f.js": {Data: []byte(script)}})
	reply, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	request.Header = header
	return reply, files.Serve(reply, request)
}

func TestThePageIsRevalidatedAndRunsOnlyItsOwnScripts(t *testing.T) {
	page, _ := get("/?from=mail", nil)
	assert.Equal(t, "<!doctype html>", page.Body.String())
	assert.Equal(t, "no-cache", page.Header().Get("Cache-Control"))
	assert.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	assert.NotContains(t, page.Header().Get("Content-Security-Policy"), "unsafe")
	again, _ := get("/", http.Header{"If-None-Match": {page.Header().Get("ETag")}})
	assert.Equal(t, http.StatusNotModified, again.Code)
}

func TestAssetsAreCompressedAndKept(t *testing.T) {
	reply, _ := get("/assets/app-1f.js", http.Header{"Accept-Encoding": {"gzip, br"}})
	assert.Contains(t, reply.Header().Get("Cache-Control"), "immutable")
	assert.Contains(t, reply.Header().Get("Content-Type"), "javascript")
	unzipped, err := gzip.NewReader(reply.Body)
	require.NoError(t, err)
	content, _ := io.ReadAll(unzipped)
	assert.Equal(t, script, string(content))

	plain, _ := get("/assets/app-1f.js", http.Header{"Accept-Encoding": {"gzip;q=0, br"}})
	assert.Equal(t, script, plain.Body.String())
	assert.NotEqual(t, reply.Header().Get("ETag"), plain.Header().Get("ETag"))
}

func TestOtherPathsAreLeftToTheCaller(t *testing.T) {
	for _, path := range []string{"/assets/", "/assets/app-old.js", "/assets/../index.html"} {
		_, served := get(path, nil)
		assert.False(t, served, path)
	}
}
