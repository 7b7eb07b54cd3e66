package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
)

const (
	sessionCookie, marksCookie = "session", "browser"
	// A browser is remembered for so many users, and for so long.
	maxMarks, marksLife = 5, 365 * 24 * time.Hour
	maxLoginBody        = 8 << 10
)

// Credentials are a user's name and password, or else a token.
type Credentials struct {
	Name     string `json:"name,omitempty"`
	Password string `json:"password,omitempty"`
	Token    string `json:"token,omitempty" doc:"The admin token, or an API token"`
}

// PasswordChange replaces the caller's own password.
type PasswordChange struct {
	Current  string `json:"current"`
	Password string `json:"password" doc:"12 to 256 characters"`
}

// Site is what every page of the console needs to know.
type Site struct {
	Version  string    `json:"version"`
	Timezone string    `json:"timezone"`
	Currency string    `json:"currency"`
	Now      time.Time `json:"now"`
	Demo     bool      `json:"demo" doc:"The data is synthetic"`
}

// Session says who the caller is.
type Session struct {
	Name      string      `json:"name"`
	Role      access.Role `json:"role" enum:"admin,read-only,promos"`
	User      bool        `json:"user" doc:"False for a token, which has no password"`
	CSRFToken string      `json:"csrf_token" doc:"To send as X-CSRF-Token with every method but GET; empty for a bearer token"`
	Expires   time.Time   `json:"expires,omitzero" required:"false"`
	Site      Site        `json:"site"`
}

type sessionReply struct {
	Cookies []http.Cookie `header:"Set-Cookie"`
	Body    Session
}

type logoutReply struct {
	Cookie http.Cookie `header:"Set-Cookie"`
}

func (s *server) addSessions() {
	add(s, endpoint{call: "POST /session", summary: "Log in, and get a session cookie", public: true, maxBody: maxLoginBody}, s.logIn)

	add(s, endpoint{call: "GET /session", summary: "Show who the caller is", roles: people},
		func(ctx context.Context, _ *struct{}) (*reply[Session], error) {
			v := visitOf(ctx)
			return with(s.session(v.Caller, v.session), nil)
		})

	add(s, endpoint{call: "DELETE /session", summary: "Log out", roles: people, status: http.StatusNoContent},
		func(ctx context.Context, _ *struct{}) (*logoutReply, error) {
			v := visitOf(ctx)
			return &logoutReply{s.cookie(v, sessionCookie, "", -time.Second)}, s.accounts.LogOut(ctx, v.session)
		})

	add(s, endpoint{call: "PUT /password", summary: "Change your own password, and end your other sessions", roles: people, maxBody: maxLoginBody},
		func(ctx context.Context, in *reply[PasswordChange]) (*sessionReply, error) {
			v := visitOf(ctx)
			login, err := s.accounts.ChangePassword(ctx, v.Caller, in.Body.Current, in.Body.Password, v.from())
			return s.loggedIn(v, login, err)
		})
}

func (s *server) logIn(ctx context.Context, in *reply[Credentials]) (*sessionReply, error) {
	v, given := visitOf(ctx), in.Body
	var login control.Login
	var err error
	switch {
	case given.Token != "" && given.Name+given.Password == "":
		login, err = s.accounts.LogInWithToken(ctx, strings.TrimSpace(given.Token), v.from())
	case given.Token == "" && given.Name != "" && given.Password != "":
		login, err = s.accounts.LogIn(ctx, given.Name, given.Password, v.from(), s.marks(v))
	default:
		err = fault.Invalid("", "give a name and a password, or else a token")
	}
	return s.loggedIn(v, login, err)
}

func (s *server) loggedIn(v *visit, login control.Login, err error) (*sessionReply, error) {
	if limited, ok := errors.AsType[*access.TooManyAttempts](err); ok {
		return nil, huma.ErrorWithHeaders(huma.Error429TooManyRequests(limited.Error()), http.Header{"Retry-After": {strconv.Itoa(limited.Seconds())}})
	}
	if errors.Is(err, control.ErrWrongLogin) {
		return nil, huma.Error401Unauthorized(err.Error())
	}
	if err != nil {
		return nil, err
	}
	cookies := []http.Cookie{s.cookie(v, sessionCookie, login.Secret, access.SessionLength)}
	if login.Mark != "" {
		marks := append([]string{login.Mark}, slices.DeleteFunc(s.marks(v), func(mark string) bool { return mark == login.Mark })...)
		cookies = append(cookies, s.cookie(v, marksCookie, strings.Join(marks[:min(len(marks), maxMarks)], "."), marksLife))
	}
	return &sessionReply{cookies, s.session(login.Caller, login.Secret)}, nil
}

func (s *server) session(who access.Caller, secret string) Session {
	p := s.control.Rules().Policy
	session := Session{Name: who.Name, Role: who.Role, User: who.IsUser, Expires: who.Expires, Site: Site{
		Version: s.edge.Version, Timezone: p.Location().String(), Currency: p.CurrencyCode(), Now: s.control.Now().UTC(), Demo: s.demo,
	}}
	if secret != "" {
		session.CSRFToken = access.CSRFToken(secret)
	}
	return session
}

func (s *server) marks(v *visit) []string {
	cookie, err := v.request.Cookie(s.cookieName(marksCookie))
	if err != nil {
		return nil
	}
	marks := strings.Split(cookie.Value, ".")
	return marks[:min(len(marks), maxMarks)]
}

// cookieName differs between installations, because browsers share cookies among the ports of a host.
func (s *server) cookieName(kind string) string {
	return "tideweir_" + kind + "_" + access.Hash(s.control.Installation())[:8]
}

// cookie has no path, so a browser keeps it for /api/v1, under whatever prefix a proxy has added.
func (s *server) cookie(v *visit, kind, value string, life time.Duration) http.Cookie {
	header := v.request.Header
	return http.Cookie{
		Name: s.cookieName(kind), Value: value, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(header.Get("Origin"), "https://") || header.Get("X-Forwarded-Proto") == "https",
	}
}
