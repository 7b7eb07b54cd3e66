package challenge_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
)

func TestOnlyABrowsersGetForAPageIsChallenged(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{})
	v := newcomer()

	page := v.get(node, "/item?q=<script>alert(1)</script>")
	assert.Equal(t, 403, page.Status)
	assert.Equal(t, "no-store", page.Header.Get("Cache-Control"))
	assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.Contains(t, page.Body, "<code>"+page.Header.Get("X-Tideweir-Reference")+"</code>")
	assert.NotContains(t, page.Body, "alert")
	assert.Empty(t, page.Header.Get("Set-Cookie"))
	assert.Less(t, len(page.Body), 6000)

	for header, value := range map[string]string{
		"Accept": "application/json", "Sec-Fetch-Dest": "empty", "User-Agent": "Mozilla/5.0 (compatible; Somebot/2.1; +http://bot.example/)",
	} {
		request := v.request(node, http.MethodGet, "/")
		request.Header.Set(header, value)
		assert.Equal(t, 429, node.Send(request).Status, header)
	}
	assert.Equal(t, 429, node.Send(v.request(node, http.MethodHead, "/")).Status)
	assert.Equal(t, 429, v.get(node, "/m/feed").Status, "challenge: false")
	call := v.get(node, "/v1/models")
	assert.Equal(t, 429, call.Status)
	assert.Contains(t, call.Body, "very busy")
	assert.Contains(t, call.Header.Get("Content-Type"), "json")

	s.Do(http.MethodDelete, "/posture", nil)
	s.Sync()
	assert.Equal(t, 200, v.get(node, "/").Status)
}

func TestANewcomerIsChallengedOnlyOnceTheSharedBucketIsEmpty(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, policy)
	node := s.Nginx(rig.Conf{})
	defend(s)
	assert.Equal(t, 200, newcomer().get(node, "/").Status)
	assert.Positive(t, newcomer().statuses(node, "/", 200)[403])
}

func TestNothingIsStoredUntilAChallengeIsSolved(t *testing.T) {
	t.Parallel()
	s, node := defended(t, rig.Conf{Server: `location = /stored { content_by_lua_block { ngx.print(#ngx.shared.tideweir_counters:get_keys(0)) } }`})
	assert.Equal(t, statuses{403: 200}, newcomer().statuses(node, "/", 200))
	assert.Contains(t, []string{"4", "5"}, node.Get("", "/stored").Body, "the newcomers' buckets, and the client's own until it refills")
	assert.Empty(t, s.Redis.Keys(t.Context(), "tw:answer:*").Val())
}
