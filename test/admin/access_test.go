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
	switch noun := strings.Split(path, "/")[3]; role {
	case access.ReadOnly:
		return method == http.MethodGet && noun != "tokens" && noun != "bundle.tar.gz"
	case access.Node:
		return noun == "bundle.tar.gz"
	case access.Promos:
		return noun == "promos" || noun == "signals" || noun == "thresholds"
	default:
		return true
	}
}

func TestEveryOperationAdmitsOnlyItsRoles(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	secrets := map[access.Role]string{}
	for _, role := range []access.Role{access.Admin, access.ReadOnly, access.Node, access.Promos} {
		secrets[role] = newToken(s, role).Secret
	}
	revoked := newToken(s, access.Admin)
	s.Do(http.MethodDelete, "/tokens/"+revoked.ID, nil)
	paths := rig.Call[struct{ Paths map[string]map[string]any }](s, http.MethodGet, "/openapi.json", nil).Paths
	require.Greater(t, len(paths), 20)

	for path, operations := range paths {
		url := s.API.URL + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x")
		for method := range operations {
			method = strings.ToUpper(method)
			for _, credentials := range []string{"", "Bearer", "Bearer wrong", "Bearer " + revoked.Secret, "Basic " + s.API.Token, "Bearer " + access.Hash(s.API.Token)} {
				reply := send(t, method, url, "", "Authorization", credentials)
				assert.Equal(t, 401, reply.Status, "%s %s with %q", method, path, credentials)
				assert.Equal(t, "application/problem+json", reply.Header.Get("Content-Type"))
			}
			for role, secret := range secrets {
				status := send(t, method, url, "", "Authorization", "Bearer "+secret).Status
				assert.Equal(t, mayCall(role, method, path), status != 403, "%s %s as %s gave %d", method, path, role, status)
				assert.True(t, status != 401 && status < 500, "%s %s as %s gave %d", method, path, role, status)
			}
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
	assert.Equal(t, strings.Fields(`bundle.fetch token.create policy.apply policy.apply promo.put promo.delete
		ban.add ban.remove allow.add allow.remove key.create key.revoke token.revoke`), actions)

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
	for _, secret := range []string{token.Secret, adminSecret, key.Secret, s.RedisServer.Password} {
		assert.False(t, strings.Contains(kept, secret), secret)
	}
}
