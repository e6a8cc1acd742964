package e2e

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachManualRetryReachesTheTargetWithANewKey(t *testing.T) {
	t.Parallel()
	s, g := serveWithDeadLetters(t, 1)
	g.become(failing(2))
	first := s.onlyDeadLetter().ID
	second := s.resultOf(s.retry(first, ""))
	equal(t, "the first retry", second, exchange{s.onlyDeadLetter().ID, first, "Error", "HttpRequestException: 503: ServiceUnavailable: not now"})
	contains(t, s.call(http.MethodPost, "/api/xchanges/"+first+"/retry", "").is(http.StatusConflict).body, "ALREADY_RETRIED")
	equal(t, "the second retry", s.resultOf(s.retry(second.ID, "")).Status, "Success")

	keys := map[string]bool{}
	for _, d := range g.deliveries() {
		equal(t, "payload", d.body, order(1))
		keys[d.header.Get("Idempotency-Key")] = true
	}
	equal(t, "calls, keys and dead letters", [3]int{g.callCount(), len(keys), len(s.deadLetters())}, [3]int{3, 3, 0})
}

func TestAManualRetryThatWasAnsweredOutlastsAKill(t *testing.T) {
	t.Parallel()
	s, g := serveWithDeadLetters(t, 1)
	release := g.hang(t)
	id := s.retry(s.onlyDeadLetter().ID, "")
	s.kill()
	s.start()
	eventually(t, "the call is under way", func() bool { return g.callCount() > 1 })
	s.kill()
	release()
	s.start()

	equal(t, "the retry", s.resultOf(id).Status, "Success")
	equal(t, "dead letters", len(s.deadLetters()), 0)
	if repeats := repeatsOfManualRetries(t, g); repeats == 0 {
		t.Error("the call that was cut off was not made again")
	}
}

// repeatsOfManualRetries checks that all calls after an order's first share one new key, and counts those past the second.
func repeatsOfManualRetries(t *testing.T, g *target) (repeats int) {
	t.Helper()
	keys := map[int]string{}
	for _, d := range g.deliveries() {
		key := d.header.Get("Idempotency-Key")
		equal(t, "the key is that of the call before", key == keys[d.order], d.try > 2)
		if keys[d.order] = key; d.try > 2 {
			repeats++
		}
	}
	return repeats
}

func TestAReplaySkipsNothingUnderKills(t *testing.T) {
	t.Parallel()
	const kills, ordersPerKill, runAtOnce = 8, 80, 32
	const orders = (kills + 1) * ordersPerKill
	t.Logf("-crash.seed=%d", *crashSeed)
	random := rand.New(rand.NewPCG(*crashSeed, 1))
	s, g := serveWithDeadLetters(t, orders)
	// Calls past a number hang, so that each kill comes in the middle of the job.
	var calls, allowed atomic.Int64
	g.become(func(delivery) (int, string) {
		for call := calls.Add(1); call > allowed.Load() && t.Context().Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		return http.StatusOK, ""
	})
	type replay struct {
		ID, State                         string
		Total, Succeeded, Failed, Skipped int
	}
	job := decode[replay](s.call(http.MethodPost, "/api/replays", `{"filter":["DeadLetter:1:true"],"ratePerSecond":0}`).ok())
	for kill := range kills {
		goal := calls.Load() + 1 + random.Int64N(ordersPerKill-runAtOnce)
		allowed.Store(goal)
		// Half of the kills come while results are being stored, and half while a call hangs.
		eventually(t, "the replay has gone on", func() bool { return calls.Load() >= goal+int64(kill%2) })
		s.kill()
		s.start()
	}
	allowed.Store(1 << 30)

	path := "/api/replays/" + job.ID
	eventually(t, "the replay ends", func() bool { return decode[replay](s.get(path)).State != "Running" })
	equal(t, "replay", decode[replay](s.get(path)), replay{ID: job.ID, State: "Done", Total: orders, Succeeded: orders})
	equal(t, "dead letters", len(s.deadLetters()), 0)
	equal(t, "exchanges", decode[struct{ Total int }](s.get("/api/xchanges")).Total, 2*orders)
	for id := 1; id <= orders; id++ {
		if tries, _ := g.seen(id); tries < 2 {
			t.Fatalf("order %d was skipped", id)
		}
	}
	if repeats := repeatsOfManualRetries(t, g); repeats == 0 || repeats > kills*runAtOnce {
		t.Errorf("%d calls were repeated after %d kills", repeats, kills)
	}
}

// copying is a flow that puts in.jsonl in the place of out.jsonl, through a node of the given id, if a target takes each row.
func copying(g *target, writer string) string {
	send := sendTo("send", g)
	send.Config["Into"] = "meta.answer"
	return flowOf([]node{fileIn(), send, {writer, "file-out", config{"Path": "out.jsonl", "Mode": "Replace"}}}, "read send "+writer)
}

