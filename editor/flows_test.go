package editor_test

import (
	"strings"
	"testing"

	"pinflow/flows"
)

func TestOverwritingADraftNeedsItsETag(t *testing.T) {
	s, file := start(t), chain("orders", in, queue)
	s.call("PUT /api/flows/orders", file, "If-Match", "*").fails(412, "PRECONDITION_FAILED")
	first := s.call("PUT /api/flows/orders", file).is(201, "id", "orders", "errors", "[]").etag()
	s.call("PUT /api/flows/orders", file).fails(428, "PRECONDITION_REQUIRED")
	second := s.call("PUT /api/flows/orders", file, "If-Match", "W/"+first).is(200).etag()
	for _, request := range []string{"PUT /api/flows/orders", "DELETE /api/flows/orders", "POST /api/flows/orders/deploy", "POST /api/flows/orders/stop"} {
		s.call(request, file, "If-Match", first).fails(412, "PRECONDITION_FAILED")
	}
	if got := s.call("GET /api/flows/orders", "").is(200, "nodes.1.id", "queue"); got.etag() != second {
		t.Fatalf("ETag %s, want %s", got.etag(), second)
	}
	s.call("DELETE /api/flows/orders", "").fails(428, "PRECONDITION_REQUIRED")
	s.call("DELETE /api/flows/orders", "", "If-Match", second).is(204)
	s.call("GET /api/flows/orders", "").fails(404, "NOT_FOUND")
}

func TestADraftWithProblemsSavesButDoesNotDeploy(t *testing.T) {
	s := start(t)
	s.save("orders", chain("orders", in, `{"id":"queue","type":"queu"}`)).is(201, "errors.0.node", "queue", "errors.0.line", "3")
	s.call("GET /api/flows/orders/problems", "").is(200, "errors.0.node", "queue")
	s.call("POST /api/flows/orders/deploy", "").fails(422, "INVALID", "errors.0.file", "orders.json", "errors.0.node", "queue")
	s.call("GET /api/flows/orders/status", "").is(200, "state", "Draft")
}

func TestWhatIsNoDraftIsRefused(t *testing.T) {
	s := start(t)
	s.save("orders", "{\n\"id\": ").fails(422, "INVALID", "errors.0.line", "2")
	s.save("orders", chain("other", in)).fails(422, "INVALID", "errors.0.field", "id")
	s.call("POST /api/flows/import", chain("Not a slug", in)).fails(422, "INVALID", "errors.0.field", "id")
	s.save("orders", strings.Repeat(" ", flows.MaxFileBytes+1)).fails(413, "TOO_LARGE")
	s.call("GET /api/flows", "").is(200, "items", "[]", "total", "0")
}

func TestASecondImportIsAnIndependentDraft(t *testing.T) {
	s, file := start(t), chain("orders", in, queue)
	s.call("POST /api/flows/import", file).is(201, "id", "orders")
	s.call("POST /api/flows/orders/deploy", "").is(200, "revision", "1")
	s.call("POST /api/flows/import", file).is(201, "id", "orders-2")
	s.call("POST /api/flows/orders-2/deploy", "").fails(409, "PATH_TAKEN", "flows.0", "orders")
	next := s.call("GET /api/flows?limit=1", "").is(200, "total", "2", "items.0.state", "Running").get("next")
	s.call("GET /api/flows?cursor="+next, "").is(200, "items.#", "1", "items.0.state", "Draft", "next", "")
	s.call("GET /api/flows/orders-2", "").is(200, "id", "orders-2")
}

func TestTheListSaysWhetherADraftDiffersFromWhatRuns(t *testing.T) {
	s, file := start(t), chain("orders", in, queue)
	s.deploy("orders", file)
	s.save("orders", strings.Replace(file, `"wires"`, `"layout":{"in":[1,2]},"wires"`, 1)).is(200)
	s.call("GET /api/flows", "").is(200, "items.0.changed", "false", "items.0.revision", "1")
	s.save("orders", chain("orders", in, queue, throw)).is(200)
	s.call("GET /api/flows", "").is(200, "items.0.changed", "true")
	s.call("POST /api/flows/orders/deploy?preview=true", "").is(200, "added", `["throw"]`, "deployed", "false")
	s.call("POST /api/flows/orders/deploy", "").is(200, "revision", "2")
	s.call("GET /api/flows/orders/revisions", "").is(200, "items.#.number", "[2,1]")
	s.call("GET /api/flows/orders/revisions/1", "").is(200, "nodes.#", "2")
	s.call("GET /api/flows/orders/revisions/3", "").fails(404, "NOT_FOUND")
}

