package standin_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/standin"
)

// scripted sets every count to a different number, so that a mixed-up field shows.
var scripted = standin.Script{Input: 100, Output: 40, Cached: 30, CacheWrite: 20, Reasoning: 7, Events: 3, Text: "潮 \"%d\"\n"}

var scriptedText = strings.Repeat(scripted.Text, scripted.Events)

const (
	chatPath = "/v1/chat/completions"
	streamed = `{"stream":true}`
)

func serve(t *testing.T) (upstream *standin.Upstream, url string) {
	t.Helper()
	upstream = standin.New()
	server := httptest.NewServer(upstream)
	t.Cleanup(server.Close)
	return upstream, server.URL
}

func open(ctx context.Context, url, body string, script standin.Script) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set(script.Header())
	return http.DefaultClient.Do(request)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// post may be called from any goroutine.
func post(t *testing.T, url, body string, script standin.Script) reply {
	t.Helper()
	response, err := open(t.Context(), url, body, script)
	if !assert.NoError(t, err) {
		return reply{}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	assert.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(content)}
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 10*time.Second, time.Millisecond)
}

func TestAnUnscriptedCallGetsAShortAnswerAndAScriptedZeroStaysZero(t *testing.T) {
	upstream, url := serve(t)
	recorder := httptest.NewRecorder()
	upstream.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, chatPath, strings.NewReader("{}")))
	require.Contains(t, recorder.Body.String(), standin.DefaultText)
	require.Contains(t, post(t, url+chatPath, "{}", standin.Script{}).body, `"total_tokens": 0`)
	require.Equal(t, standin.Tally{Calls: 2, Input: 8, Output: 6, Peak: 1}, upstream.Account(""))
}

func TestOtherPathsGetAnEmptyObjectAndCostNothing(t *testing.T) {
	upstream, url := serve(t)
	require.Equal(t, "{}", post(t, url+"/v1/messages/count_tokens", "", scripted).body)
	require.Equal(t, standin.Tally{Calls: 1, Peak: 1}, upstream.Total())
}

func TestAccountsKeepTheirOwnSumsAndLastRequest(t *testing.T) {
	upstream, url := serve(t)
	post(t, url+chatPath, streamed, standin.Script{Account: "a", Input: 1, Output: 2})
	post(t, url+chatPath, "{}", standin.Script{Account: "a", Input: 100, Status: 500})
	post(t, url+"/v1/embeddings?key=k", `{"input":"x"}`, standin.Script{Account: "a", Input: 10, Output: 99})
	post(t, url+chatPath, "{}", standin.Script{Account: "b", Input: 5, Output: 5, OmitUsage: true})

	require.Equal(t, standin.Tally{Calls: 3, Failed: 1, Input: 11, Output: 2, Peak: 1}, upstream.Account("a"))
	require.Equal(t, standin.Tally{Calls: 4, Failed: 1, Input: 16, Output: 7, Peak: 1}, upstream.Total())
	last := upstream.LastRequest("a")
	require.Equal(t, "/v1/embeddings?key=k", last.URL.String())
	require.JSONEq(t, `{"input":"x"}`, string(last.Body))
	require.Contains(t, last.Header.Get(standin.ScriptHeader), `"account":"a"`)
}

func TestAGateHoldsCallsUntilReleased(t *testing.T) {
	upstream, url := serve(t)
	var calls sync.WaitGroup
	for range 5 {
		calls.Go(func() { post(t, url+chatPath, "{}", standin.Script{Gate: "g", Output: 1}) })
	}
	eventually(t, func() bool { return upstream.Waiting("g") == 5 })
	require.Equal(t, standin.Tally{Calls: 5, InFlight: 5, Peak: 5}, upstream.Total())

	upstream.Release("g")
	calls.Wait()
	require.Equal(t, standin.Tally{Calls: 5, Output: 5, Peak: 5}, upstream.Total())
}

func TestAStalledStreamHasSentItsEventsAndEndsWhenTheClientLeaves(t *testing.T) {
	upstream, url := serve(t)
	response, err := open(t.Context(), url+"/api/chat", "{}", standin.Script{Events: 9, Output: 9, Gate: "g", StallAfter: 2})
	require.NoError(t, err)
	lines := bufio.NewReader(response.Body)
	eventually(t, func() bool { return upstream.Waiting("g") == 1 })
	for range 2 {
		_, err := lines.ReadString('\n')
		require.NoError(t, err)
	}
	require.Zero(t, lines.Buffered())

	require.NoError(t, response.Body.Close())
	eventually(t, func() bool { return upstream.Total() == standin.Tally{Calls: 1, Abandoned: 1, Peak: 1} })
}

func TestDelaysAddUp(t *testing.T) {
	_, url := serve(t)
	start := time.Now()
	post(t, url+chatPath, streamed, standin.Script{Delay: 40 * time.Millisecond, Events: 3, Interval: 20 * time.Millisecond})
	require.GreaterOrEqual(t, time.Since(start), 80*time.Millisecond)
}

func TestARegisteredReplyIsSentVerbatim(t *testing.T) {
	upstream, url := serve(t)
	upstream.Register("cut", standin.Reply{ContentType: "text/x-cut", Chunks: []string{`{"usa`, `ge":1}`}})

	got := post(t, url+"/any", "", standin.Script{Reply: "cut", Headers: map[string]string{"X-Actual-Tokens": "7"}})
	require.Equal(t, `{"usage":1}`, got.body)
	require.Equal(t, "text/x-cut", got.header.Get("Content-Type"))
	require.Equal(t, "7", got.header.Get("X-Actual-Tokens"))
	require.Equal(t, http.StatusNotImplemented, post(t, url+"/any", "", standin.Script{Reply: "other"}).status)
}

func TestEveryDialectCanOmitItsUsage(t *testing.T) {
	_, url := serve(t)
	silent := scripted
	silent.OmitUsage = true
	const counts = `_tokens"|TokenCount"|eval_count"`
	for _, path := range []string{
		chatPath, "/v1/completions", "/v1/embeddings", "/v1/responses", "/v1/messages",
		"/v1beta/models/m:generateContent", "/v1beta/models/m:streamGenerateContent", "/v1beta/models/m:embedContent",
		"/api/chat", "/api/generate", "/api/embed",
	} {
		bodies := []string{`{"stream":false}`, streamed}
		if strings.HasSuffix(path, "completions") {
			bodies[1] = `{"stream":true,"stream_options":{"include_usage":true}}`
		}
		for _, body := range bodies {
			require.Regexp(t, counts, post(t, url+path, body, scripted).body, path)
			got := post(t, url+path, body, silent)
			require.Equal(t, http.StatusOK, got.status, path)
			require.NotRegexp(t, counts, got.body, path)
		}
	}
}

func TestDamagedRequestsAreRefused(t *testing.T) {
	_, url := serve(t)
	for _, request := range [][2]string{
		{chatPath, `{"stream":true,}`},
		{chatPath, `{"stream":"yes"}`},
		{chatPath, `{"stream_options":{"include_usage":true}}`},
		{"/v1/responses", `{"stream":true,"stream_options":{"include_usage":true}}`},
	} {
		require.Equal(t, http.StatusBadRequest, post(t, url+request[0], request[1], scripted).status, request)
	}
}
