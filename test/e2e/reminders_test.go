package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

var exampleTarget = regexp.MustCompile(`https://\w+\.example\.com/\w+"`)

// serveImpatiently serves an example flow that calls one target, with short waits between its retries and after its breaker opens.
func serveImpatiently(t *testing.T, name string, g *target) *server {
	t.Helper()
	flow := exampleTarget.ReplaceAllString(readFile(t, "..", "..", "flows", "examples", name+".json"), g.url+`", "BreakerOpenSeconds": 1`)
	return serve(t, strings.Replace(flow, `"DeltaMilliseconds": 30000`, `"DeltaMilliseconds": 500`, 1))
}

func TestOnlyUsersWhoDidNotConfirmAreReminded(t *testing.T) {
	t.Parallel()
	const users, delay = 30, "/api/flows/reminders/nodes/wait-a-day"
	g := newTarget(t, always(http.StatusServiceUnavailable))
	s, began := serveImpatiently(t, "reminders", g), time.Now()
	tell := func(path string, first, step int) {
		for user := first; user < users; user += step {
			s.call(http.MethodPost, "/in/"+path, fmt.Sprintf(`{"id":%d,"userId":"u%d"}`, user, user)).is(http.StatusAccepted)
		}
	}
	tell("signups", 0, 1)
	tell("confirmations", 0, 3)
	s.kill()
	s.start()
	tell("confirmations", 1, 3)
	waiting := decode[struct{ Items []struct{ DueAt time.Time } }](s.get(delay + "/waiting")).Items
	equal(t, "waiting", len(waiting), users/3)
	signedUp := waiting[0].DueAt.Add(-24 * time.Hour)
	equal(t, "it is due a day after its sign-up", signedUp.After(began) && signedUp.Before(time.Now()), true)
	equal(t, "early calls", g.callCount(), 0)

	s.call(http.MethodPost, delay+"/runnow", "").ok()
	eventually(t, "reminders fail", func() bool { return s.status("reminders").Nodes["retry"].Waiting == users/3 })
	s.kill()
	g.become(always(http.StatusOK))
	s.start()
	equal(t, "cancelled", s.settled("reminders")["wait-a-day"].Purged, users-users/3)
	for user := range users {
		tries, accepted := g.seen(user)
		equal(t, fmt.Sprint("user ", user, " is reminded"), accepted > 0, user%3 == 2)
		equal(t, fmt.Sprint("user ", user, " is tried"), tries > 0, user%3 == 2)
	}
}

func TestACustomersUpdatesStayInOrderAndHoldUpNoOther(t *testing.T) {
	t.Parallel()
	const flow, customers, round = "ordered-updates", 4, 40
	g := newTarget(t, func(d delivery) (int, string) {
		if d.order%customers == 0 {
			return http.StatusServiceUnavailable, ""
		}
		return http.StatusOK, ""
	})
	s, posted := serveImpatiently(t, flow, g), 0
	post := func() {
		for range round {
			s.call(http.MethodPost, "/in/updates", fmt.Sprintf(`{"id":%d,"customerId":%d}`, posted, posted%customers)).is(http.StatusAccepted)
			posted++
		}
	}
	post()
	eventually(t, "the other customers are served", func() bool { return s.status(flow).Nodes["retry"].Succeeded == round-round/customers })
	equal(t, "behind the stuck update", s.status(flow).Nodes["per-customer"].Waiting, round/customers-1)

	g.become(always(http.StatusServiceUnavailable))
	post()
	s.kill()
	s.start()
	release := g.hang(t)
	post()
	before := g.callCount()
	release()
	eventually(t, "updates are on their way", func() bool { return g.callCount() > before+customers })
	s.kill()
	s.start()
	s.settled(flow)

	var latest [customers]int
	for _, d := range g.deliveries() {
		if d.order < latest[d.order%customers] {
			t.Fatalf("update %d came after %d", d.order, latest[d.order%customers])
		}
		latest[d.order%customers] = d.order
	}
	for update := range posted {
		_, accepted := g.seen(update)
		equal(t, fmt.Sprint("update ", update, " is delivered"), accepted > 0, true)
	}
}
