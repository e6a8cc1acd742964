package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"pinflow/editor/live"
	"pinflow/flows"
)

func (s *server) liveRoute() {
	op := operation("watchFlow", "GET /api/live", "Watch a flow's status on a WebSocket")
	op.Parameters = []*huma.Param{
		{Name: "flow", In: "query", Required: true, Schema: &huma.Schema{Type: huma.TypeString}},
		{Name: "heartbeat", In: "query", Description: "Also send a message after each second with no change.", Schema: &huma.Schema{Type: huma.TypeBoolean}},
	}
	op.Responses["101"] = &huma.Response{Description: "Each message has this shape", Content: content(jsonType, schemaOf[live.Message](s))}
	s.plainRoute(op, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		flow := r.URL.Query().Get("flow")
		if flow == "" {
			invalid(flows.Problem{Field: "flow", Message: "is required"}).write(w)
		} else if _, err := s.getStatus(r.Context(), &FlowPath{ID: flow}); err != nil {
			s.problemOf(err).write(w)
		} else {
			s.live.Serve(w, r, flow, Refuse)
		}
	}))
}

// Health says that a check has passed.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

func (s *server) healthRoutes() {
	healthy := &answer[Health]{Health{Status: "ok"}}
	open := []map[string][]string{{}}
	route(s, operation("getHealth", "GET /healthz", "Check that the process answers"), func(context.Context, *nothing) (*answer[Health], error) {
		return healthy, nil
	}).Security = open
	route(s, operation("getReadiness", "GET /readyz", "Check that the flows run"), func(context.Context, *nothing) (*answer[Health], error) {
		if s.Flows.Ready() != nil { // the reason may name files, and this call is open
			return nil, failure(http.StatusServiceUnavailable, "the server is stopping or cannot write to its store")
		}
		return healthy, nil
	}).Security = open

	registry := prometheus.NewRegistry()
	registry.MustRegister(newMetrics(s.Runtime), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	op := operation("getMetrics", "GET /metrics", "Get the counters for Prometheus")
	op.Responses["200"] = &huma.Response{Description: "OK", Content: content("text/plain", &huma.Schema{Type: huma.TypeString})}
	s.plainRoute(op, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
}
