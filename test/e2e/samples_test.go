package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOrdersFlowDeliversThroughAnOutage(t *testing.T) {
	t.Parallel()
	warehouse := newTarget(t, failing(1))
	s := serve(t, sampleFlow(t, "orders", warehouse))
	s.get("/readyz")
	const payload = "{ \"id\": 7,\n  \"price\": 1.10 }"
	s.post(payload).is(http.StatusAccepted)

	equal(t, "retry", s.settled("orders")["retry"], counters{Entered: 1, Succeeded: 1, Failed: 1})
	calls := warehouse.deliveries()
	equal(t, "calls", len(calls), 2)
	equal(t, "payload", calls[1].body, payload)
	if wait := calls[1].at.Sub(calls[0].at); wait < 4*time.Second-10*time.Millisecond {
		t.Errorf("the first retry came after %v, not 4 s", wait)
	}
}

func TestRelayFlowDeliversEachOrderOnce(t *testing.T) {
	t.Parallel()
	const orders = 2000
	sink := newTarget(t, always(http.StatusOK))
	s := serve(t, sampleFlow(t, "relay", sink))
	l := newLoad(s)
	l.postUpTo(orders)

	equal(t, "queue", s.settled("relay")["queue"], counters{Entered: orders, Succeeded: orders})
	l.nothingLost(sink)
	equal(t, "calls", sink.callCount(), orders)
}

func enriched(id int) string {
	return fmt.Sprintf(`%s,"status":"accepted","gross":%v,"region":"DE"}`, strings.TrimSuffix(order(id), "}"), float64(id%200)*1.2)
}

func TestReplyFlowAnswersWithTheEnrichedOrder(t *testing.T) {
	t.Parallel()
	s := serve(t, readFile(t, "testdata/flows/reply.json"))
	r := s.post(order(100)).is(http.StatusOK)
	equal(t, "answer", r.body, enriched(100))
	contains(t, r.header.Get("Content-Type"), "application/json")

	s.post(`{"id": 1,`).is(http.StatusBadRequest)
	s.post(`{"id": 1}`).is(http.StatusInternalServerError)
	equal(t, "dead letters of a record that its caller still has", len(s.deadLetters()), 0)
}

func orderLines(count int) string {
	var lines strings.Builder
	for id := 1; id <= count; id++ {
		lines.WriteString(order(id) + "\n")
	}
	return lines.String()
}

func TestTransformFlowWritesLargeOrdersInOrder(t *testing.T) {
	t.Parallel()
	const orders = 20_000
	dir := t.TempDir()
	writeFile(t, dir, "flow.json", readFile(t, "testdata/flows/transform.json"))
	writeFile(t, dir, "in.jsonl", orderLines(orders))
	p := launch(t, dir, "run", "flow.json")
	p.exits(0)

	rest := readFile(t, dir, "out.jsonl")
	for id := 1; id <= orders; id++ {
		if id%200 > 50 {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			equal(t, "line", line, enriched(id))
		}
	}
	equal(t, "what follows the last order", rest, "")
	equal(t, "standard output", p.stdout.String(), "")
	stores, err := filepath.Glob(filepath.Join(dir, "pinflow-run-*"))
	must(t, err)
	equal(t, "stores left behind", len(stores), 0)
}
