package editor_test

import (
	"strings"
	"testing"
)

func TestTryRunsTheGivenDraftAndLeavesNoTrace(t *testing.T) {
	s := start(t)
	s.deploy("f", chain("f", in, queue, throw))
	s.call("POST /api/flows/f/try", `{"node":"in","payload":"1.10"}`).is(200, "steps.@reverse.0.kind", "deadLetter", "steps.0.record.payload", "1.10")
	s.call("GET /api/flows/f/status", "").is(200, "nodes.in.entered", "0", "nodes.queue.entered", "0")
	s.call("GET /api/deadletters", "").is(200, "total", "0")

	unsaved := chain("f", in, `{"id":"send","type":"http-client","config":{"Url":"http://127.0.0.1:1/?api_key=hunter2"}}`)
	tried := s.call("POST /api/flows/f/try", `{"node":"in","flow":`+unsaved+`,"mocks":{"send":[{"status":503}]}}`).is(200, "steps.@reverse.0.error.status", "503")
	if strings.Contains(tried.body, "hunter2") {
		t.Fatal(tried.body)
	}
	s.call("GET /api/secrets", "").is(200, "total", "0")

	s.call("POST /api/flows/f/try", `{"node":"send"}`).fails(422, "INVALID", "errors.0.field", "node")
	s.call("POST /api/flows/none/try", `{"node":"in"}`).fails(404, "NOT_FOUND")
	s.call("PUT /api/demo/partner", `{"up":false}`).fails(404, "NOT_FOUND")
}
