// Package api owns the HTTP API and its OpenAPI document, with the health
// checks and the metrics. Its caller says who calls, and it checks what they may do.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/rs/zerolog"

	"pinflow/editor/activity"
	"pinflow/editor/live"
	"pinflow/runtime"
	"pinflow/runtime/auth"
)

// Options are what the API works on.
type Options struct {
	Runtime  *runtime.Runtime
	Auth     *auth.Auth
	Live     *live.Hub
	Activity *activity.Sampler
	Version  string
	Log      zerolog.Logger
}

type server struct {
	*runtime.Runtime
	auth     *auth.Auth
	live     *live.Hub
	activity *activity.Sampler
	compared comparisons
	log      zerolog.Logger
	mux      *http.ServeMux
	api      huma.API
	// needed has the permissions of each route, by its pattern.
	needed map[string]needs
}

// New gives the handler of /api, /healthz, /readyz and /metrics.
func New(o Options) http.Handler { return newServer(o) }

func newServer(o Options) *server {
	s := &server{Runtime: o.Runtime, auth: o.Auth, live: o.Live, activity: o.Activity, log: o.Log, mux: http.NewServeMux()}
	s.api = humago.New(s.mux, huma.Config{
		OpenAPI:       newDocument(o.Version),
		Formats:       huma.DefaultFormats,
		DefaultFormat: "application/json",
		Transformers:  []huma.Transformer{ownProblem},
	})
	s.flowRoutes()
	s.deployRoutes()
	s.applyRoutes()
	s.nodeRoutes()
	s.stateRoutes()
	s.tryRoute()
	s.testRoutes()
	s.connectionRoute()
	s.demoRoutes()
	s.deadLetterRoutes()
	s.exchangeRoutes()
	s.retryRoutes()
	s.replayRoutes()
	s.scheduledRoutes()
	s.scheduleRoutes()
	s.templateRoute()
	s.auditRoute()
	s.backupRoute()
	s.processRoute()
	s.policyRoutes()
	s.channelRoutes()
	s.suggestionRoutes()
	s.webhookRoutes()
	s.setRoutes("globals", "Globals", "Globals", s.Values.Globals)
	s.setRoutes("partners", "Partner", "Partners", s.Values.Partners)
	s.secretRoutes()
	s.brandRoutes()
	s.sessionRoutes()
	s.teamRoutes()
	s.expressionRoutes()
	s.liveRoute()
	s.healthRoutes()
	s.documentRoute()
	s.statePermissions()
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Answers hold record text, which no browser may run or keep.
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	w.Header().Set("Cache-Control", "no-store")
	if pattern := s.pattern(r, r.Method); pattern != "" {
		if refused := s.refusal(r.Context(), pattern); refused != nil {
			refused.write(w)
			return
		}
		// Behind a load balancer, the caller's last change may have gone to another process.
		if strings.HasPrefix(r.URL.Path, "/api/") {
			s.Store.CatchUp(r.Context())
		}
		s.mux.ServeHTTP(w, r)
		return
	}
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if s.pattern(r, method) != "" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		Refuse(w, http.StatusNotFound, "nothing is served at this path; /api/openapi.json lists the calls")
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	Refuse(w, http.StatusMethodNotAllowed, "this path takes "+w.Header().Get("Allow"))
}

// pattern gives the route that serves the request's path for a method, or nothing.
func (s *server) pattern(r *http.Request, method string) string {
	_, pattern := s.mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL})
	return pattern
}

// operation describes a call, given as "METHOD /path".
func operation(id, call, summary string) huma.Operation {
	method, path, _ := strings.Cut(call, " ")
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, Responses: map[string]*huma.Response{}}
}

// route registers a handler whose errors become problems. It gives the operation as it is documented.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (*Out, error)) *huma.Operation {
	op.Responses["default"] = s.problemResponse()
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problemOf(err)
		}
		return out, nil
	})
	item := s.api.OpenAPI().Paths[op.Path]
	return map[string]*huma.Operation{
		http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPut: item.Put, http.MethodDelete: item.Delete,
	}[op.Method]
}

// answer is a response that is only a body.
type answer[T any] struct{ Body T }

// nothing is a request without parameters, or a 204.
type nothing struct{}