func TestWaitingRecordsAreShownAndNeverDroppedUnasked(t *testing.T) {
	s := start(t)
	s.deploy("orders", chain("orders", in, queue, throw))
	s.call("POST /api/flows/orders/nodes/queue/pause", "").is(204)
	const payload = `{"id": 9007199254740993, "price": 1.10}`
	id := s.call("POST /in/orders", payload).is(202).get("id")
	s.call("GET /api/flows/orders/nodes/queue/waiting", "").is(200, "total", "1", "items.0.id", id, "items.0.payload", payload)
	s.call("GET /api/flows", "").is(200, "items.0.waiting", "1")
	if metrics := s.call("GET /metrics", "").is(200).body; !strings.Contains(metrics, `pinflow_node_waiting{flow="orders",node="queue"} 1`) {
		t.Fatal(metrics)
	}
	s.call("POST /api/flows/orders/nodes/queue/purge", "").is(200, "purged", "1")
	s.call("POST /in/orders", payload).is(202)

	tag := s.save("orders", chain("orders", in, throw)).etag()
	s.call("POST /api/flows/orders/deploy", "").fails(409, "RECORDS_WAITING", "waiting.queue", "1")
	s.call("DELETE /api/flows/orders", "", "If-Match", tag).fails(409, "RECORDS_WAITING", "waiting.queue", "1")
	s.call("DELETE /api/flows/orders?waiting=deadLetter", "", "If-Match", tag).is(204)
	s.call("GET /api/deadletters", "").is(200, "total", "1")
}

func TestAFlowPausesStopsAndResumes(t *testing.T) {
	s := start(t)
	s.save("orders", chain("orders", in, queue))
	s.call("POST /api/flows/orders/stop", "").fails(409, "NOT_DEPLOYED")
	s.call("POST /api/flows/orders/deploy", "").is(200)
	s.call("POST /api/flows/orders/pause", "").is(200, "state", "Paused")
	s.call("POST /api/flows/orders/stop", "").is(200, "state", "Stopped")
	s.call("POST /api/flows/orders/resume", "").is(200, "state", "Running")
	s.call("POST /api/flows/orders/nodes/in/purge", "").fails(422, "INVALID")
	s.call("POST /api/flows/orders/nodes/none/purge", "").fails(404, "NOT_FOUND")
	s.call("POST /api/flows/none/nodes/queue/purge", "").fails(404, "NOT_FOUND")
}

func TestADeadLetterKeepsItsBytesAndCannotRunScript(t *testing.T) {
	s := start(t)
	s.deploy("orders", chain("orders", in, queue, throw))
	const payload = "<script>alert(1)</script>\xff"
	record := s.call("POST /in/orders", payload, "Content-Type", "text/html").is(202).get("id")
	list := s.await("/api/deadletters?flow=orders&q=STOCK", "total", "1")
	list.is(200, "items.0.recordId", record, "items.0.node", "queue", "items.0.failedNode", "throw", "items.0.error", "FlowException: out of stock")
	s.call("GET /api/deadletters?flow=other", "").is(200, "items", "[]")

	path := " /api/deadletters/" + list.get("items.0.id")
	s.call("GET"+path, "").is(200, "attempts", "1", "contentType", "text/html", "payloadSize", "26")
	got := s.call("GET"+path+"/payload", "").is(200)
	if got.body != payload || got.header.Get("Content-Type") != "application/octet-stream" || got.header.Get("X-Content-Type-Options") != "nosniff" {
		t.Fatalf("%q with %v", got.body, got.header)
	}
	s.call("DELETE"+path, "").is(204)
	s.call("GET"+path, "").fails(404, "NOT_FOUND")
}

func TestInjectTakesAPayloadOrNone(t *testing.T) {
	s := start(t)
	s.deploy("manual", chain("manual", button, queue))
	s.call("POST /api/flows/manual/nodes/button/inject", `{"n": 1.10}`).is(200)
	s.call("POST /api/flows/manual/nodes/button/inject", "").is(200)
	s.call("GET /api/flows/manual/nodes/queue/waiting", "").is(200, "total", "2", "items.0.payload", `{"n": 1.10}`)
}
