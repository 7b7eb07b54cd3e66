package admin_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
)

// browser is what a login leaves with its caller.
type browser struct {
	api.Session
	cookie, marks *http.Cookie
}

func (b browser) headers() []string {
	return []string{"Cookie", b.cookie.Name + "=" + b.cookie.Value, "X-CSRF-Token", b.CSRFToken, "Content-Type", "application/json"}
}

func (b browser) send(t *testing.T, s *rig.Stack, method, path, body string) rig.Reply {
	t.Helper()
	return send(t, method, s.API.URL+"/api/v1"+path, body, b.headers()...)
}

func (b browser) loggedIn(t *testing.T, s *rig.Stack) bool {
	t.Helper()
	return b.send(t, s, http.MethodGet, "/session", "").Status == http.StatusOK
}

func newUser(s *rig.Stack, name string, role access.Role) api.Credentials {
	password := access.NewSecret("")
	s.Do(http.MethodPost, "/users", api.NewUser{Name: name, Role: role, Password: password})
	return api.Credentials{Name: name, Password: password}
}

func tryLogIn(t *testing.T, s *rig.Stack, credentials api.Credentials, headers ...string) rig.Reply {
	t.Helper()
	body, _ := json.Marshal(credentials)
	return send(t, http.MethodPost, s.API.URL+"/api/v1/session", string(body), append([]string{"Content-Type", "application/json"}, headers...)...)
}

func logIn(t *testing.T, s *rig.Stack, credentials api.Credentials, headers ...string) browser {
	t.Helper()
	return browserOf(t, tryLogIn(t, s, credentials, headers...))
}

func browserOf(t *testing.T, reply rig.Reply) (b browser) {
	t.Helper()
	require.Equal(t, 200, reply.Status, reply.Body)
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &b.Session))
	for _, cookie := range (&http.Response{Header: reply.Header}).Cookies() {
		if strings.Contains(cookie.Name, "session") {
			b.cookie = cookie
		} else {
			b.marks = cookie
		}
	}
	return b
}

