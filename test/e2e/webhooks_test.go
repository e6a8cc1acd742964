package e2e

import (
	"fmt"
	"net/http"
	"testing"
)

func TestNoWebhookIsLostToAKill(t *testing.T) {
	t.Parallel()
	s := serve(t, flowOf([]node{httpIn(), {"hook", "webhook", config{"EventType": "order.placed", "Envelope": false}}}, "in hook"))
	targets := []*target{newTarget(t, always(http.StatusOK)), newTarget(t, failing(1))}
	for i, g := range targets {
		s.call(http.MethodPut, fmt.Sprint("/api/webhooks/e", i), fmt.Sprintf(`{"url":%q,"scheduleSeconds":[0.1,0.1],"stopAfterFailures":0}`, g.url)).is(http.StatusCreated)
	}
	l := newLoad(s)
	defer l.halt()
	for range 3 {
		l.start()
		l.awaitMore(clients)
		s.kill()
		l.halt()
		s.start()
		s.holdersBalance("hook")
	}
	equal(t, "deliveries that gave up", s.settled("orders")["hook"].GaveUp, 0)
	for _, g := range targets {
		l.nothingLost(g)
	}
}
