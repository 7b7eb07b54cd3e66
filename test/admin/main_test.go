// Package admin_test checks what admins use: the API, its safety, the bundle and the real binary.
package admin_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// send makes any request; headers are names and values in turn.
func send(t *testing.T, method, url, body string, headers ...string) rig.Reply {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return rig.Reply{Status: response.StatusCode, Header: response.Header, Body: string(content)}
}
