package e2e

import (
	"fmt"
	"net/http"
	"testing"
)

func TestDeploysUnderLoadRefuseAndLoseNothing(t *testing.T) {
	t.Parallel()
	const retries, hopeless = 3, 20
	g := newTarget(t, func(d delivery) (int, string) {
		if d.order <= hopeless {
			return http.StatusInternalServerError, ""
		}
		return http.StatusOK, ""
	})
	s := serveMainJob(t, g, retries)
	l := newLoad(s)
	l.start()
	defer l.halt()
	deploys := 0
	for ; deploys < 10 || s.status("orders").Nodes["retry"].Failed < 2*hopeless; deploys++ {
		l.awaitMore(100)
		send := sendTo("send", g)
		send.Config["Headers"] = config{"X-Deploy": fmt.Sprint(deploys)}
		s.deploy(mainJob(retry("retry", retries, 500), send))
	}
	l.awaitMore(100)
	l.halt()

	l.noneFailed()
	s.settled("orders")
	l.nothingLost(g)
	s.holdersBalance("queue", "retry")
	equal(t, "revision", s.status("orders").Revision, deploys+1)
	equal(t, "calls", g.callCount(), l.count()+hopeless*retries)
	letters := s.deadLetters()
	equal(t, "dead letters", len(letters), hopeless)
	for _, letter := range letters {
		equal(t, "attempts", letter.Attempts, retries+1)
	}
}

func answering(text string) string {
	return flowOf([]node{httpIn(), {"answer", "http-reply", config{"Body": text}}}, "in answer")
}

func TestARestartDoesNotUndoEditsButAChangedFileIsDeployed(t *testing.T) {
	t.Parallel()
	s := serve(t, answering("from the file"))
	s.deploy(answering("from the API"))
	s.stop()
	s.start()
	equal(t, "answer", s.post("{}").body, "from the API")
	contains(t, s.get("/api/flows/orders").body, "from the API")
	equal(t, "revision", s.status("orders").Revision, 2)

	s.stop()
	writeFile(t, s.dir, "flow.json", answering("from the changed file"))
	s.start()
	equal(t, "answer", s.post("{}").body, "from the changed file")
	equal(t, "revision", s.status("orders").Revision, 3)
}

func TestImportingAFileTwiceGivesIndependentDrafts(t *testing.T) {
	t.Parallel()
	flow := answering("running")
	s := serve(t, flow)
	ids := map[string]bool{"orders": true}
	for range 2 {
		id := decode[struct{ ID string }](s.call(http.MethodPost, "/api/flows/import", flow).ok()).ID
		ids[id] = true
		equal(t, "state of the copy", s.status(id).State, "Draft")
		clash := s.call(http.MethodPost, "/api/flows/"+id+"/deploy", "").is(http.StatusConflict)
		contains(t, clash.body, "PATH_TAKEN", "/in/orders")
	}
	equal(t, "different ids", len(ids), 3)
	equal(t, "revision", s.status("orders").Revision, 1)
	equal(t, "answer", s.post("{}").body, "running")
}
