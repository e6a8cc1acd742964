package e2e

import (
	"encoding/json"
	"net/http"
	"syscall"
	"testing"
	"time"

	"pinflow/test/servers"
)

func TestAClusterOutlastsAKillAFreezeAndARestartOfItsDatabase(t *testing.T) {
	parallelWithOwnStore(t)
	postgres, g, ticks := servers.OwnPostgres(t), newTarget(t, flaky), newTarget(t, always(http.StatusOK))
	url := postgres.Database(t).URL
	flow := flowOf([]node{
		httpIn(), {ID: "queue", Type: "queue"}, retry("retry", 2, 500), sendTo("send", g),
		{"when", "schedule", config{"EverySeconds": 1}}, sendTo("tick", ticks),
	}, "in queue retry send", "when tick")
	c := cluster(t, url, flow)
	killed, frozen, s := c[0], c[1], c[2]
	l := newLoad(s)
	defer l.halt()
	l.keepPosting(c...)
	goesOn := func() {
		t.Helper()
		before := ticks.callCount()
		l.awaitMore(100)
		eventually(t, "the schedule fires", func() bool { return ticks.callCount() > before+1 })
		s.holdersBalance("queue", "retry")
	}
	goesOn()

	killed.kill()
	goesOn()
	third := together(member(t, url, flow))[0]
	l.keepPosting(third)

	frozen.signal(syscall.SIGSTOP)
	defer frozen.signal(syscall.SIGCONT)
	eventually(t, "its lease has run out", func() bool { return s.rank(frozen) < 0 })
	goesOn()
	frozen.signal(syscall.SIGCONT)
	eventually(t, "it has joined again", func() bool { return s.rank(frozen) > 0 })
	goesOn()

	alive := []*server{frozen, s, third}
	postgres.Stop(t)
	for _, s := range alive {
		s.post(order(0)).asksToComeBack()
		s.call(http.MethodGet, "/api/flows", "").is(http.StatusServiceUnavailable)
		s.get("/healthz")
		eventually(t, "it is unready", func() bool { return !s.isReady() })
	}
	postgres.Start(t)
	for _, s := range alive {
		eventually(t, "it is ready", s.isReady)
	}
	goesOn()
	l.halt()

	nodes := s.settled("orders")
	l.nothingLost(g)
	s.holdersBalance("queue", "retry")
	equal(t, "entered the retry", nodes["retry"].Entered, nodes["queue"].Entered)
	equal(t, "dead letters", len(s.deadLetters()), nodes["retry"].GaveUp)
	eachTimeHasOneRun(t, ticks)
	for _, s := range alive {
		equal(t, "the password is in the log", s.logged(servers.Password), false)
	}
	t.Logf("%d orders acknowledged, %d entered, %d calls, %d ticks", l.count(), nodes["queue"].Entered, g.callCount(), ticks.callCount())
}

// eachTimeHasOneRun lets a run that was cut short send its trigger again, as the same delivery.
func eachTimeHasOneRun(t *testing.T, ticks *target) {
	t.Helper()
	runs := map[string]string{}
	for _, d := range ticks.deliveries() {
		var trigger struct{ RunID, DueAt string }
		must(t, json.Unmarshal([]byte(d.body), &trigger))
		run := trigger.RunID + " " + d.header.Get("Idempotency-Key")
		if first, repeat := runs[trigger.DueAt]; repeat {
			equal(t, "the run that was due at "+trigger.DueAt, run, first)
		}
		runs[trigger.DueAt] = run
	}
}

func TestADeadLeadersRecordAndRunAreTakenOver(t *testing.T) {
	parallelWithOwnStore(t)
	g, done := newTarget(t, nil), newTarget(t, always(http.StatusOK))
	g.hang(t)
	c := cluster(t, servers.Postgres(t).URL, flowOf([]node{
		httpIn(), {"queue", "queue", config{"Workers": 1}}, byHand(), sendTo("send", g), sendTo("tell", done),
	}, "in queue send", "when send", "when.Done tell"))
	c[1].post(order(1)).is(http.StatusAccepted)
	c[2].press("orders/nodes/when/run")
	eventually(t, "both calls are under way", func() bool { return g.callCount() == 2 })
	g.become(always(http.StatusOK))
	c[0].kill()
	killedAt := time.Now()

	eventually(t, "the run has settled", func() bool { return c[2].attempts()[0].SettledAt != "" })
	equal(t, "queue", c[2].settled("orders")["queue"], counters{Entered: 1, Succeeded: 1})
	equal(t, "calls and summaries", [2]int{g.callCount(), done.callCount()}, [2]int{4, 1})
	equal(t, "the first attempt", c[2].attempts()[1].Result, "Interrupted")
	// This is the length of a lease, and little of it depends on the machine.
	took := g.deliveries()[3].at.Sub(killedAt)
	t.Logf("taken over after %v", took)
	equal(t, "within 15 s", took < 15*time.Second, true)

	c[1].stop()
	equal(t, "the last one's rank as soon as the leader has stopped", c[2].rank(c[2]), 0)
	c[2].post(order(2)).is(http.StatusAccepted)
	equal(t, "queue", c[2].settled("orders")["queue"].Succeeded, 2)
}

func TestLostAnswersToCommitsChangeNoCounter(t *testing.T) {
	parallelWithOwnStore(t)
	const orders = 300
	proxy, g := servers.Postgres(t).Proxy(t), newTarget(t, always(http.StatusOK))
	s := together(member(t, proxy.URL, mainJob(retry("retry", 1, 500), sendTo("send", g))))[0]
	s.press("orders/nodes/queue/pause")
	newLoad(s).postUpTo(orders)
	g.become(func(d delivery) (int, string) {
		if d.order%50 == 0 {
			proxy.LoseNextCommit()
		}
		return http.StatusOK, ""
	})
	s.press("orders/nodes/queue/resume")
	s.settled("orders")
	s.stop()
	s.start()
	nodes := s.status("orders").Nodes
	equal(t, "an answer was lost", proxy.Lost() > 0, true)
	for _, id := range []string{"queue", "retry", "send"} {
		equal(t, id, nodes[id], counters{Entered: orders, Succeeded: orders})
	}
}
