package admin_test

import (
	"context"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
)

func newToken(s *rig.Stack, role access.Role) api.IssuedToken {
	return rig.Call[api.IssuedToken](s, http.MethodPost, "/tokens", api.NewToken{Name: "for " + string(role), Role: role})
}

// mayCall is written apart from the handlers, so that a new endpoint cannot widen a role unnoticed.
func mayCall(role access.Role, method, path string) bool {
	noun := strings.Split(path, "/")[3]
	own := noun == "session" || noun == "password"
	switch role {
	case access.ReadOnly:
		changesNothing := method == http.MethodGet || noun == "promo-previews" || path == "/api/v1/policy/check"
		return own || (changesNothing && noun != "tokens" && noun != "users" && noun != "bundle.tar.gz")
	case access.Node:
		return noun == "bundle.tar.gz"
	case access.Promos:
		return own || slices.Contains([]string{"promos", "promo-runs", "promo-previews", "signals", "thresholds"}, noun)
	default:
		return true
	}
}

func TestEveryOperationAdmitsOnlyItsRoles(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	type caller struct {
		role    access.Role
		headers []string
	}
	callers := map[string]caller{}
	for _, role := range []access.Role{access.Admin, access.ReadOnly, access.Node, access.Promos} {
		secret := newToken(s, role).Secret
		callers["token of "+string(role)] = caller{role, []string{"Authorization", "Bearer " + secret}}
		if role != access.Node {
			callers["session of a token of "+string(role)] = caller{role, logIn(t, s, api.Credentials{Token: secret}).headers()}
			callers["session of a user who is "+string(role)] = caller{role, logIn(t, s, newUser(s, string(role), role)).headers()}
		}
	}
	revoked := newToken(s, access.Admin)
	ended, live := logIn(t, s, api.Credentials{Token: revoked.Secret}), logIn(t, s, api.Credentials{Token: s.API.Token})
	s.Do(http.MethodDelete, "/tokens/"+revoked.ID, nil)
	strangers := [][]string{ended.headers(), {"Authorization", "Bearer " + live.cookie.Value}, {"Cookie", live.cookie.Name + "=" + s.API.Token}}
	for _, credentials := range []string{"", "Bearer", "Bearer wrong", "Bearer " + revoked.Secret, "Basic " + s.API.Token, "Bearer " + access.Hash(s.API.Token)} {
		strangers = append(strangers, []string{"Authorization", credentials})
	}

	var calls [][2]string
	for path, operations := range rig.Call[struct{ Paths map[string]map[string]any }](s, http.MethodGet, "/openapi.json", nil).Paths {
		for method := range operations {
			if call := [2]string{strings.ToUpper(method), path}; path != "/api/v1/session" || method == "get" {
				calls = append(calls, call)
			}
		}
	}
	require.Greater(t, len(calls), 60)
	for _, call := range append(calls, [2]string{http.MethodDelete, "/api/v1/session"}) { // logging out comes last
		method, path := call[0], call[1]
		url := s.API.URL + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x")
		for _, headers := range strangers {
			reply := send(t, method, url, "", headers...)
			assert.Equal(t, 401, reply.Status, "%s %s with %q", method, path, headers)
			assert.Equal(t, "application/problem+json", reply.Header.Get("Content-Type"))
		}
		assert.Equal(t, 403, send(t, method, url, "", append(live.headers(), "Sec-Fetch-Site", "same-site")...).Status, "%s %s from another origin", method, path)
		if method != http.MethodGet {
			for _, csrf := range []string{"", ended.CSRFToken} {
				assert.Equal(t, 403, send(t, method, url, "", append(live.headers(), "X-CSRF-Token", csrf)...).Status, "%s %s without its CSRF token", method, path)
			}
		}
		for name, c := range callers {
			status := send(t, method, url, "", c.headers...).Status
			assert.Equal(t, mayCall(c.role, method, path), status != 403, "%s %s with the %s gave %d", method, path, name, status)
			assert.True(t, status != 401 && status < 500, "%s %s with the %s gave %d", method, path, name, status)
		}
	}
}

func TestOnlyHealthAndMetricsNeedNoToken(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	for path, want := range map[string]int{
		"/healthz": 200, "/readyz": 200, "/metrics": 200, "/api/v1/openapi.json": 401, "/api/v1/nothing": 401,
		"/%61pi/v1/policy": 401, "//api/v1/policy": 404, "/healthz/../api/v1/policy": 404, "/api/v1/policy/": 401,
	} {
		assert.Equal(t, want, send(t, http.MethodGet, s.API.URL+path, "").Status, path)
	}
}

func TestEveryChangeIsAuditedAndNoSecretIsKept(t *testing.T) {
	t.Parallel()
	const plans = "plans: [{name: free}]"
	s := rig.Start(t, plans)
	node := s.Nginx(rig.Conf{})
	token, adminSecret := newToken(s, access.Admin), s.API.Token
	s.API.Token = token.Secret
	type made struct{ ID, Secret string }

	user := newUser(s, "ann", access.Admin)
	s.Apply(plans)
	s.Do(http.MethodPost, "/policy/rollback", rig.Object{"version": 1})
	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": s.Now(), "end": s.Now().Add(time.Hour), "multiplier": 2})
	s.Do(http.MethodDelete, "/promos/sale", nil)
	for _, list := range []string{"/bans", "/allows"} {
		s.Do(http.MethodDelete, list+"/"+rig.Call[made](s, http.MethodPost, list, api.NewVerdict{Target: "192.0.2.7"}).ID, nil)
	}
	key := rig.Call[made](s, http.MethodPost, "/keys", rig.Object{"name": "ann", "plan": "free"})
	s.Do(http.MethodDelete, "/keys/"+key.ID, nil)
	require.Equal(t, 422, s.Refused(http.MethodPost, "/bans", api.NewVerdict{Target: "nonsense"}).Status)
	s.Do(http.MethodDelete, "/tokens/"+token.ID, nil)
	s.API.Token = adminSecret

	var actions []string
	for i, change := range slices.Backward(rig.Call[api.List[access.Change]](s, http.MethodGet, "/audit", nil).Items) {
		if actions = append(actions, change.Action); len(actions) > 2 {
			assert.Equal(t, "for admin ("+token.ID+")", change.By, i)
		}
	}
	assert.Equal(t, strings.Fields(`bundle.fetch token.create user.create policy.apply policy.apply promo.put promo.delete
		ban.add ban.remove allow.add allow.remove key.create key.revoke token.revoke`), actions)

	session := logIn(t, s, user)
	assert.Equal(t, 401, tryLogIn(t, s, api.Credentials{Name: "typed-in-the-wrong-field", Password: "x"}).Status)

	// Redis's append-only files hold all that was ever written to it.
	require.NoError(t, s.Redis.ConfigSet(context.Background(), "appendfsync", "always").Err())
	kept := s.DaemonLog.String() + node.Log.String()
	require.NoError(t, filepath.WalkDir(s.RedisServer.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "redis.conf" {
			return err
		}
		content, err := os.ReadFile(path)
		kept += string(content)
		return err
	}))
	assert.True(t, strings.Contains(kept, access.Hash(token.Secret)), "the search looks in the right place")
	for _, secret := range []string{token.Secret, adminSecret, key.Secret, s.RedisServer.Password, user.Password, session.cookie.Value, "typed-in-the-wrong-field"} {
		assert.False(t, strings.Contains(kept, secret), secret)
	}
}
