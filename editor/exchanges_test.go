package editor_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
)

const order = `{"id": 9007199254740993, "price": 1.10}`

// startFailing serves a flow that fails each order but those with "fixed", and gives its dead letter's id.
func startFailing(t *testing.T) (*site, string) {
	s := start(t)
	check := `{"id":"check","type":"filter","config":{"When":"payload.fixed != true"}}`
	s.deploy("orders", strings.Replace(chain("orders", in, queue, check, throw), `"nodes"`, `"properties":{"Order":"payload.id"},"nodes"`, 1))
	s.call("POST /in/orders?token=hunter2&page=2", order, "Content-Type", "application/json").is(202)
	return s, s.await("/api/deadletters", "total", "1").get("items.0.id")
}

func TestExchangesAreFoundReadAndCorrected(t *testing.T) {
	s, id := startFailing(t)
	s.call("GET /api/xchanges?filter=Order:1:9007199254740993&filter="+url.QueryEscape("Error:4:stock, or"), "").is(200, "total", "0")
	s.call("GET /api/xchanges?filter=Order:1:9007199254740993&filter=Status:1:error", "").
		is(200, "total", "1", "complete", "true", "items.0.id", id, "items.0.properties.Order", "9007199254740993", "items.0.deadLetter", "true")
	s.call("GET /api/xchanges?filter=Odrer:1:7", "").fails(422, "INVALID")
	s.call("GET /api/xchanges/nothing", "").fails(404, "NOT_FOUND")
	details := s.call("GET /api/xchanges/"+id, "").is(200, "payload", order, "error", "FlowException: out of stock")
	export := s.call("GET /api/deadletters/export?flow=orders", "").is(200, "payload", `{"id":9007199254740993,"price":1.10}`, "meta.query.page", "2")
	if strings.Contains(details.body+export.body, "hunter2") {
		t.Error("the caller's token is shown")
	}

	next := s.call("POST /api/xchanges/"+id+"/retry", `{"reason":"new stock","payload":{"fixed":true,"price":1.10}}`).is(200).get("id")
	s.await("/api/xchanges/"+next, "status", "Success").is(200, "payload", `{"fixed":true,"price":1.10}`, "retryFor", id, "note", "new stock")
	s.call("GET /api/xchanges/retrytree?id="+id, "").is(200, "items.#.status", `["Error","Success"]`)
	if got := s.call("GET /api/xchanges/"+id+"/payload", "").body; got != order {
		t.Errorf("the original became %s", got)
	}
	s.call("GET /api/audit?flow=orders", "").is(200, "items.#.action", `["retry","deploy"]`, "items.0.who", "admin token", "items.0.reason", "new stock")
}

func TestFiftyRetriesAtOnceGiveOneExchange(t *testing.T) {
	s, id := startFailing(t)
	answers := make([]response, 50)
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() { answers[i] = s.call("POST /api/xchanges/"+id+"/retry", "") })
	}
	all.Wait()
	counts := map[string]int{}
	for _, answer := range answers {
		counts[fmt.Sprint(answer.status, answer.get("code"))]++
	}
	if counts["200"] != 1 || counts["409ALREADY_RETRIED"] != 49 {
		t.Errorf("got %v", counts)
	}
	s.call("GET /api/xchanges", "").is(200, "total", "2")
}

func TestAGroupIsPreviewedReplayedAndDiscarded(t *testing.T) {
	s, id := startFailing(t)
	group := `{"filter":` + s.call("GET /api/deadletters/causes", "").is(200, "items.0.count", "1", "items.0.text", "FlowException: out of stock").get("items.0.filter")
	s.call("POST /api/xchanges/bulkretry", `{}`).fails(422, "INVALID")
	s.call("POST /api/xchanges/bulkretrypreview", `{"ids":["nothing","`+id+`"]}`).is(200, "targets.0", id, "skipped.0.reason", "NotFound")
	s.call("POST /api/xchanges/bulkretry", group+`}`).is(200, "targets.0", id)
	s.await("/api/deadletters", "items.0.attempts", "2")
	s.call("POST /api/replays/preview", group+`}`).is(200, "total", "1")
	replay := "/api/replays/" + s.call("POST /api/replays", group+`}`).is(201, "total", "1").get("id")
	s.await(replay, "state", "Done").is(200, "done", "1", "failed", "1")
	s.call("DELETE "+replay, "").fails(409, "REPLAY_ENDED")
	s.call("POST /api/deadletters/discard", group+`,"reason":"test orders"}`).is(200, "discarded", "1")
	s.call("POST /api/flows/orders/nodes/queue/purge?reason=tidy", "").is(200)
	s.call("GET /api/audit?flow=orders", "").
		is(200, "items.#.action", `["purge","discard","replay","bulk-retry","deploy"]`, "items.#.reason", `["tidy","test orders"]`)
}

func TestScheduledRetriesAreListedAndRunNow(t *testing.T) {
	s := start(t)
	s.deploy("orders", chain("orders", in, `{"id":"retry","type":"retry","config":{"DeltaMilliseconds":3600000}}`, throw))
	s.call("POST /in/orders", order).is(202)
	id := s.call("GET /api/delayedretries", "").is(200, "total", "1", "items.0.node", "retry").get("items.0.exchangeId")
	s.call("POST /api/xchanges/"+id+"/retry", `{}`).fails(409, "RETRY_WAITING")
	s.call("POST /api/delayedretries/"+id+"/runnow", "").is(200, "retries", "1")
	s.await("/api/delayedretries", "items.0.attempts", "2")
	s.call("POST /api/delayedretries/"+id+"/runnow", "").fails(404, "NOT_FOUND")
	s.call("POST /api/flows/orders/nodes/retry/runnow", "").is(200, "retries", "1")
	s.await("/api/delayedretries", "items.0.attempts", "3")
}

func TestASecondTextFilterIsRefusedAndNotDropped(t *testing.T) {
	start(t).call("GET /api/deadletters?q=a&filter=Text:4:b", "").fails(422, "INVALID")
}
