package e2e

import (
	"flag"
	"math/rand/v2"
	"net/http"
	"syscall"
	"testing"
	"time"
)

var (
	crashSeed  = flag.Uint64("crash.seed", 1, "seed of the crash test's moments and failures")
	crashKills = flag.Int("crash.kills", 24, "how often the crash test kills the server")
)

// flaky refuses one order in a hundred for good, and fails one call in ten.
func flaky(d delivery) (int, string) {
	switch {
	case d.order%100 == 0:
		return http.StatusForbidden, ""
	case rand.New(rand.NewPCG(*crashSeed, uint64(d.order<<8+d.try))).IntN(10) == 0:
		return http.StatusServiceUnavailable, ""
	}
	return http.StatusOK, ""
}

func TestNoAcknowledgedRecordIsLostToKillsUnderLoad(t *testing.T) {
	t.Parallel()
	t.Logf("-crash.seed=%d", *crashSeed)
	random := rand.New(rand.NewPCG(*crashSeed, 0))
	moment := func(within time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(within)))) }
	g := newTarget(t, flaky)
	s := serveMainJob(t, g, 2)
	l := newLoad(s)
	defer l.halt()
	for kill := range *crashKills {
		l.start()
		l.awaitMore(clients)
		moment(250 * time.Millisecond)
		s.kill()
		l.halt()
		if kill%4 == 0 {
			starting := s.launch()
			moment(30 * time.Millisecond)
			starting.kill()
		}
		s.start()
		s.holdersBalance("queue", "retry")
		if entered := s.status("orders").Nodes["queue"].Entered; entered < l.count() {
			t.Fatalf("after kill %d the queue has counted %d of %d acknowledged orders", kill+1, entered, l.count())
		}
	}

	nodes := s.settled("orders")
	l.nothingLost(g)
	s.holdersBalance("queue", "retry")
	equal(t, "entered the retry", nodes["retry"].Entered, nodes["queue"].Entered)
	equal(t, "dead letters", len(s.deadLetters()), nodes["retry"].GaveUp)
	for _, id := range []string{"in", "send", "log"} {
		equal(t, "entered "+id, nodes[id].Entered, nodes[id].Succeeded+nodes[id].Failed)
	}
	keys := map[int]string{}
	for _, d := range g.deliveries() {
		equal(t, "payload", d.body, order(d.order))
		if d.try == 1 {
			keys[d.order] = d.header.Get("Idempotency-Key")
		}
		equal(t, "Idempotency-Key of a repeat", d.header.Get("Idempotency-Key"), keys[d.order])
	}
	t.Logf("%d orders acknowledged, %d calls, %d dead letters", l.count(), g.callCount(), nodes["retry"].GaveUp)
}

func TestSIGTERMUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	g := newTarget(t, always(http.StatusOK))
	s := serveMainJob(t, g, 3)
	l := newLoad(s)
	defer l.halt()
	for range 3 {
		l.start()
		l.awaitMore(500)
		s.stop()
		l.halt()
		s.start()
	}
	nodes := s.settled("orders")
	l.nothingLost(g)
	equal(t, "queue", nodes["queue"], counters{Entered: l.count(), Succeeded: l.count()})
	equal(t, "send", nodes["send"], counters{Entered: l.count(), Succeeded: l.count()})
	equal(t, "calls", g.callCount(), l.count())
}

func TestSIGTERMAnswersTheRequestsUnderWay(t *testing.T) {
	t.Parallel()
	g := newTarget(t, nil)
	release := g.hang(t)
	s := serve(t, flowOf([]node{httpIn(), sendTo("send", g)}, "in send"))
	l := newLoad(s)
	l.startUpTo(1)
	eventually(t, "the call is under way", func() bool { return g.callCount() == 1 })
	s.signal(syscall.SIGTERM)
	eventually(t, "the server is stopping", func() bool { return s.logged("Stopping") })

	release()
	s.exits(0)
	l.halt()
	l.noneFailed()
}

func TestACallThatHangsThroughAStopRunsAgainWithoutSpendingAnAttempt(t *testing.T) {
	t.Parallel()
	for name, secondSignal := range map[string]bool{"the drain runs out": false, "a second signal ends it": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newTarget(t, nil)
			release := g.hang(t)
			s := serveMainJob(t, g, 0)
			s.post(order(1)).is(http.StatusAccepted)
			eventually(t, "the call is under way", func() bool { return g.callCount() == 1 })
			s.signal(syscall.SIGTERM)
			eventually(t, "the server is stopping", func() bool { return s.logged("Stopping") })
			if secondSignal {
				s.signal(syscall.SIGTERM)
				s.exits(killedBySignal)
			} else {
				s.exits(0)
			}

			release()
			s.start()
			equal(t, "retry", s.settled("orders")["retry"], counters{Entered: 1, Succeeded: 1})
			equal(t, "calls", g.callCount(), 2)
		})
	}
}
