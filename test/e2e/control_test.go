package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestRecordsWaitWhilePausedAndGoOutOnResume(t *testing.T) {
	t.Parallel()
	for name, paused := range map[string]string{"flow": "orders", "queue": "orders/nodes/queue"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const orders = 100
			g := newTarget(t, always(http.StatusOK))
			s := serveMainJob(t, g, 3)
			s.press(paused + "/pause")
			l := newLoad(s)
			l.postUpTo(orders)
			s.stop()
			s.start()
			equal(t, "queue", s.status("orders").Nodes["queue"], counters{Entered: orders, Waiting: orders})
			equal(t, "calls while paused", g.callCount(), 0)

			s.press(paused + "/resume")
			s.settled("orders")
			l.nothingLost(g)
			equal(t, "calls", g.callCount(), orders)
		})
	}
}

func TestAStoppedFlowRefusesRecords(t *testing.T) {
	t.Parallel()
	s := serveMainJob(t, newTarget(t, always(http.StatusOK)), 3)
	s.press("orders/stop")
	s.post(order(1)).asksToComeBack()
	s.press("orders/resume")
	s.post(order(1)).is(http.StatusAccepted)
}

func TestALargeBacklogCanBePausedAndPurged(t *testing.T) {
	t.Parallel()
	const batches, batch, workers = 10, 10_000, 16
	g := newTarget(t, nil)
	release := g.hang(t)
	s := serve(t, flowOf([]node{
		httpIn(), {"split", "split", config{"Items": "payload"}}, {"queue", "queue", config{"Workers": workers}},
		{"send", "http-client", config{"Url": g.url, "TimeoutSeconds": 300}},
	}, "in split queue send"))
	for range batches {
		s.post("[" + strings.Repeat("{},", batch-1) + "{}]").is(http.StatusAccepted)
	}
	eventually(t, "every worker is busy", func() bool { return g.callCount() == workers })

	s.press("orders/nodes/queue/pause")
	release()
	eventually(t, "the calls under way have ended", func() bool { return s.status("orders").Nodes["queue"].Succeeded >= workers })
	s.press("orders/nodes/queue/purge")
	s.press("orders/nodes/queue/resume")
	s.post("[{}]").is(http.StatusAccepted)

	const entered = batches*batch + 1
	equal(t, "queue", s.settled("orders")["queue"], counters{Entered: entered, Succeeded: workers + 1, Purged: entered - workers - 1})
	equal(t, "calls", g.callCount(), workers+1)
}
