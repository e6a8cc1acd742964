package editor_test

import (
	"strings"
	"testing"
)

func TestAFlowsTestsAreKeptRunAndDeletedWithIt(t *testing.T) {
	const file = `{"Tests":[{"expect":{"deadLetters":{"payload":1.1}},"name":"T","send":{"payload":1.10}}],"$schema":"s.json"}`
	s := start(t)
	s.call("PUT /api/flows/f/tests", file).fails(404, "NOT_FOUND")
	s.deploy("f", chain("f", in, queue, throw))
	s.call("POST /api/flows/f/tests/run", "").fails(404, "NOT_FOUND")
	s.call("PUT /api/flows/f/tests", strings.Replace(file, "send", "sned", 1)).fails(422, "INVALID", "errors.0.file", "f.test.json", "errors.0.line", "1")
	s.call("PUT /api/flows/f/tests", file).is(201, "problems.#", "0")
	s.call("PUT /api/flows/f/tests", file).is(428)
	if got := s.call("GET /api/flows/f/tests", "").is(200).body; !strings.HasPrefix(got, "{\n  \"$schema\": \"s.json\",\n  \"tests\": [\n    {\"name\": \"T\",") {
		t.Error(got)
	}
	s.call("POST /api/flows/f/tests/run", "").is(200, "items.0.differences.0.want", "1.1", "items.0.differences.0.got", "1.10", "items.0.differences.0.line", "4")
	s.call("GET /api/deadletters", "").is(200, "total", "0")
	s.call("GET /api/schemas/flow.json", "").is(200, "title", "Pinflow flow")
	s.call("GET /api/schemas/tests.json", "").is(200, "required.0", "tests")

	s.call("DELETE /api/flows/f", "", "If-Match", "*").is(204)
	s.call("GET /api/flows/f/tests", "").fails(404, "NOT_FOUND")
}
