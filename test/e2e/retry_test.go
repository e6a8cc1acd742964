package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

const anHour = 3_600_000

func TestAWiredMaxRetriesPinDoesNotChangeTheRetrying(t *testing.T) {
	t.Parallel()
	g := newTarget(t, failing(2))
	s := serveMainJob(t, g, 5)
	s.post(order(1)).is(http.StatusAccepted)

	nodes := s.settled("orders")
	equal(t, "calls", g.callCount(), 3)
	equal(t, "behind MaxRetries", nodes["log"], counters{})
	equal(t, "dead letters", len(s.deadLetters()), 0)
	calls := g.deliveries()
	key := calls[0].header.Get("Idempotency-Key")
	if key == "" || calls[2].header.Get("Idempotency-Key") != key {
		t.Errorf("the attempts do not share an Idempotency-Key: %+v", calls)
	}
}

func TestSuccessIsNotGuessedFromTheAnswersBody(t *testing.T) {
	t.Parallel()
	g := newTarget(t, func(d delivery) (int, string) {
		if d.order == 1 {
			return http.StatusOK, `{"error": "none"}`
		}
		return http.StatusNoContent, ""
	})
	s := serveMainJob(t, g, 3)
	newLoad(s).postUpTo(2)

	equal(t, "retry", s.settled("orders")["retry"], counters{Entered: 2, Succeeded: 2})
	equal(t, "calls", g.callCount(), 2)
}

func TestFannedOutBranchesRetryOnTheirOwn(t *testing.T) {
	t.Parallel()
	nodes, paths := []node{httpIn(), {ID: "queue", Type: "queue"}}, []string{"in queue"}
	var targets []*target
	for i := range 3 {
		targets = append(targets, newTarget(t, failing(i+1)))
		nodes = append(nodes, retry(fmt.Sprint("retry", i), 5, 500), sendTo(fmt.Sprint("send", i), targets[i]))
		paths = append(paths, fmt.Sprintf("queue retry%d send%d", i, i))
	}
	s := serve(t, flowOf(nodes, paths...))
	s.post(order(1)).is(http.StatusAccepted)

	s.settled("orders")
	keys := map[string]bool{}
	for i, g := range targets {
		tries, accepted := g.seen(1)
		equal(t, "calls", tries, i+2)
		equal(t, "accepted", accepted, 1)
		keys[g.deliveries()[0].header.Get("Idempotency-Key")] = true
	}
	equal(t, "different Idempotency-Keys", len(keys), 3)
}

func TestARefusedRecordBecomesOneDeadLetter(t *testing.T) {
	t.Parallel()
	g := newTarget(t, func(delivery) (int, string) { return http.StatusForbidden, "not for you" })
	s := serveMainJob(t, g, 2)
	record := decode[struct{ ID string }](s.post(order(1)).is(http.StatusAccepted)).ID

	nodes := s.settled("orders")
	equal(t, "calls", g.callCount(), 3)
	equal(t, "queue", nodes["queue"], counters{Entered: 1, Succeeded: 1})
	equal(t, "retry", nodes["retry"], counters{Entered: 1, Failed: 3, GaveUp: 1})
	equal(t, "send", nodes["send"], counters{Entered: 3, Failed: 3})
	equal(t, "log", nodes["log"], counters{Entered: 1, Succeeded: 1})
	letter := s.onlyDeadLetter()
	equal(t, "dead letter", letter, deadLetter{
		ID: letter.ID, Flow: "orders", Node: "retry", FailedNode: "send", RecordID: record, Attempts: 3,
		Error: "BadResultException: 403: Forbidden: not for you",
	})
	equal(t, "payload", s.payloadOf(letter), order(1))
	eventually(t, "the log has the message", func() bool { return s.logged("Gave up on 1: 403: Forbidden") })
}

