package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"pinflow/engine"
)

// A body has bodyGrace to get across, and a second more for each slowestRate bytes.
const (
	bodyGrace   = 30 * time.Second
	slowestRate = 32 << 10
)

func bodyDeadline(size int64) time.Time {
	return time.Now().Add(bodyGrace + time.Duration(size/slowestRate)*time.Second)
}

// awaitBody bounds the wait for so many more bytes. A writer with no connection under it needs no bound.
func awaitBody(w http.ResponseWriter, size int64) {
	_ = http.NewResponseController(w).SetReadDeadline(bodyDeadline(size))
}

type router struct {
	listeners func() *engine.Listeners
	table     atomic.Pointer[routeTable]
}

// NewRouter serves the HTTP in nodes of the deployed flows under Prefix.
func NewRouter(listeners func() *engine.Listeners) http.Handler {
	r := &router{listeners: listeners}
	r.table.Store(&routeTable{})
	return r
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		// Set before any refusal, since net/http reads on through a body that nobody wanted.
		awaitBody(w, min(r.ContentLength, trustedLength))
	}
	node, parts, refusal := rt.current().find(r)
	if refusal == nil {
		refusal = node.serve(w, r, parts)
	}
	if refusal != nil {
		refusal.write(w)
	}
}

func (rt *router) current() *routeTable {
	listeners, table := rt.listeners(), rt.table.Load()
	if table.from != listeners {
		table = newRouteTable(listeners)
		rt.table.Store(table)
	}
	return table
}

type routeTable struct {
	from    *engine.Listeners
	literal map[string]*route
	// routes has them all, the most literal first.
	routes []*route
}

// route is one address, with a node for each method. They all belong to one flow.
type route struct{ nodes []*httpIn }

func newRouteTable(listeners *engine.Listeners) *routeTable {
	table := &routeTable{from: listeners, literal: map[string]*route{}}
	claimed := map[string]*route{}
	for _, listener := range listeners.Nodes {
		node, ok := listener.(*httpIn)
		if !ok {
			continue
		}
		address, _ := node.Claim()
		if r := claimed[address]; r != nil {
			if r.nodes[0].flow == node.flow {
				r.nodes = append(r.nodes, node)
			}
			continue
		}
		r := &route{nodes: []*httpIn{node}}
		claimed[address], table.routes = r, append(table.routes, r)
		if node.path.literal() {
			table.literal[address] = r
		}
	}
	slices.SortStableFunc(table.routes, func(a, b *route) int { return a.nodes[0].path.compare(b.nodes[0].path) })
	return table
}

func (r *route) node(method string) *httpIn {
	for _, node := range r.nodes {
		if node.method == method {
			return node
		}
	}
	return nil
}

// find gives a request's node, and the parts of its path if that has parameters.
func (t *routeTable) find(req *http.Request) (*httpIn, []string, *problem) {
	if r := t.literal[req.URL.Path]; r != nil && req.URL.RawPath == "" {
		if node := r.node(req.Method); node != nil {
			return node, nil, nil
		}
	}
	parts := pathParts(req.URL)
	var allowed []string
	for _, r := range t.routes {
		if !r.nodes[0].path.matches(parts) {
			continue
		}
		if node := r.node(req.Method); node != nil {
			return node, parts, nil
		}
		for _, node := range r.nodes {
			allowed = append(allowed, node.method)
		}
	}
	if allowed == nil {
		return nil, nil, notFound()
	}
	slices.Sort(allowed)
	allow := strings.Join(slices.Compact(allowed), ", ")
	return nil, nil, refuse(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED", "This path takes "+allow+".").with("Allow", allow)
}

// pathParts splits before it unescapes, so that %2F stays inside its part.
func pathParts(u *url.URL) []string {
	path, ok := strings.CutPrefix(u.EscapedPath(), Prefix)
	if !ok {
		return nil
	}
	parts := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part) // EscapedPath is always well formed
	}
	return parts
}
