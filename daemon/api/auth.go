package api

import (
	"context"
	"mime"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/client"
)

const (
	csrfHeader = "X-CSRF-Token"
	// The weekly report is HTML with a style sheet, which the console frames.
	apiContentPolicy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'; sandbox"
)

// visit is what the handlers know of a request besides its input.
type visit struct {
	access.Caller
	request *http.Request
	// session is the secret in the cookie, if that is how the caller is known.
	session string
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// caller returns the name under which a request's changes are audited.
func caller(ctx context.Context) string { return visitOf(ctx).String() }

// from is the peer itself. A forwarded address could be made up to get more guesses.
func (v *visit) from() client.ID {
	peer, _ := netip.ParseAddrPort(v.request.RemoteAddr)
	return client.Of(peer.Addr())
}

func setSafetyHeaders(g *gin.Context) {
	g.Header("X-Content-Type-Options", "nosniff")
	g.Header("Referrer-Policy", "no-referrer")
	g.Header("Cross-Origin-Opener-Policy", "same-origin")
	g.Header("Cross-Origin-Resource-Policy", "same-origin")
}

// authenticate guards everything under /api/, known endpoint or not.
func (s *server) authenticate(g *gin.Context) {
	r := g.Request
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		return
	}
	g.Header("Cache-Control", "no-store")
	g.Header("Content-Security-Policy", apiContentPolicy)
	v := &visit{request: r}
	g.Request = r.WithContext(context.WithValue(r.Context(), visitKey{}, v))

	loggingIn := r.Method == http.MethodPost && r.URL.Path == basePath+"/session"
	var err error
	if !loggingIn {
		err = s.identify(v)
	}
	switch trouble := s.control.Trouble(); {
	case err != nil:
		abort(g, http.StatusServiceUnavailable, "tokens and sessions cannot be checked while Redis is away")
	case v.Role == "" && !loggingIn:
		g.Header("WWW-Authenticate", "Bearer")
		abort(g, http.StatusUnauthorized, "log in, or send a valid API token as Authorization: Bearer TOKEN")
	case (loggingIn || v.session != "") && fromAnotherOrigin(r):
		abort(g, http.StatusForbidden, "a session works only from the console's own pages")
	case loggingIn && !isJSON(r): // another site's page cannot send JSON without asking first
		abort(g, http.StatusUnsupportedMediaType, "send the login as application/json")
	case v.session != "" && r.Method != http.MethodGet && !access.SameSecret(r.Header.Get(csrfHeader), access.CSRFToken(v.session)):
		abort(g, http.StatusForbidden, "send the session's csrf_token as "+csrfHeader)
	case trouble != nil && loggingIn:
		abort(g, http.StatusServiceUnavailable, "nobody can log in while the daemon is paused; /readyz says why")
	case trouble != nil:
		abort(g, http.StatusServiceUnavailable, trouble.Error())
	}
}

// identify fills in the caller, if there is one. Other schemes than Bearer are a proxy's business.
func (s *server) identify(v *visit) (err error) {
	var found *access.Caller
	if scheme, secret, _ := strings.Cut(v.request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		found, err = s.control.Authenticate(v.request.Context(), strings.TrimSpace(secret))
	} else if cookie, absent := v.request.Cookie(s.cookieName(sessionCookie)); absent == nil {
		v.session = cookie.Value
		found, err = s.accounts.Resume(v.request.Context(), v.session)
	}
	if found != nil {
		v.Caller = *found
	}
	return err
}

// fromAnotherOrigin covers what SameSite does not: the guarded site, on another port or a sibling name.
func fromAnotherOrigin(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}

func isJSON(r *http.Request) bool {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return kind == "application/json"
}

func (s *server) authorise(ctx huma.Context, next func(huma.Context)) {
	role := visitOf(ctx.Context()).Role
	if roles, guarded := ctx.Operation().Extensions["x-roles"].([]access.Role); guarded && !slices.Contains(roles, role) {
		_ = huma.WriteErr(s.api, ctx, http.StatusForbidden, "the role "+string(role)+" may not do this")
		return
	}
	next(ctx)
}
