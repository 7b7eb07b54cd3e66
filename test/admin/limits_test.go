package admin_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
)

// announce sends only the head of a request, and returns the reply.
func announce(t *testing.T, s *rig.Stack, method, path string, length int) (status int, body string) {
	t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(s.API.URL, "http://"))
	require.NoError(t, err)
	defer connection.Close()
	_, err = fmt.Fprintf(connection, "%s %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n",
		method, path, s.API.Token, length)
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(content)
}

func TestEveryBodyHasAStatedLimitAndALargerOneIsRefusedUnsent(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	described := rig.Call[struct {
		Paths map[string]map[string]struct {
			RequestBody *struct {
				MaxBytes int `json:"x-max-bytes"`
			}
		}
	}](s, http.MethodGet, "/openapi.json", nil)

	limits := map[string]int{}
	for path, operations := range described.Paths {
		for method, operation := range operations {
			if operation.RequestBody == nil {
				continue
			}
			limit := operation.RequestBody.MaxBytes
			limits[method+" "+strings.TrimPrefix(path, "/api/v1")] = limit
			status, body := announce(t, s, strings.ToUpper(method), strings.ReplaceAll(path, "{id}", "x"), limit+1)
			assert.Equal(t, 413, status, "%s %s", method, path)
			assert.Contains(t, body, fmt.Sprint("at most ", limit))
		}
	}
	assert.Subset(t, limits, map[string]int{
		"post /session": 8 << 10, "post /alert-channels": 64 << 10, "post /keys": 256 << 10, "put /policy": 2 << 20,
		"post /baselines": 32 << 20, "post /ban-imports": 64 << 20,
	})

	unannounced, err := http.NewRequest(http.MethodPost, s.API.URL+"/api/v1/bans", io.MultiReader(strings.NewReader(strings.Repeat(" ", 256<<10+1))))
	require.NoError(t, err)
	unannounced.Header.Set("Authorization", "Bearer "+s.API.Token)
	response, err := http.DefaultClient.Do(unannounced)
	require.NoError(t, err)
	response.Body.Close()
	assert.Equal(t, 413, response.StatusCode)
}

func TestARefusalIsShortAndRepeatsNoSecret(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	list := func(field, item string, length int) string {
		return `{"` + field + `":[` + strings.Repeat(item+",", length-1) + item + `]}`
	}
	for _, c := range []struct{ call, body, want string }{
		{"PUT /promos/x", list("routes", `"a"`, 1001), "expected array length <= 1000"},
		{"PUT /promos/x", list("routes", "1", 20_000), " more"},
		{"POST /baselines", list("slots", "1", 700_000), "more than 600000 values"},
		{"POST /keys", `{"name":"a","plan":"` + strings.Repeat("p", 200_000) + `"}`, "no plan named"},
		{"POST /keys", `{"name":"a","secret":"hush-hush"}`, "plan"},
		{"POST /keys", `{"secret":"hush-hush",}`, "invalid character"},
		{"POST /alert-channels", `{"password":"hush-hush","colour":"red"}`, "colour"},
		{"POST /ban-imports", strings.Repeat("z", 500_000), "start a comment with #"},
	} {
		method, path, _ := strings.Cut(c.call, " ")
		problem := s.Refused(method, path, remote.Raw{ContentType: "application/json", Content: []byte(c.body)})
		whole, err := json.Marshal(problem)
		require.NoError(t, err)
		require.Less(t, len(whole), 20_000, c.call)
		assert.Contains(t, problem.Error(), c.want, c.call)
		assert.NotContains(t, string(whole), "hush", c.call)
	}
}
