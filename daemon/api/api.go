// Package api is the REST interface: thin handlers over control, from whose types the OpenAPI file is made.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/console"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/web"
)

const basePath = "/api/v1"

// Options are what the API needs from the process around it.
type Options struct {
	Edge bundle.Settings
	Log  *slog.Logger
	// Demo tells the console that the data is synthetic.
	Demo bool
}

type server struct {
	control  *control.Control
	accounts *control.Accounts
	edge     bundle.Settings
	log      *slog.Logger
	demo     bool
	api      huma.API
	// tag is the group of the endpoints that are being added.
	tag string
}

func init() {
	gin.SetMode(gin.ReleaseMode)
	huma.DefaultArrayNullable = false
}

// New returns the handler of every endpoint, and of the console.
func New(c *control.Control, o Options) http.Handler {
	engine := gin.New()
	engine.HandleMethodNotAllowed = true
	s := &server{control: c, accounts: control.NewAccounts(c), edge: o.Edge, log: o.Log, demo: o.Demo}
	engine.Use(measure(c.Metrics.Registry), setSafetyHeaders, s.authenticate)
	pages := console.Load(web.Console())
	engine.NoRoute(func(g *gin.Context) {
		if !pages.Serve(g.Writer, g.Request) {
			abort(g, http.StatusNotFound, "there is no such endpoint")
		}
	})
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
	s.addEndpoints(engine)
	return engine
}

// Describe returns the OpenAPI file, with no daemon running.
func Describe(version string) ([]byte, error) {
	s := &server{edge: bundle.Settings{Version: version}}
	s.addEndpoints(gin.New())
	return json.MarshalIndent(s.api.OpenAPI(), "", "  ")
}

func (s *server) addEndpoints(engine *gin.Engine) {
	s.api = humagin.New(engine, openAPIConfig(s.edge.Version))
	s.api.UseMiddleware(s.authorise, s.refuseLargeBody)
	group := func(tag string, adders ...func()) {
		s.tag = tag
		s.api.OpenAPI().Tags = append(s.api.OpenAPI().Tags, &huma.Tag{Name: tag})
		for _, addSome := range adders {
			addSome()
		}
	}
	group("Overview", s.addOverview)
	group("Policy", s.addPolicy, s.addPolicyCheck, s.addRollout)
	group("Tides", s.addRoutes, s.addThresholds, s.addPromoCalendar, s.addBaselines, s.addPosture)
	group("Clients", s.addClients, s.addVerdicts)
	group("Keys", s.addKeys, s.addUsage, s.addSpend)
	group("Agents", s.addAgents)
	group("Nodes", s.addFleet, s.addDaemons)
	group("Alerts", s.addAlerts)
	group("Reports", s.addReports)
	group("Access", s.addSessions, s.addUsers, s.addAccess)
}

func openAPIConfig(version string) huma.Config {
	config := huma.DefaultConfig("Tideweir", version)
	config.OpenAPIPath = basePath + "/openapi"
	// Huma's docs page loads from a CDN, and its hook adds a $schema field to every reply.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.RejectUnknownQueryParameters = true
	config.Transformers = append(config.Transformers, shortenProblem)
	config.Formats, config.OnAddOperation = boundedJSON(), []huma.AddOpFunc{stateLimit}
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

// endpoint describes an operation. Admins may call every one; roles says who else.
type endpoint struct {
	call, summary string
	roles         []access.Role
	status        int
	maxBody       int64
	// A public endpoint has no roles, and authenticate must let it through.
	public bool
}

var (
	readers = []access.Role{access.ReadOnly}
	// people is every role that can log in.
	people = []access.Role{access.ReadOnly, access.Promos}
)

func add[In, Out any](s *server, e endpoint, handle func(context.Context, *In) (*Out, error)) {
	method, path, _ := strings.Cut(e.call, " ")
	operation := huma.Operation{
		OperationID: huma.GenerateOperationID(method, path, struct{}{}), Method: method, Path: basePath + path,
		Summary: e.summary, DefaultStatus: e.status, Tags: []string{s.tag},
		Extensions: map[string]any{"x-roles": append([]access.Role{access.Admin}, e.roles...)},
	}
	limitBody(&operation, e.maxBody)
	if e.public {
		operation.Extensions, operation.Security = nil, []map[string][]string{{}}
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*Out, error) {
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
	if _, ok := errors.AsType[huma.StatusError](err); ok {
		return err
	}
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
