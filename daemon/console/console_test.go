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
	files := console.Load(fstest.MapFS{"index.html": {Data: []byte(`<meta nonce="__CSP_NONCE__">`)}, "assets/app-1f.js": {Data: []byte(script)}})
	reply, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	request.Header = header
	return reply, files.Serve(reply, request)
}

func TestEveryDeepLinkGetsThePageWithANewNonce(t *testing.T) {
	seen := map[string]bool{}
	for _, path := range []string{"/", "/keys?q=a", "/clients/203.0.113.9", "/index.html"} {
		page, _ := get(path, nil)
		nonce, policy := strings.Split(page.Body.String(), `"`)[1], page.Header().Get("Content-Security-Policy")
		assert.Contains(t, policy, "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-"+nonce+"';")
		assert.NotContains(t, policy, "unsafe")
		assert.Equal(t, "no-store", page.Header().Get("Cache-Control"))
		assert.False(t, seen[nonce])
		seen[nonce] = true
	}
}

func TestAssetsAreCompressedAndKept(t *testing.T) {
	reply, _ := get("/assets/app-1f.js", http.Header{"Accept-Encoding": {"gzip, br"}})
	assert.Contains(t, reply.Header().Get("Cache-Control"), "immutable")
	assert.Contains(t, reply.Header().Get("Content-Type"), "javascript")
	unzipped, err := gzip.NewReader(reply.Body)
	require.NoError(t, err)
	content, _ := io.ReadAll(unzipped)
	assert.Equal(t, script, string(content))

	again, _ := get("/assets/app-1f.js", http.Header{"Accept-Encoding": {"gzip"}, "If-None-Match": {reply.Header().Get("ETag")}})
	assert.Equal(t, http.StatusNotModified, again.Code)

	plain, _ := get("/assets/app-1f.js", http.Header{"Accept-Encoding": {"gzip;q=0, br"}})
	assert.Equal(t, script, plain.Body.String())
	assert.NotEqual(t, reply.Header().Get("ETag"), plain.Header().Get("ETag"))
}

func TestOtherPathsAreLeftToTheCaller(t *testing.T) {
	for _, path := range []string{"/assets/", "/assets/app-old.js", "/api/v1/nothing"} {
		_, served := get(path, nil)
		assert.False(t, served, path)
	}
}
