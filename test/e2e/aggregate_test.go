package e2e

import (
	"encoding/json"
	"net/http"
	"testing"
)

func TestKillsInTheMiddleOfAnAggregationLoseAndChangeNothing(t *testing.T) {
	t.Parallel()
	g := newTarget(t, always(http.StatusOK))
	all := node{"all", "aggregate", config{"Count": 25, "Seconds": 0.05, "GroupBy": "payload.id % 3"}}
	s := serve(t, flowOf([]node{httpIn(), all, sendTo("send", g)}, "in all send"))
	l := newLoad(s)
	defer l.halt()
	for kill := range 6 {
		// Every other kill comes while a list is on its way, and more records have arrived.
		release, before := func() {}, g.callCount()
		if kill%2 == 0 {
			release = g.hang(t)
		}
		l.start()
		eventually(t, "a list is sent", func() bool { return g.callCount() > before })
		l.awaitMore(100)
		s.kill()
		l.halt()
		release()
		s.start()
		s.holdersBalance("all")
		s.settled("orders")
	}

	bodies, keys := map[string]string{}, map[int]string{}
	for _, d := range g.deliveries() {
		key := d.header.Get("Idempotency-Key")
		if first, repeat := bodies[key]; repeat {
			equal(t, "a repeated list", d.body, first)
		}
		bodies[key] = d.body
		var orders []struct{ ID int }
		must(t, json.Unmarshal([]byte(d.body), &orders))
		for _, o := range orders {
			if other := keys[o.ID]; other != "" && other != key {
				t.Fatalf("order %d came in two lists", o.ID)
			}
			keys[o.ID] = key
		}
	}
	if len(bodies) == g.callCount() {
		t.Fatal("no list was cut short")
	}
	for id := range l.acknowledged() {
		if keys[id] == "" {
			t.Fatalf("order %d is lost", id)
		}
	}
	equal(t, "succeeded", s.settled("orders")["all"].Succeeded, len(keys))
}

func TestARunSendsItsLastListAndEnds(t *testing.T) {
	t.Parallel()
	// With room for three, the source would wait for ever if the lists did not leave.
	for _, settings := range []config{{"Count": 4}, {"Seconds": 3600}, {"MaxSize": 3}} {
		dir := t.TempDir()
		writeFile(t, dir, "in.jsonl", orderLines(10))
		writeFile(t, dir, "flow.json", flowOf([]node{
			fileIn(), {"all", "aggregate", settings}, {"each", "split", config{"Items": "payload"}},
			{"write", "file-out", config{"Path": "out.jsonl"}},
		}, "read all each write"))
		launch(t, dir, "run", "flow.json").exits(0)
		equal(t, "the rows", readFile(t, dir, "out.jsonl"), orderLines(10))
	}
}

func TestAParkedRecordHasNoDueTime(t *testing.T) {
	t.Parallel()
	g := newTarget(t, always(http.StatusOK))
	s := serve(t, flowOf([]node{httpIn(), {ID: "all", Type: "aggregate"}, sendTo("send", g)}, "in all send"))
	s.post(order(1)).is(http.StatusAccepted)
	waiting := decode[struct{ Items []map[string]any }](s.get("/api/flows/orders/nodes/all/waiting"))
	equal(t, "dueAt", waiting.Items[0]["dueAt"], nil)
	s.call(http.MethodPost, "/api/flows/orders/nodes/all/run", "").ok()
	s.settled("orders")
	equal(t, "the list", g.deliveries()[0].body, "["+order(1)+"]")
}
