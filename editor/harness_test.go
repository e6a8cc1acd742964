package editor_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"pinflow/editor"
	"pinflow/nodes"
	"pinflow/nodes/files"
	"pinflow/nodes/web"
	"pinflow/runtime"
	"pinflow/runtime/auth"
	"pinflow/runtime/store/bolt"
)

const (
	token                = "admin-token"
	linkKey auth.LinkKey = "link-key"
)

// site is a whole server on loopback.
type site struct {
	t      testing.TB
	url    string
	editor *editor.Server
	store  *bolt.Store
}

func start(t testing.TB) *site { return startWith(t, editor.Options{AdminToken: token}) }

func startWith(t testing.TB, o editor.Options) *site {
	t.Helper()
	db, err := bolt.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r, err := runtime.Start(t.Context(), runtime.Options{Store: db, Types: nodes.All(nodes.Options{Files: files.Options{Dir: t.TempDir()}}), SecretKey: bytes.Repeat([]byte{7}, 32)})
	if err != nil {
		t.Fatal(err)
	}
	o.Runtime, o.Auth, o.Inbound, o.Version = r, auth.New(db, linkKey), web.NewRouter(r.Flows.Listeners), "test"
	handler := editor.New(o)
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		handler.Close()
		server.Close()
		if err := r.Close(context.Background()); err != nil {
			t.Error(err)
		}
		db.Close()
	})
	return &site{t: t, url: server.URL, editor: handler, store: db}
}

type response struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// call sends "METHOD /path" with the token, and with headers given as name, value.
func (s *site) call(request, body string, headers ...string) response {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response{s.t, res.StatusCode, res.Header, string(data)}
}

func (r response) get(path string) string { return gjson.Get(r.body, path).String() }

func (r response) etag() string { return r.header.Get("ETag") }

// is checks the status, and values given as path, text.
func (r response) is(status int, values ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	for i := 0; i < len(values); i += 2 {
		if got := r.get(values[i]); got != values[i+1] {
			r.t.Fatalf("%s is %q, want %q: %s", values[i], got, values[i+1], r.body)
		}
	}
	return r
}

func (r response) fails(status int, code string, values ...string) response {
	r.t.Helper()
	r.is(status, append(values, "code", code, "status", fmt.Sprint(status))...)
	if got := r.header.Get("Content-Type"); got != "application/problem+json" || r.get("detail") == "" {
		r.t.Fatalf("not a problem: %s: %s", got, r.body)
	}
	return r
}

func (s *site) await(path, value, want string) response {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if r := s.call("GET "+path, ""); r.get(value) == want || time.Now().After(deadline) {
			return r.is(200, value, want)
		}
	}
}

func (s *site) save(id, file string) response {
	s.t.Helper()
	return s.call("PUT /api/flows/"+id, file, "If-Match", s.call("GET /api/flows/"+id, "").etag())
}

func (s *site) deploy(id, file string) {
	s.t.Helper()
	s.save(id, file)
	s.call("POST /api/flows/"+id+"/deploy", "").is(200)
}

// chain is a flow whose nodes are wired in a row, one on each line from line 2.
func chain(id string, nodes ...string) string {
	wires := []map[string]string{}
	for i := 1; i < len(nodes); i++ {
		wires = append(wires, map[string]string{"from": gjson.Get(nodes[i-1], "id").Str + ".Output", "to": gjson.Get(nodes[i], "id").Str + ".Input"})
	}
	wired, _ := json.Marshal(wires)
	return fmt.Sprintf("{\"format\":1,\"id\":%q,\"name\":\"Test\",\"nodes\":[\n%s\n],\"wires\":%s}", id, strings.Join(nodes, ",\n"), wired)
}

const (
	in     = `{"id":"in","type":"http-in","config":{"Path":"orders"}}`
	queue  = `{"id":"queue","type":"queue"}`
	throw  = `{"id":"throw","type":"throw","config":{"Message":"out of stock"}}`
	button = `{"id":"button","type":"inject"}`
)
