package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"pinflow/test/servers"
)

func TestAChangeInOneProcessHoldsInAll(t *testing.T) {
	parallelWithOwnStore(t)
	g := newTarget(t, always(http.StatusOK))
	c := cluster(t, servers.Postgres(t).URL, answering("first"))
	equal(t, "revision after three starts with one file", c[0].status("orders").Revision, 1)

	c[0].call(http.MethodPut, "/api/secrets/TOKEN", `{"value":"one"}`).ok()
	putPolicy := func(s *server, retries int) {
		s.call(http.MethodPut, "/api/retrypolicies/shared", fmt.Sprintf(`{"name":"Shared","groups":[{"name":"Any","appliesTo":["Error"],
			"matchers":[{"type":"regex","pattern":".*"}],"budget":{"maxAttemptsPerError":%d,"maxAttemptsTotal":null,"delayStrategy":{"type":"fixed","delayMs":10}}}]}`, retries)).ok()
	}
	putPolicy(c[1], 1)
	send := sendTo("send", g)
	send.Config["Auth"] = config{"Type": "Bearer", "Token": "{{ secrets.TOKEN }}"}
	c[2].deploy(flowOf([]node{httpIn(), {"retry", "policy", config{"Policy": "shared"}}, send}, "in retry send"))
	c[1].call(http.MethodPut, "/api/secrets/TOKEN", `{"value":"two"}`).ok()
	putPolicy(c[2], 2)
	g.become(always(http.StatusBadGateway))
	for i, s := range c {
		equal(t, "revision", s.status("orders").Revision, 2)
		s.post(order(i + 1)).is(http.StatusAccepted)
	}
	equal(t, "retry", c[0].settled("orders")["retry"], counters{Entered: 3, Failed: 9, GaveUp: 3})
	for _, d := range g.deliveries() {
		equal(t, "token", d.header.Get("Authorization"), "Bearer two")
	}

	pauseAll(c)
	postInTurn(c, 6)
	c[2].press("orders/nodes/retry/purge")
	c[0].press("orders/resume")
	g.become(always(http.StatusOK))
	equal(t, "a manual retry", c[1].resultOf(c[2].retry(c[0].deadLetters()[0].ID, `{}`)).Status, "Success")
	equal(t, "calls", g.callCount(), 10)
	for i, s := range c {
		equal(t, "retry", s.status("orders").Nodes["retry"], counters{Entered: 9, Failed: 9, GaveUp: 3, Purged: 6})
		eventually(t, "it shows the calls of all", func() bool { return s.status("orders").Nodes["in"].Succeeded == 9 })
		contains(t, s.get("/metrics").body, `pinflow_node_entered_total{flow="orders",node="in"} 9`, fmt.Sprint("pinflow_leads ", 1-min(i, 1)))
	}
}

func TestDeploysAndPausesAtOnceUndoNothing(t *testing.T) {
	parallelWithOwnStore(t)
	const rounds = 5
	c := cluster(t, servers.Postgres(t).URL, answering("hello"))
	var pressing sync.WaitGroup
	for i, action := range []string{"deploy", "deploy", "pause"} {
		pressing.Go(func() {
			for range rounds {
				if r, err := c[i].send(http.MethodPost, "/api/flows/orders/"+action, "", "Authorization", "Bearer "+c[i].token); err != nil || r.status/100 != 2 {
					t.Errorf("%s: %d %s (%v)", action, r.status, r.body, err)
				}
			}
		})
	}
	pressing.Wait()
	for _, s := range c {
		status := s.status("orders")
		equal(t, "status", fmt.Sprint(status.State, " ", status.Revision), fmt.Sprint("Paused ", 1+2*rounds))
	}
}

func TestABudgetIsExactAcrossProcesses(t *testing.T) {
	parallelWithOwnStore(t)
	const orders, total = 300, 40
	g := newTarget(t, always(http.StatusServiceUnavailable))
	c := cluster(t, servers.Postgres(t).URL, policyJob(g, 1, total, 10))
	pauseAll(c)
	newLoad(c[1]).postUpTo(orders)
	// More calls than one process has workers are under way at once.
	failNow := make(chan struct{})
	release := sync.OnceFunc(func() { close(failNow) })
	defer release()
	g.become(func(delivery) (int, string) {
		<-failNow
		return http.StatusServiceUnavailable, ""
	})
	c[2].press("orders/resume")
	eventually(t, "all three are at work", func() bool { return g.callCount() == 3*16 })
	release()
	equal(t, "retry", c[0].settled("orders")["retry"], counters{Entered: orders, Failed: orders + total, GaveUp: orders})
	equal(t, "calls", g.callCount(), orders+total)
	for _, s := range c {
		spent := s.budget()
		equal(t, "used and refused", [2]int{spent.Used, spent.Refused}, [2]int{total, orders - total})
	}
}

