// Package api is the REST interface: thin handlers over control, from whose types the OpenAPI file is made.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/store"
)

const basePath = "/api/v1"

type server struct {
	control *control.Control
	edge    bundle.Settings
	log     *slog.Logger
	api     huma.API
}

func init() {
	gin.SetMode(gin.ReleaseMode)
	huma.DefaultArrayNullable = false
}

// New returns the handler of every endpoint.
func New(c *control.Control, edge bundle.Settings, log *slog.Logger) http.Handler {
	engine := gin.New()
	engine.HandleMethodNotAllowed = true
	s := &server{control: c, edge: edge, log: log}
	engine.Use(s.authenticate)
	engine.NoRoute(func(g *gin.Context) { abort(g, http.StatusNotFound, "there is no such endpoint") })
	engine.NoMethod(func(g *gin.Context) { abort(g, http.StatusMethodNotAllowed, "the endpoint does not take this method") })
	engine.GET("/healthz", func(g *gin.Context) { g.String(http.StatusOK, "ok\n") })
	engine.GET("/readyz", func(g *gin.Context) {
		if err := c.Trouble(); err != nil {
			abort(g, http.StatusServiceUnavailable, err.Error())
			return
		}
		g.String(http.StatusOK, "ok\n")
	})
	engine.GET("/metrics", gin.WrapH(promhttp.HandlerFor(c.Metrics.Registry, promhttp.HandlerOpts{})))

	s.api = humagin.New(engine, openAPIConfig(edge.Version))
	s.api.UseMiddleware(s.authorise)
	s.addPolicy()
	s.addThresholds()
	s.addBaselines()
	s.addPosture()
	s.addRollout()
	s.addReports()
	s.addVerdicts()
	s.addKeys()
	s.addUsage()
	s.addAccess()
	s.addFleet()
	s.addClients()
	s.addAlerts()
	s.addAgents()
	return engine
}

func openAPIConfig(version string) huma.Config {
	config := huma.DefaultConfig("Tideweir", version)
	config.OpenAPIPath = basePath + "/openapi"
	// Huma's docs page loads from a CDN, and its hook adds a $schema field to every reply.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[money.Amount](), reflect.TypeFor[float64]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[policy.Terms](), reflect.TypeFor[map[string]any]())
	return config
}

func abort(g *gin.Context, status int, detail string) {
	body, _ := json.Marshal(huma.NewError(status, detail))
	g.Data(status, "application/problem+json", body)
	g.Abort()
}

type tokenKey struct{}

// authenticate guards everything under /api/, known endpoint or not.
func (s *server) authenticate(g *gin.Context) {
	g.Header("X-Content-Type-Options", "nosniff")
	if !strings.HasPrefix(g.Request.URL.Path, "/api/") {
		return
	}
	g.Header("Cache-Control", "no-store")
	var token *access.Token
	var err error
	if scheme, secret, _ := strings.Cut(g.GetHeader("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token, err = s.control.Authenticate(g.Request.Context(), strings.TrimSpace(secret))
	}
	switch trouble := s.control.Trouble(); {
	case err != nil:
		abort(g, http.StatusServiceUnavailable, "tokens cannot be checked while Redis is away")
	case token == nil:
		g.Header("WWW-Authenticate", "Bearer")
		abort(g, http.StatusUnauthorized, "send a valid API token as Authorization: Bearer TOKEN")
	case trouble != nil:
		abort(g, http.StatusServiceUnavailable, trouble.Error())
	default:
		g.Request = g.Request.WithContext(context.WithValue(g.Request.Context(), tokenKey{}, token))
	}
}

func (s *server) authorise(ctx huma.Context, next func(huma.Context)) {
	role := ctx.Context().Value(tokenKey{}).(*access.Token).Role
	if roles, _ := ctx.Operation().Extensions["x-roles"].([]access.Role); !slices.Contains(roles, role) {
		_ = huma.WriteErr(s.api, ctx, http.StatusForbidden, "a token with the role "+string(role)+" may not do this")
		return
	}
	next(ctx)
}

// caller returns the name under which a request's changes are audited.
func caller(ctx context.Context) string {
	token := ctx.Value(tokenKey{}).(*access.Token)
	if token.ID == "" {
		return token.Name
	}
	return token.Name + " (" + token.ID + ")"
}

// endpoint describes an operation. Admins may call every one; roles says who else.
type endpoint struct {
	call, summary string
	roles         []access.Role
	status        int
	maxBody       int64
}

var readers = []access.Role{access.ReadOnly}

func add[In, Out any](s *server, e endpoint, handle func(context.Context, *In) (*Out, error)) {
	method, path, _ := strings.Cut(e.call, " ")
	huma.Register(s.api, huma.Operation{
		OperationID: huma.GenerateOperationID(method, path, struct{}{}), Method: method, Path: basePath + path,
		Summary: e.summary, DefaultStatus: e.status, MaxBodyBytes: e.maxBody,
		Extensions: map[string]any{"x-roles": append([]access.Role{access.Admin}, e.roles...)},
	}, func(ctx context.Context, in *In) (*Out, error) {
		if method != http.MethodGet {
			// A caller who hangs up must not leave a change half made, or out of the audit trail.
			ctx = context.WithoutCancel(ctx)
		}
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problem(e.call, err)
		}
		return out, nil
	})
}

var faultStatus = map[fault.Kind]int{
	fault.KindInvalid: http.StatusUnprocessableEntity, fault.KindMissing: http.StatusNotFound,
	fault.KindConflict: http.StatusConflict, fault.KindStale: http.StatusPreconditionFailed,
}

func (s *server) problem(call string, err error) error {
	if problems, ok := errors.AsType[policy.Problems](err); ok {
		details := make([]error, len(problems))
		for i, p := range problems {
			details[i] = &huma.ErrorDetail{Location: p.Field, Message: p.Error()}
		}
		return huma.NewError(http.StatusUnprocessableEntity, "nothing was changed", details...)
	}
	if f, ok := errors.AsType[*fault.Error](err); ok {
		if f.Field == "" {
			return huma.NewError(faultStatus[f.Kind], f.Message)
		}
		return huma.NewError(faultStatus[f.Kind], f.Error(), &huma.ErrorDetail{Location: f.Field, Message: f.Error()})
	}
	if !errors.Is(err, context.Canceled) {
		s.log.Error("an API call failed", "call", call, "error", err)
	}
	return huma.Error503ServiceUnavailable("the store failed: " + err.Error())
}

// reply is a JSON body.
type reply[T any] struct{ Body T }

func with[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

// file is a body that is not JSON.
type file struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

// Paging selects a part of a list.
type Paging struct {
	Offset int `query:"offset" minimum:"0" maximum:"1000000000"`
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (p Paging) page() store.Page { return store.Page(p) }

// List is one page of items, and how many there are in all.
type List[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total"`
}

func listed[T any](items []T, total int, err error) (*reply[List[T]], error) {
	return with(List[T]{append([]T{}, items...), total}, err)
}

func paged[T any](items []T, p Paging, err error) (*reply[List[T]], error) {
	return listed(items[min(p.Offset, len(items)):min(p.Offset+p.Limit, len(items))], len(items), err)
}

// ByID is the input of an endpoint about one thing.
type ByID struct {
	ID string `path:"id" maxLength:"200"`
}
