// Package editor owns Pinflow's HTTP surface: it joins the flows' own paths, the API,
// the live status and the editor's pages behind one handler, and decides who is admitted.
package editor

import (
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/rs/zerolog"

	"pinflow/editor/activity"
	"pinflow/editor/api"
	"pinflow/editor/live"
	"pinflow/runtime"
	"pinflow/runtime/auth"
)

const (
	inboundPrefix = "/in/"
	metricsPath   = "/metrics"
	// compressFrom is the size from which an API answer is worth compressing.
	compressFrom = 4 << 10
)

// Options are what a Server is made of.
type Options struct {
	Runtime *runtime.Runtime
	Auth    *auth.Auth
	// Inbound serves everything under /in/.
	Inbound http.Handler
	// AdminToken admits its bearer to the API. If it is empty, no token does.
	AdminToken string
	PublicURL  PublicURL
	// Hosts are names under which browsers may reach the server, beside localhost, IP addresses and the public URL's.
	Hosts   []string
	Version string
	Log     zerolog.Logger
}

// Server handles every request to a Pinflow server.
type Server struct {
	inbound, open, guarded, pages http.Handler
	// subPath is the public URL's path, and unprefixed routes a request that still has it.
	subPath    string
	unprefixed http.Handler
	live       *live.Hub
	activity   *activity.Sampler
}

// New builds the server. It listens nowhere by itself.
func New(o Options) *Server {
	hub := live.NewHub(o.Runtime.Flows.Status, o.Log)
	sampler := activity.Start(o.Runtime.Flows, o.Log)
	routes := api.New(api.Options{Runtime: o.Runtime, Auth: o.Auth, Live: hub, Activity: sampler, Version: o.Version, Log: o.Log})
	address := newAddress(o.PublicURL, o.Hosts)
	// Only options that are out of range fail.
	compressed, _ := gzhttp.NewWrapper(gzhttp.MinSize(compressFrom), gzhttp.EnableZstd(false), gzhttp.ContentTypes([]string{"application/json"}))
	s := &Server{
		inbound:  o.Inbound,
		open:     routes,
		guarded:  &guard{next: compressed(routes), auth: o.Auth, address: address, adminToken: o.AdminToken, log: o.Log},
		pages:    newPages(address),
		subPath:  o.PublicURL.path,
		live:     hub,
		activity: sampler,
	}
	s.unprefixed = http.StripPrefix(s.subPath, http.HandlerFunc(s.route))
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Some proxies take the sub-path off, and some do not.
	if s.subPath != "" && isUnder(r.URL.Path, s.subPath) {
		s.unprefixed.ServeHTTP(w, r)
	} else {
		s.route(w, r)
	}
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, inboundPrefix): // records take this way, so it comes first
		s.inbound.ServeHTTP(w, r)
	case isUnder(path, "/api"), path == metricsPath:
		s.guarded.ServeHTTP(w, r)
	case path == "/healthz", path == "/readyz":
		s.open.ServeHTTP(w, r)
	case r.Method == http.MethodGet, r.Method == http.MethodHead:
		s.pages.ServeHTTP(w, r)
	default:
		api.Refuse(w, http.StatusNotFound, "nothing takes a "+r.Method+" at this path; flows are under /in/ and the API is under /api/")
	}
}

func isUnder(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/')
}

// Close ends the WebSockets, which http.Server.Shutdown leaves open, and the sampling.
func (s *Server) Close() {
	s.live.Close()
	s.activity.Close()
}
