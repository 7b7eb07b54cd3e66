package admin_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/test/rig"
)

const (
	oneRequest  = "# strict\nroutes: [{name: all, limit: {rate: 1/h}}]\n"
	twoRequests = "routes: [{name: all, limit: {rate: 1/h, burst: 2}}]\n"
)

func versions(s *rig.Stack) []store.PolicyVersion {
	return rig.Call[api.List[store.PolicyVersion]](s, http.MethodGet, "/policy/versions", nil).Items
}

func callPolicy(t *testing.T, s *rig.Stack, method, body string, headers ...string) rig.Reply {
	t.Helper()
	return send(t, method, s.API.URL+"/api/v1/policy", body, append(headers, "Authorization", "Bearer "+s.API.Token)...)
}

func TestABadPolicyChangesNothing(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, oneRequest)
	revision := func() string { return s.Redis.HGet(context.Background(), "tw:{ctl}:meta", "revision").Val() }
	before := revision()

	problem := s.Refused(http.MethodPut, "/policy", rig.YAML("mode: shadow\nroutes:\n  - name: a\n    limit: {rate: fast}\n    colour: red\n"))
	assert.Equal(t, 422, problem.Status)
	require.Len(t, problem.Errors, 2)
	assert.Equal(t, "routes[0].limit.rate", problem.Errors[0].Location)
	assert.Contains(t, problem.Errors[1].Message, "line 5: routes[0].colour: unknown field")
	assert.Equal(t, 400, s.Refused(http.MethodPut, "/policy", rig.YAML("")).Status)
	assert.Equal(t, 413, s.Refused(http.MethodPut, "/policy", rig.YAML("{}"+strings.Repeat(" ", policy.MaxBytes))).Status)

	assert.Equal(t, oneRequest, string(s.Do(http.MethodGet, "/policy", nil)))
	assert.Len(t, versions(s), 1)
	assert.Equal(t, before, revision())
}

func TestARollbackIsANewVersionThatNodesEnforce(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, oneRequest)
	node := s.Nginx(rig.Conf{})
	s.Apply(twoRequests)
	assert.Equal(t, 2, node.Statuses("192.0.2.1", "/", 4)[200])

	assert.Equal(t, 3, rig.Call[api.Applied](s, http.MethodPost, "/policy/rollback", rig.Object{"version": 1}).Version)
	s.Sync()
	assert.Equal(t, 1, node.Statuses("192.0.2.2", "/", 4)[200])
	assert.Equal(t, 404, s.Refused(http.MethodPost, "/policy/rollback", rig.Object{"version": 9}).Status)

	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	assert.Equal(t, "rollback to version 1", versions(s)[0].Note)
	assert.Equal(t, oneRequest, string(s.Do(http.MethodGet, "/policy", nil)))
	assert.Equal(t, twoRequests, string(s.Do(http.MethodGet, "/policy?version=2", nil)))
}

func TestOfAdminsWhoEditOneVersionOnlyOneSucceeds(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, oneRequest)
	tag := callPolicy(t, s, http.MethodGet, "").Header.Get("ETag")
	got := make([]int, 4)
	var editing sync.WaitGroup
	for i := range got {
		editing.Go(func() { got[i] = callPolicy(t, s, http.MethodPut, twoRequests, "If-Match", tag).Status })
	}
	editing.Wait()
	assert.ElementsMatch(t, []int{200, 412, 412, 412}, got)
	assert.Equal(t, `"3"`, callPolicy(t, s, http.MethodPut, oneRequest, "If-Match", `"1", W/"2"`).Header.Get("ETag"))
}

func TestThePolicyCanBeReadAndWrittenAsJSON(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, twoRequests)
	asJSON := callPolicy(t, s, http.MethodGet, "", "Accept", "application/json").Body
	assert.JSONEq(t, `{"routes": [{"name": "all", "limit": {"rate": "1/h", "burst": 2}}]}`, asJSON)
	assert.Equal(t, 200, callPolicy(t, s, http.MethodPut, asJSON, "Content-Type", "application/json").Status)
	assert.Equal(t, asJSON, callPolicy(t, s, http.MethodGet, "", "Accept", "application/json").Body)
}

func TestACheckShowsProblemsOrEffectsAndAppliesNothing(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "{plans: [{name: p}], routes: [{name: same, prefix: /s}, {name: goes, prefix: /g}, {name: slows, prefix: /l}]}")
	issue(s, "ann")
	check := func(source string) api.PolicyCheck {
		return rig.Call[api.PolicyCheck](s, http.MethodPost, "/policy/check", rig.YAML(source))
	}
	wrong := check("plans: [{name: p}]\nmode: x\nroutes:\n  - {name: a, limit: {rate: fast}}")
	require.Len(t, wrong.Problems, 2)
	assert.Equal(t, []any{false, 2, 4, "routes[0].limit.rate"}, []any{wrong.Valid, wrong.Problems[0].Line, wrong.Problems[1].Line, wrong.Problems[1].Field})
	assert.Contains(t, check("{}").Problems[0].Message, "still has keys")

	right := check("{plans: [{name: p}], routes: [{name: same, prefix: /s}, {name: comes, prefix: /c}, {name: slows, prefix: /l, limit: {rate: 2/s}}]}")
	require.Len(t, right.Limits, 3)
	comes, slows, goes := right.Limits[0], right.Limits[1], right.Limits[2]
	assert.True(t, right.Valid && comes.Before == nil && goes.After == nil)
	assert.Equal(t, []float64{30, 2}, []float64{slows.Before.ClientRate, slows.After.ClientRate})
	assert.Contains(t, string(right.Policy), `"rate":"2/s"`)
	assert.Equal(t, 1, get[api.Overview](s, "/overview").PolicyVersion)
}

func TestARollbackOrATrialFromAnOldVersionIsRefused(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	s.Apply("mode: shadow")
	for _, call := range [][3]string{{http.MethodPut, "/trial", "{}"}, {http.MethodPost, "/policy/rollback", `{"version": 1}`}} {
		for _, try := range []struct {
			base   string
			status int
		}{{`"1"`, 412}, {`"2"`, 200}} {
			reply := send(t, call[0], s.API.URL+"/api/v1"+call[1], call[2], "Authorization", "Bearer "+s.API.Token, "If-Match", try.base)
			assert.Equal(t, try.status, reply.Status, reply.Body)
		}
	}
}
