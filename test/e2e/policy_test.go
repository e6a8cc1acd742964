package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

// policyJob is in → queue → retry → send, where retry is a Policy with one group for any failure.
func policyJob(g *target, perError int, total any, delayMs int) string {
	group := config{
		"name": "Any", "appliesTo": []string{"Error", "BadResult"}, "matchers": []config{{"type": "regex", "pattern": ".*"}},
		"budget": config{"maxAttemptsPerError": perError, "maxAttemptsTotal": total, "delayStrategy": config{"type": "fixed", "delayMs": delayMs}},
	}
	return flowOf([]node{httpIn(), {ID: "queue", Type: "queue"}, {"retry", "policy", config{"Groups": []config{group}}}, sendTo("send", g)}, "in queue retry send")
}

type budget struct {
	Used, Total, Refused int
	ExhaustedAt          time.Time
}

func (s *server) budget() budget {
	s.t.Helper()
	return decode[struct{ Items []budget }](s.get("/api/flows/orders/budgets")).Items[0]
}

func TestAThousandFailuresGetExactlyTheTotalOfRetries(t *testing.T) {
	t.Parallel()
	const orders, total = 1000, 100
	// The server is killed once so many orders have failed: never, while the budget lasts, and after it has run out.
	for _, killAfter := range []int{0, 60, 500} {
		t.Run(fmt.Sprint("kill after ", killAfter), func(t *testing.T) {
			t.Parallel()
			g := newTarget(t, always(http.StatusServiceUnavailable))
			s := serve(t, policyJob(g, 1, total, 10))
			s.press("orders/nodes/queue/pause")
			newLoad(s).postUpTo(orders)
			began := time.Now()
			if killAfter > 0 {
				failUntilKilled(t, s, g, killAfter)
			} else {
				s.press("orders/nodes/queue/resume")
			}

			equal(t, "retry", s.settled("orders")["retry"], counters{Entered: orders, Failed: orders + total, GaveUp: orders})
			attempts := map[int]int{}
			for _, letter := range s.deadLetters() {
				attempts[letter.Attempts]++
			}
			equal(t, "dead letters after one attempt and after two", [2]int{attempts[1], attempts[2]}, [2]int{orders - total, total})
			spent := s.budget()
			equal(t, "budget", spent, budget{Used: total, Total: total, Refused: orders - total, ExhaustedAt: spent.ExhaustedAt})
			if spent.ExhaustedAt.Before(began) || spent.ExhaustedAt.After(time.Now()) {
				t.Errorf("the budget ran out at %v, and the failures began at %v", spent.ExhaustedAt, began)
			}
			// A call that the kill cut short is made again, and spends nothing.
			if killAfter == 0 {
				equal(t, "calls", g.callCount(), orders+total)
			}
		})
	}
}

// failUntilKilled lets so many calls fail and the rest hang, and then kills and starts the server.
func failUntilKilled(t *testing.T, s *server, g *target, calls int) {
	t.Helper()
	answers := make(chan struct{}, calls)
	for range calls {
		answers <- struct{}{}
	}
	defer close(answers)
	g.become(func(delivery) (int, string) {
		<-answers
		return http.StatusServiceUnavailable, ""
	})
	s.press("orders/nodes/queue/resume")
	eventually(t, "the budget is being spent", func() bool { return g.callCount() > calls && s.budget().Used > 0 })
	s.kill()
	s.start()
}

func TestAPolicyMakesOneDeadLetterOfARefusedRecord(t *testing.T) {
	t.Parallel()
	g := newTarget(t, always(http.StatusForbidden))
	s := serve(t, policyJob(g, 2, nil, 10))
	s.post(order(1)).is(http.StatusAccepted)

	equal(t, "retry", s.settled("orders")["retry"], counters{Entered: 1, Failed: 3, GaveUp: 1})
	equal(t, "calls", g.callCount(), 3)
	letter := s.onlyDeadLetter()
	equal(t, "attempts", letter.Attempts, 3)
	equal(t, "reason", decode[struct{ Reason string }](s.get("/api/xchanges/"+letter.ID)).Reason, "Per-message cap reached (2) in group 'Any'")
}

func TestAPolicyWaitsAsLongAsRetryAfterAsks(t *testing.T) {
	t.Parallel()
	const own = 10 * time.Minute
	date := time.Now().Add(2 * time.Hour).UTC().Truncate(time.Second)
	partner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked, _ := io.ReadAll(r.Body)
		w.Header().Set("Retry-After", strings.Trim(string(asked), `"`))
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	t.Cleanup(partner.Close)
	// waits checks that a record's first retry is due from least to most after its failure.
	waits := func(s *server, asked string, least, most time.Duration) {
		t.Helper()
		record := decode[struct{ ID string }](s.post(`"` + asked + `"`).is(http.StatusAccepted)).ID
		type times struct{ StartedOn, FinishedOn, RetryAt time.Time }
		var found []times
		eventually(t, "the record has failed", func() bool {
			found = decode[struct{ Items []times }](s.get("/api/xchanges?filter=" + url.QueryEscape("RecordId:1:"+record))).Items
			return len(found) > 0
		})
		first := found[len(found)-1]
		if asked == date.Format(http.TimeFormat) {
			least = date.Sub(first.StartedOn)
		}
		if wait := first.RetryAt.Sub(first.FinishedOn); first.RetryAt.Sub(first.StartedOn) < least || wait > most {
			t.Errorf("Retry-After: %s gave a wait of %v, want %v to %v", asked, wait, least, most)
		}
	}
	waits(serve(t, policyJob(&target{url: partner.URL}, 1, nil, 10)), "2", 2*time.Second, 2200*time.Millisecond)
	s := serve(t, policyJob(&target{url: partner.URL}, 1, nil, int(own.Milliseconds())))
	waits(s, date.Format(http.TimeFormat), 0, 2*time.Hour*11/10)
	for _, asked := range []string{"2", date.Add(-24 * time.Hour).Format(http.TimeFormat), "soon", "-5"} {
		waits(s, asked, own*9/10, own*11/10)
	}
	waits(s, "999999999", 6*time.Hour, 6*time.Hour*11/10)
}