// serveCopy serves copying once it has written its result, and has made one dead letter.
func serveCopy(t *testing.T, g *target, rows string) (s *server, result func() string) {
	t.Helper()
	files := t.TempDir()
	writeFile(t, files, "in.jsonl", rows)
	s = serve(t, copying(g, "write"), "--files", files)
	eventually(t, "the run has ended", func() bool { _, err := os.Stat(filepath.Join(files, "out.jsonl")); return err == nil })
	return s, func() string { return readFile(t, files, "out.jsonl") }
}

func TestARetriedRowIsAddedToTheFileThatItsRunReplaced(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*server, *target) (body string){
		"at once":         func(*server, *target) string { return "" },
		"after a restart": func(s *server, _ *target) string { s.stop(); s.start(); return "" },
		"through a new node": func(s *server, g *target) string {
			s.deploy(copying(g, "other"))
			s.stop()
			s.start()
			return ""
		},
		"in a deleted flow": func(s *server, _ *target) string {
			s.deleteFlowAndRestart()
			return `{"reset":false}`
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newTarget(t, func(d delivery) (int, string) {
				if d.order == 2 && d.try == 1 {
					return http.StatusForbidden, ""
				}
				return http.StatusOK, "{}"
			})
			s, result := serveCopy(t, g, orderLines(3))
			body := change(s, g)
			equal(t, "the retry's error", s.resultOf(s.retry(s.onlyDeadLetter().ID, body)).Error, "")
			equal(t, "the file", result(), order(1)+"\n"+order(3)+"\n"+order(2)+"\n")
		})
	}
}

func TestAnUnreadableLineGoesOnOnlyOnceItIsCorrected(t *testing.T) {
	t.Parallel()
	g := newTarget(t, func(delivery) (int, string) { return http.StatusOK, "{}" })
	s, result := serveCopy(t, g, order(1)+"\n"+`{"id":2,`+"\n")
	contains(t, s.cli(1, "retry", s.onlyDeadLetter().ID), "Failed: ", "in.jsonl, line 2")
	id := s.onlyDeadLetter().ID
	equal(t, "payload", s.cli(0, "show", id, "--raw"), `{"id":2,`)

	for content, says := range map[string]string{`{"id":2,"a":`: "its correction is not", "": "is empty", "{\"a\":\"\xe9\"}": "not UTF-8"} {
		writeFile(t, s.dir, "fixed.json", content)
		contains(t, s.cli(2, "retry", id, "--payload", "fixed.json"), says)
	}
	equal(t, "calls before the correction", g.callCount(), 1)

	writeFile(t, s.dir, "fixed.json", "\ufeff{\r\n \"id\": 2,\r\n \"price\": 1.10\r\n}\r\n")
	equal(t, "output", s.cli(0, "retry", id, "--payload", "fixed.json"), "Succeeded.\n")
	equal(t, "content type", g.deliveries()[1].header.Get("Content-Type"), "application/json")
	equal(t, "the file", result(), order(1)+"\n"+`{"id":2,"price":1.10}`+"\n")
	equal(t, "the original", s.get("/api/xchanges/"+id+"/payload").body, `{"id":2,`)
	equal(t, "dead letters", len(s.deadLetters()), 0)
}

func TestAnOldRevisionStillHasTheTokenThatWasTypedIntoIt(t *testing.T) {
	t.Parallel()
	g := newTarget(t, failing(1))
	typed := func(token string) string {
		send := sendTo("send", g)
		send.Config["Auth"] = config{"Type": "Bearer", "Token": token}
		return mainJob(retry("retry", 0, 500), send)
	}
	s := serve(t, typed("first-4f9c1b77e2"))
	newLoad(s).postUpTo(2)
	s.settled("orders")
	sendsTheOldToken := func() {
		t.Helper()
		equal(t, "the retry's error", s.resultOf(s.retry(s.deadLetters()[0].ID, `{"reset":false}`)).Error, "")
		equal(t, "token", g.deliveries()[g.callCount()-1].header.Get("Authorization"), "Bearer first-4f9c1b77e2")
	}
	s.deploy(typed("second-a81d03c5f6"))
	sendsTheOldToken()
	s.deleteFlowAndRestart()
	sendsTheOldToken()
}

func (s *server) deleteFlowAndRestart() {
	s.call(http.MethodDelete, "/api/flows/orders", "", "If-Match", s.get("/api/flows/orders").header.Get("ETag")).ok()
	s.stop()
	writeFile(s.t, s.dir, "flow.json", strings.Replace(answering("hello"), `"id": "orders"`, `"id": "another"`, 1))
	s.start()
}
