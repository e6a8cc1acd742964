// Package editor owns Pinflow's HTTP surface: it joins the flows' own paths,
// the API and the live status behind one handler, and decides who is admitted.
package editor

import (
	"net/http"
	"strings"

	"github.com/rs/zerolog"

	"pinflow/editor/api"
	"pinflow/editor/live"
	"pinflow/runtime"
)

// Options are what a Server is made of.
type Options struct {
	Runtime *runtime.Runtime
	// Inbound serves everything under /in/.
	Inbound http.Handler
	// AdminToken admits its bearer to the API. If it is empty, no token does.
	AdminToken string
	Version    string
	Log        zerolog.Logger
}

// Server handles every request to a Pinflow server.
type Server struct {
	inbound, rest http.Handler
	live          *live.Hub
}

// New builds the server. It listens nowhere by itself.
func New(o Options) *Server {
	hub := live.NewHub(o.Runtime.Flows.Status, o.Log)
	routes := api.New(api.Options{Runtime: o.Runtime, Live: hub, Version: o.Version, Log: o.Log})
	return &Server{inbound: o.Inbound, rest: authenticate(routes, bearer(o.AdminToken)), live: hub}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Records take this path, so nothing stands before it.
	if strings.HasPrefix(r.URL.Path, "/in/") {
		s.inbound.ServeHTTP(w, r)
		return
	}
	s.rest.ServeHTTP(w, r)
}

// Close ends the WebSockets, which http.Server.Shutdown leaves open.
func (s *Server) Close() { s.live.Close() }
