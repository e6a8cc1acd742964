package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"pinflow/engine/record"
	"pinflow/nodes/nodetest"
)

// rig is a runtime with the HTTP nodes, in which every name under .test but one is this machine.
type rig struct {
	*nodetest.Flow
	t        testing.TB
	router   http.Handler
	outbound *Outbound
}

func newRig(t testing.TB, allow ...string) *rig {
	outbound := NewOutbound(OutboundOptions{AllowHosts: allow, Resolve: func(_ context.Context, host string) (netip.Addr, error) {
		if host == "missing.test" {
			return netip.Addr{}, &net.DNSError{Err: "no such host", Name: host}
		}
		return netip.MustParseAddr("127.0.0.1"), nil
	}})
	outbound.trusted.Proxy = nil
	t.Cleanup(outbound.Close)
	f := nodetest.New(t, In(InOptions{}), Reply(), Client(outbound))
	return &rig{f, t, NewRouter(f.Runtime.Flows.Listeners), outbound}
}

// chain writes a flow whose nodes, each "type" or "type config", are wired in a row and named n0, n1, …
func chain(id string, nodes ...string) string {
	var wires []string
	for i, node := range nodes {
		kind, config, _ := strings.Cut(node, " ")
		if config == "" {
			config = "{}"
		}
		nodes[i] = fmt.Sprintf(`{"id":"n%d","type":%q,"config":%s}`, i, kind, config)
		if i > 0 {
			wires = append(wires, fmt.Sprintf(`{"from":"n%d.Output","to":"n%d.Input"}`, i-1, i))
		}
	}
	return fmt.Sprintf(`{"format":1,"id":%q,"name":"Test","nodes":[%s],"wires":[%s]}`, id, strings.Join(nodes, ","), strings.Join(wires, ","))
}

func (r *rig) deploy(id string, nodes ...string) *rig {
	r.t.Helper()
	must(r.t, r.Deploy(chain(id, nodes...)))
	return r
}

// client deploys source, HTTP client and the sink n2.
func (r *rig) client(config string, args ...any) *rig {
	r.t.Helper()
	return r.deploy("f", "source", "http-client "+fmt.Sprintf(config, args...), "sink")
}

func (r *rig) send(payload string) *record.Error {
	_, err := r.Call("n0", payload)
	failure, ok := errors.AsType[*record.Error](err)
	if err != nil && !ok {
		r.t.Fatal(err)
	}
	return failure
}

func (r *rig) sendOK(payload string) {
	r.t.Helper()
	if failure := r.send(payload); failure != nil {
		r.t.Fatal(failure)
	}
}

func (r *rig) sendFails(payload string, parts ...string) record.Error {
	r.t.Helper()
	failure := r.send(payload)
	if failure == nil {
		r.t.Fatalf("%s did not fail", payload)
	}
	contains(r.t, failure.Error(), parts...)
	return *failure
}

func (r *rig) last(sink string) record.Record {
	got := r.Got(sink)
	return got[len(got)-1]
}

// request calls the router from this machine; headers are names and values in turn.
func (r *rig) request(line, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	req := httptest.NewRequest(method, path, strings.NewReader(body))
	req.Host, req.RemoteAddr = "localhost:8420", "127.0.0.1:5000"
	for pair := range slices.Chunk(headers, 2) {
		switch pair[0] {
		case "Host":
			req.Host = pair[1]
		case "Peer":
			req.RemoteAddr = pair[1]
		default:
			req.Header.Add(pair[0], pair[1])
		}
	}
	w := httptest.NewRecorder()
	r.router.ServeHTTP(w, req)
	return w
}

func answers(t testing.TB, w *httptest.ResponseRecorder, status int, parts ...string) {
	t.Helper()
	if w.Code != status {
		t.Errorf("got %d %s, want %d", w.Code, w.Body, status)
	}
	contains(t, w.Body.String(), parts...)
}

// target is a server that keeps the requests that it gets.
type target struct {
	*httptest.Server
	mu   sync.Mutex
	seen []seen
}

type seen struct {
	*http.Request
	body string
}

func newTarget(t testing.TB, handler http.HandlerFunc) *target {
	s := &target{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.seen = append(s.seen, seen{r, string(body)})
		s.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func answering(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (s *target) calls() []seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func (s *target) last() seen { return s.calls()[len(s.calls())-1] }

// named gives the server's URL under a name.
func (s *target) named(host string) string { return strings.Replace(s.URL, "127.0.0.1", host, 1) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in: %s", part, text)
		}
	}
}