func TestAQueueKeepsItsOrderAndItsRateAcrossProcesses(t *testing.T) {
	parallelWithOwnStore(t)
	const orders, perSecond = 30, 20
	single, keyed, paced := newTarget(t, always(http.StatusOK)), newTarget(t, failing(1)), newTarget(t, always(http.StatusOK))
	c := cluster(t, servers.Postgres(t).URL, flowOf([]node{
		httpIn(), {"one", "queue", config{"Workers": 1}}, sendTo("single", single),
		{"keys", "queue", config{"OrderKey": "payload.id % 10"}}, retry("retry", 1, 500), sendTo("keyed", keyed),
		{"slow", "queue", config{"RatePerSecond": perSecond}}, sendTo("paced", paced),
	}, "in one single", "in keys retry keyed", "in slow paced"))
	pauseAll(c)
	postInTurn(c, orders)
	began := time.Now()
	c[2].press("orders/resume")
	c[0].settled("orders")

	equal(t, "calls", [3]int{single.callCount(), keyed.callCount(), paced.callCount()}, [3]int{orders, 2 * orders, orders})
	for i, d := range single.deliveries() {
		equal(t, "the next order of one worker", d.order, i+1)
	}
	last := map[int]int{}
	for _, d := range keyed.deliveries() {
		equal(t, fmt.Sprint("order ", d.order, " keeps its key's order"), d.order >= last[d.order%10], true)
		last[d.order%10] = d.order
	}
	if took, least := paced.deliveries()[orders-1].at.Sub(began), (orders-2)*time.Second/perSecond; took < least {
		t.Errorf("the paced orders took %v, and need %v", took, least)
	}
}

func TestEveryProcessShowsAndMendsTheLeadersFailedSource(t *testing.T) {
	parallelWithOwnStore(t)
	g := newTarget(t, always(http.StatusOK))
	url, shared, flow := servers.Postgres(t).URL, t.TempDir(), flowOf([]node{fileIn(), sendTo("send", g)}, "read send")
	c := together(member(t, url, flow, "--files", shared), member(t, url, flow, "--files", shared))
	eventually(t, "the follower shows the failure", func() bool { return c[1].status("orders").State == "Failed" })
	contains(t, c[1].get("/api/flows/orders/status").body, "in.jsonl")
	writeFile(t, shared, "in.jsonl", orderLines(5))
	c[1].press("orders/resume")
	eventually(t, "the rows are counted", func() bool { return c[1].status("orders").Nodes["send"].Succeeded >= 5 })
	equal(t, "state", c[1].status("orders").State, "Running")
	equal(t, "calls", g.callCount(), 5)
}

func TestProcessesThatStartTogetherInstallOneDemoAndShareOneKey(t *testing.T) {
	parallelWithOwnStore(t)
	url := servers.Postgres(t).URL
	c := []*server{member(t, url, ""), member(t, url, ""), member(t, url, "")}
	for _, s := range c {
		s.process = launch(t, s.dir, "serve", "--listen", "127.0.0.1:0", "--demo", "--store", url)
	}
	for _, s := range c {
		s.awaitReady()
		equal(t, "revisions", s.status("demo").Revision+s.status("demo-partner").Revision, 2)
	}
	eventually(t, "orders arrive", func() bool { return c[2].status("demo").Nodes["send"].Succeeded > 0 })

	launch(t, c[0].dir, "serve", "--listen", "127.0.0.1:0", "--store", url).exits(1, "in use")
	launch(t, t.TempDir(), "serve", "--listen", "127.0.0.1:0", "--store", url).exits(1, "secret key", "PINFLOW_SECRET_KEY")
	wrong := launch(t, t.TempDir(), "serve", "--listen", "127.0.0.1:0", "--store", strings.Replace(url, servers.Password, "hush", 1))
	wrong.exits(1, "password authentication failed")
	equal(t, "shows the password", wrong.logged("hush"), false)
}
