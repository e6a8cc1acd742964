package editor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pinflow/engine"
)

const samplesOf = "/api/flows/orders/samples?"

func TestAWireIsSampledOnceSomeoneLooksAndAcrossDeploys(t *testing.T) {
	s := start(t)
	const wire, inject = "GET " + samplesOf + "from=button.output&to=queue.Input", "POST /api/flows/orders/nodes/button/inject"
	s.call(wire, "").fails(404, "NOT_FOUND")
	s.save("orders", chain("orders", button, queue))
	s.call(wire, "").fails(409, "NOT_DEPLOYED")
	s.deploy("orders", chain("orders", button, queue))
	s.call("GET "+samplesOf+"from=queue.Output&to=button.Input", "").fails(404, "NOT_FOUND")
	s.call("GET "+samplesOf+"from=button&to=queue.Input", "").fails(422, "INVALID", "errors.0.field", "from")

	s.call(inject, `"unseen"`).is(200)
	s.call(wire, "").is(200, "items", "[]")
	const order = `{"id":9007199254740993,"price":1.10}`
	id := s.call(inject, order).get("id")
	s.deploy("orders", chain("orders", button, queue))
	s.call(inject, strings.Repeat("x", 1<<20)).is(200)
	s.call(wire, "").is(200, "total", "2",
		"items.0.payload", strings.Repeat("x", engine.MaxSampleBytes), "items.0.truncated", "true",
		"items.1.payload", order, "items.1.id", id, "items.1.meta", "{}", "items.1.truncated", "false")
	s.call("GET /api/flows/orders/status", "").is(200, "nodes.button.sent.Output", "3", "nodes.queue.sent", "")
}

func TestSamplesHoldNoSecretThatAPartnerEchoes(t *testing.T) {
	const secret = "s3cret-of-the-partner"
	partner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The second one lies across the cut.
		got := r.Header.Get("X-Api-Key")
		fmt.Fprint(w, got, strings.Repeat(".", engine.MaxSampleBytes-len(got)-8), got, strings.Repeat(".", 1<<16))
	}))
	defer partner.Close()
	s := start(t)
	send := fmt.Sprintf(`{"id":"send","type":"http-client","config":{"Url":%q,"Auth":{"Type":"ApiKey","Key":%q}}}`, partner.URL, secret)
	s.deploy("orders", chain("orders", button, send, queue, throw))
	sameHop, laterHop := samplesOf+"from=send.Output&to=queue.Input", samplesOf+"from=queue.Output&to=throw.Input"
	s.call("GET "+sameHop, "").is(200)
	s.call("GET "+laterHop, "").is(200)
	s.call("POST /api/flows/orders/nodes/button/inject", "").is(200)
	for _, wire := range []string{sameHop, laterHop} {
		if got := s.await(wire, "total", "1").get("items.0.payload"); !strings.HasPrefix(got, "***...") || strings.Contains(got, secret[:3]) {
			t.Errorf("%s shows %s", wire, strings.ReplaceAll(got, ".", ""))
		}
	}
}
