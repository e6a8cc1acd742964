package editor_test

import (
	"strings"
	"testing"
)

func TestTheListGivesHealthBacklogAndDeadLetters(t *testing.T) {
	s := start(t)
	s.save("orders", chain("orders", in, queue, throw))
	s.call("GET /api/flows", "").is(200, "items.0.health", "Off", "items.0.received.#", "30")
	s.call("POST /api/flows/orders/deploy", "").is(200)
	s.call("GET /api/flows", "").is(200, "items.0.health", "Idle")
	s.call("POST /api/flows/orders/nodes/queue/pause", "").is(204)
	s.call("POST /in/orders", "{}").is(202)
	s.call("GET /api/flows", "").is(200, "items.0.health", "Backlog", "items.0.reason", "queue is paused and holds 1 record", "items.0.waiting", "1")
	s.call("POST /api/flows/orders/nodes/queue/resume", "").is(204)
	s.await("/api/flows", "items.0.health", "Failing").is(200, "items.0.deadLetters", "1", "items.0.waiting", "0")
}

func TestFlowsAreSearchedByIDAndNameInPages(t *testing.T) {
	s := start(t)
	for id, name := range map[string]string{"a": "Big SHOP", "b": "Mail", "shop": "Orders"} {
		s.save(id, strings.Replace(chain(id, button), "Test", name, 1)).is(201)
	}
	next := s.call("GET /api/flows?q=Shop&limit=1", "").is(200, "total", "2", "items.#.name", `["Big SHOP"]`).get("next")
	s.call("GET /api/flows?q=Shop&limit=1&cursor="+next, "").is(200, "total", "2", "items.#.id", `["shop"]`, "next", "")
	s.call("GET /api/flows?q=none", "").is(200, "total", "0", "items", "[]")
}

func TestCreatingNeverReplaces(t *testing.T) {
	s := start(t)
	for path, body := range map[string]string{"globals": `{"values":{}}`, "partners": `{"values":{}}`, "secrets": `{"value":"hunter2"}`} {
		path = " /api/" + path + "/shop"
		first := s.call("PUT"+path, body, "If-None-Match", "*").is(201).etag()
		s.call("PUT"+path, body, "If-None-Match", "*").fails(412, "PRECONDITION_FAILED")
		if got := s.call("GET"+path, "").is(200).etag(); got != first {
			t.Errorf("%s has the ETag %s, want %s", path, got, first)
		}
	}
}

func TestADeadLetterShowsWholeCharactersOrHex(t *testing.T) {
	s := start(t)
	s.deploy("orders", chain("orders", in, queue, throw))
	long := strings.Repeat("€", 30_000)
	for payload, want := range map[string][]string{
		"1.10 €":    {"payload", "1.10 €", "cut", "", "binary", ""},
		long:        {"payload", long[:(64<<10)/3*3], "cut", "true", "binary", ""},
		"\x89PNG\n": {"payload", "00000000  89 50 4e 47 0a" + strings.Repeat(" ", 36) + "|.PNG.|\n", "cut", "", "binary", "true"},
	} {
		s.call("POST /in/orders", payload, "Content-Type", "text/plain").is(202)
		path := " /api/deadletters/" + s.await("/api/deadletters", "total", "1").get("items.0.id")
		s.call("GET"+path, "").is(200, want...)
		s.call("DELETE"+path, "").is(204)
	}
}