func TestARetryThatFellDueWhileStoppedRunsWithItsCountKept(t *testing.T) {
	t.Parallel()
	const delay = 1500 * time.Millisecond
	g := newTarget(t, always(http.StatusInternalServerError))
	s := serve(t, mainJob(retry("retry", 2, int(delay.Milliseconds())), sendTo("send", g)))
	s.post(order(1)).is(http.StatusAccepted)
	eventually(t, "the retry waits", func() bool { return s.status("orders").Nodes["retry"].Waiting == 1 })
	s.stop()
	due := time.Now().Add(delay)
	eventually(t, "the retry is due", func() bool { return time.Now().After(due) })

	s.start()
	s.settled("orders")
	equal(t, "calls", g.callCount(), 3)
	equal(t, "attempts", s.onlyDeadLetter().Attempts, 3)
}

func TestOneFailingRecordDoesNotHoldUpTheOthers(t *testing.T) {
	t.Parallel()
	g := newTarget(t, func(d delivery) (int, string) {
		if d.order == 3 {
			return http.StatusInternalServerError, ""
		}
		return http.StatusOK, ""
	})
	s := serve(t, mainJob(retry("retry", 3, anHour), node{"send", "http-client", config{"Url": g.url}}))
	newLoad(s).postUpTo(1000)

	eventually(t, "all but one are delivered", func() bool {
		return s.status("orders").Nodes["retry"] == counters{Entered: 1000, Succeeded: 999, Failed: 1, Waiting: 1}
	})
	equal(t, "calls", g.callCount(), 1000)
}

func TestAHangingDestinationDoesNotHoldUpAHealthyOne(t *testing.T) {
	t.Parallel()
	const orders = 500
	hanging, healthy := newTarget(t, nil), newTarget(t, always(http.StatusOK))
	release := hanging.hang(t)
	s := serve(t, flowOf([]node{
		httpIn(), {ID: "slow", Type: "queue"}, {ID: "fast", Type: "queue"},
		{"hanging", "http-client", config{"Url": hanging.url, "TimeoutSeconds": 300}}, sendTo("healthy", healthy),
	}, "in slow hanging", "in fast healthy"))
	l := newLoad(s)
	l.postUpTo(orders)

	eventually(t, "the healthy one has every order", func() bool { return healthy.callCount() == orders })
	equal(t, "slow", s.status("orders").Nodes["slow"], counters{Entered: orders, Waiting: orders})
	release()
	s.settled("orders")
	equal(t, "calls once it answers", hanging.callCount(), orders)
}

func TestAfterTheCoolDownOneProbeGoesOut(t *testing.T) {
	t.Parallel()
	const orders, failuresToOpen, workers = 40, 3, 16
	g := newTarget(t, always(http.StatusServiceUnavailable))
	s := serve(t, flowOf([]node{
		httpIn(), {"queue", "queue", config{"Workers": 1}},
		{"retry", "retry", config{"MaxRetries": 100, "DeltaMilliseconds": 500, "Workers": workers}},
		{"send", "http-client", config{"Url": g.url, "BreakerFailures": failuresToOpen, "BreakerOpenSeconds": 2}},
	}, "in queue retry send"))
	l := newLoad(s)
	l.postUpTo(orders)
	eventually(t, "every order has failed", func() bool { return s.status("orders").Nodes["retry"].Waiting == orders })
	s.press("orders/nodes/retry/pause")
	inSend := func() int {
		// On a shared store, a call under way shows only on its wire.
		type seen struct {
			Succeeded, Failed int
			Sent              map[string]int
		}
		nodes := decode[struct{ Nodes map[string]seen }](s.get("/api/flows/orders/status")).Nodes
		return nodes["retry"].Sent["Output"] - nodes["send"].Succeeded - nodes["send"].Failed
	}
	eventually(t, "no call is under way", func() bool { return inSend() == 0 })
	before := g.callCount()
	release := g.hang(t)
	s.press("orders/nodes/retry/resume")

	eventually(t, "every worker waits for the probe", func() bool { return inSend() == workers && g.callCount() > before })
	equal(t, "calls after the cool-down", g.callCount()-before, 1)
	release()
	equal(t, "delivered", s.settled("orders")["retry"].Succeeded, orders)
}