func TestTheFirstUserIsMadeFromTheAdminToken(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{timezone: Asia/Shanghai, currency: CNY}`)
	assert.Empty(t, rig.Call[api.List[access.User]](s, http.MethodGet, "/users", nil).Items, "there is no default user")
	first := logIn(t, s, api.Credentials{Token: s.API.Token})
	assert.Equal(t, []any{"Asia/Shanghai", "CNY", false}, []any{first.Site.Timezone, first.Site.Currency, first.User})
	require.Equal(t, 201, first.send(t, s, http.MethodPost, "/users", `{"name": "Admin", "role": "admin", "password": "café au lait 潮汐"}`).Status)

	user := logIn(t, s, api.Credentials{Name: " ADMIN", Password: "cafe\u0301 au lait 潮汐"}, "Origin", "https://console.example")
	for _, cookie := range []*http.Cookie{user.cookie, user.marks} {
		assert.True(t, cookie.HttpOnly && cookie.Secure && cookie.SameSite == http.SameSiteStrictMode, cookie.Raw)
	}
	assert.False(t, first.cookie.Secure, "over plain HTTP, a browser would drop it")
	require.Equal(t, 201, user.send(t, s, http.MethodPost, "/bans", `{"target": "192.0.2.7"}`).Status)
	assert.Equal(t, "admin (user)", rig.Call[api.List[access.Change]](s, http.MethodGet, "/audit", nil).Items[0].By)

	listed := string(s.Do(http.MethodGet, "/users", nil))
	assert.Contains(t, listed, "last_login")
	assert.NotContains(t, listed, "salt")
	assert.Equal(t, 409, user.send(t, s, http.MethodDelete, "/users/admin", "").Status)
	assert.Equal(t, 409, user.send(t, s, http.MethodPatch, "/users/admin", `{"role": "promos"}`).Status)
	assert.Equal(t, 409, user.send(t, s, http.MethodPatch, "/users/admin", `{"password": "without the current one"}`).Status)
}

func TestBadUsersAndLoginsAreRefusedWithoutRepeatingThePassword(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	ann := newUser(s, "ann", access.Admin)
	admin := logIn(t, s, api.Credentials{Token: s.API.Token})
	for body, want := range map[string]string{
		`{"name": "bo", "role": "admin", "password": "hunter2"}`:                 "12 to 256",
		`{"name": "bo", "role": "admin", "password": "aaaaaaaaaaaaaaaa"}`:        "different characters",
		`{"name": "b o", "role": "admin", "password": "hunter2hunter2"}`:         "name: must be",
		`{"name": "bo", "role": "node", "password": "hunter2hunter2"}`:           "body.role",
		`{"name": "ANN", "role": "admin", "password": "hunter2hunter2"}`:         "already a user",
		`{"name": "bo", "role": "admin", "password": "hunter2hunter2", "x": 1}`:  "unexpected property",
		`{"name": "bo", "role": "admin", "password": "hunter2hunter2" trailing}`: "invalid character",
	} {
		reply := admin.send(t, s, http.MethodPost, "/users", body)
		assert.Contains(t, reply.Body, want)
		assert.NotContains(t, reply.Body, "hunter2")
	}
	assert.Equal(t, tryLogIn(t, s, api.Credentials{Name: "ann", Password: "wrong"}).Body, tryLogIn(t, s, api.Credentials{Name: "bo", Password: "wrong"}).Body)
	assert.Equal(t, 422, tryLogIn(t, s, api.Credentials{Name: "ann"}).Status)
	assert.Equal(t, 422, tryLogIn(t, s, api.Credentials{Token: newToken(s, access.Node).Secret}).Status)
	assert.Equal(t, 403, tryLogIn(t, s, ann, "Sec-Fetch-Site", "cross-site").Status)
	assert.Equal(t, 415, tryLogIn(t, s, ann, "Content-Type", "").Status)
}

func TestSessionsEnd(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	ann := newUser(s, "ann", access.Admin)
	here, there := logIn(t, s, ann), logIn(t, s, ann)

	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	http.DefaultClient.CloseIdleConnections()
	assert.True(t, here.loggedIn(t, s), "not with a restart")

	s.Do(http.MethodPatch, "/users/ann", api.UserEdit{Role: access.ReadOnly})
	assert.Equal(t, 403, here.send(t, s, http.MethodGet, "/users", "").Status, "a new role holds at once")

	assert.Equal(t, 422, here.send(t, s, http.MethodPut, "/password", `{"current": "wrong", "password": "another long one"}`).Status)
	renewed := browserOf(t, here.send(t, s, http.MethodPut, "/password", `{"current": "`+ann.Password+`", "password": "another long one"}`))
	assert.Equal(t, []bool{true, false, false}, []bool{renewed.loggedIn(t, s), here.loggedIn(t, s), there.loggedIn(t, s)}, "on a change of password")
	assert.Equal(t, 401, tryLogIn(t, s, ann).Status)

	ann.Password = "another long one"
	s.Do(http.MethodPatch, "/users/ann", api.UserEdit{Password: ann.Password})
	assert.False(t, renewed.loggedIn(t, s), "when an admin sets the password")

	here, there = logIn(t, s, ann), logIn(t, s, ann)
	assert.Equal(t, 204, here.send(t, s, http.MethodDelete, "/session", "").Status)
	assert.Equal(t, []bool{false, true}, []bool{here.loggedIn(t, s), there.loggedIn(t, s)}, "on logout")

	s.Do(http.MethodDelete, "/users/ann", nil)
	s.Do(http.MethodPost, "/users", api.NewUser{Name: "ann", Role: access.Admin, Password: ann.Password})
	assert.False(t, there.loggedIn(t, s), "with their user, even if the name is used again")

	oldest, newest := logIn(t, s, api.Credentials{Token: s.API.Token}), browser{}
	for range 50 {
		newest = logIn(t, s, api.Credentials{Token: s.API.Token})
	}
	assert.Equal(t, []bool{false, true}, []bool{oldest.loggedIn(t, s), newest.loggedIn(t, s)}, "when there are too many")
	s.Advance(access.SessionLength)
	assert.False(t, newest.loggedIn(t, s), "with age")
}

func TestWrongPasswordsAreLimitedAndDoNotLockTheUserOut(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	ann, bo := newUser(s, "ann", access.Admin), newUser(s, "bo", access.ReadOnly)
	anns, bos := logIn(t, s, ann).marks, logIn(t, s, bo).marks
	for range 10 {
		require.Equal(t, 401, tryLogIn(t, s, api.Credentials{Name: "ann", Password: "wrong"}).Status)
	}
	refused := tryLogIn(t, s, ann, "X-Forwarded-For", "192.0.2.7")
	assert.Equal(t, 429, refused.Status, "even the right password, or guessing could go on")
	assert.NotEmpty(t, refused.Header.Get("Retry-After"))
	assert.Equal(t, 429, tryLogIn(t, s, ann, "Cookie", bos.Name+"="+bos.Value).Status, "another user's browser is a stranger")

	logIn(t, s, ann, "Cookie", anns.Name+"="+anns.Value)
	logIn(t, s, api.Credentials{Token: s.API.Token})
	s.Advance(time.Minute)
	logIn(t, s, ann)
}
