package editor_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"pinflow/editor"
	"pinflow/editor/api"
)

func TestEveryDocumentedCallButHealthAndSigningInNeedsTheToken(t *testing.T) {
	s := start(t)
	document := s.call("GET /api/openapi.json", "").is(200, "openapi", "3.1.0")
	ids := map[string]bool{}
	for path, item := range gjson.Get(document.body, "paths").Map() {
		for method, op := range item.Map() {
			ids[op.Get("operationId").Str] = true
			r := s.call(strings.ToUpper(method)+" "+path, "", "Authorization", "Bearer wrong")
			if path == "/healthz" || path == "/readyz" {
				r.is(200)
			} else if !api.IsSessionCall(path) {
				r.fails(401, "UNAUTHORIZED")
			}
		}
	}
	if ids[""] || !ids["saveFlow"] || !ids["watchFlow"] {
		t.Fatalf("operation ids: %v", ids)
	}
	document.is(200,
		`paths./api/flows/\{id\}.put.requestBody.content.application/json.schema.$ref`, "#/components/schemas/FlowDocument",
		"components.schemas.ListFlowSummary.properties.items.type", "array",
		"components.schemas.ErrorModel", "")
}

func TestWithoutATokenNobodyIsAdmitted(t *testing.T) {
	s := startWith(t, editor.Options{})
	for _, header := range []string{"", "Bearer", "Bearer ", "Bearer " + token} {
		s.call("GET /api/flows", "", "Authorization", header).fails(401, "UNAUTHORIZED")
	}
}

func TestEveryErrorIsAProblemWithACode(t *testing.T) {
	s := start(t)
	s.call("GET /api/nothing", "").fails(404, "NOT_FOUND")
	if allow := s.call("PATCH /api/flows/x", "").fails(405, "METHOD_NOT_ALLOWED").header.Get("Allow"); allow != "GET, HEAD, PUT, DELETE" {
		t.Error(allow)
	}
	s.call("GET /api/flows?limit=0", "").fails(422, "INVALID", "errors.0.field", "limit")
	s.call("GET /api/deadletters?cursor=!", "").fails(422, "INVALID", "errors.0.field", "cursor")
	s.call("POST /api/flows/x/deploy?waiting=drop", "").fails(422, "INVALID", "errors.0.field", "waiting")
	s.call("PUT /api/globals/x", "").fails(400, "BAD_REQUEST")
	s.call("GET /api/deadletters/x/payload", "").fails(404, "NOT_FOUND")
	s.call("GET /api/live?flow=none", "").fails(404, "NOT_FOUND")
}

func TestNodeTypesComeWithPinsAndFields(t *testing.T) {
	start(t).call("GET /api/nodetypes", "").is(200,
		`items.#(name=="retry").outputs.1.name`, "MaxRetries", `items.#(name=="try-catch").fields`, "[]")
}

func TestLiveStatusFollowsAFlowUntilTheServerCloses(t *testing.T) {
	s := start(t)
	s.deploy("orders", chain("orders", button, queue))
	s.call("GET /api/live?flow=orders", "").fails(400, "BAD_REQUEST")
	conn, res, err := websocket.DefaultDialer.Dial("ws"+s.url[4:]+"/api/live?flow=orders", http.Header{"Authorization": {"Bearer " + token}})
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	defer conn.Close()
	until := func(path, want string) response {
		t.Helper()
		for {
			_ = conn.SetReadDeadline(time.Now().Add(20 * time.Second))
			_, data, err := conn.ReadMessage()
			if err != nil {
				t.Fatal(err)
			}
			if message := (response{t: t, body: string(data)}); message.get(path) == want {
				return message
			}
		}
	}
	until("state", "Running").is(0, "full", "true", "nodes.queue.waiting", "0")
	s.call("POST /api/flows/orders/nodes/button/inject", "").is(200)
	until("nodes.queue.waiting", "1")
	s.deploy("orders", chain("orders", button, queue))
	until("revision", "2").is(0, "full", "true")
	s.editor.Close()
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
	if !websocket.IsCloseError(err, websocket.CloseGoingAway) {
		t.Fatal(err)
	}
}
