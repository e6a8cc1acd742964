package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"pinflow/test/servers"
)

var (
	// fraction matches that of a time, of which PostgreSQL keeps six digits.
	fraction = regexp.MustCompile(`(:\d\d)\.\d+`)
	spaces   = regexp.MustCompile(` +`)
)

// folder gives the names and contents of a server's data files.
func (s *server) folder() (all string) {
	s.t.Helper()
	files, err := os.ReadDir(filepath.Join(s.dir, "data"))
	must(s.t, err)
	for _, file := range files {
		if all += file.Name(); !file.IsDir() {
			all += readFile(s.t, s.dir, "data", file.Name())
		}
	}
	return all
}

func TestMigrateMovesEverythingAndLeavesTheFolder(t *testing.T) {
	parallelWithOwnStore(t)
	g, lists := newTarget(t, always(http.StatusBadGateway)), newTarget(t, always(http.StatusOK))
	in, send := httpIn(), sendTo("send", g)
	in.Config["DedupeKey"], send.Config["Auth"] = "payload.id", config{"Type": "Bearer", "Token": "typed-in-token"}
	flow := func(retries int) string {
		return flowOf([]node{
			in, {"queue", "queue", config{"OrderKey": "payload.id % 2"}}, retry("retry", retries, 3_600_000), send,
			{"all", "aggregate", config{"Seconds": 3600}}, sendTo("list", lists),
		}, "in queue retry send", "in all list")
	}
	s := serve(t, flow(0))
	first := s.post(order(1)).is(http.StatusAccepted).body
	eventually(t, "it is a dead letter", func() bool { return len(s.deadLetters()) == 1 })
	s.deploy(flow(1))
	for id := 2; id <= 7; id++ {
		s.post(order(id)).is(http.StatusAccepted)
	}
	eventually(t, "one of each key waits for its retry", func() bool { return s.status("orders").Nodes["retry"].Waiting == 2 })
	views := func() (all []string) {
		for _, path := range []string{"flows/orders", "xchanges", "deadletters", "deadletters/causes", "audit", "secrets", "flows/orders/nodes/retry/waiting",
			"flows/orders/nodes/queue/waiting", "flows/orders/nodes/all/waiting"} {
			all = append(all, fraction.ReplaceAllString(s.get("/api/"+path).body, "$1"))
		}
		return all
	}
	before, counted, url := views(), s.status("orders").Nodes, servers.Postgres(t).URL
	migrate := func(from string) *process { return launch(t, s.dir, "migrate", "--from", from, "--to", url) }
	migrate("data").exits(1, "in use")
	s.stop()
	migrate("nowhere").exits(1, "nowhere holds no Pinflow data")

	folder, moved := s.folder(), migrate("data")
	moved.exits(0)
	contains(t, spaces.ReplaceAllString(moved.stdout.String(), " "), "Waiting records 13", "Dead letters 1", "Exchanges 3", "data/secret.key as PINFLOW_SECRET_KEY")
	migrate("data").exits(1, "nothing was moved", "already holds")
	equal(t, "the folder is as it was", s.folder() == folder, true)

	s.flags = []string{"--store", url}
	s.start()
	for i, view := range views() {
		equal(t, "the same answer", view, before[i])
	}
	for id, node := range s.status("orders").Nodes {
		equal(t, id, node, counted[id])
	}
	equal(t, "the answer to a repeated key", s.post(order(1)).body, first)
	g.become(always(http.StatusOK))
	s.press("orders/nodes/all/run")
	s.press("orders/nodes/retry/runnow")
	s.settled("orders")
	equal(t, "a manual retry", s.resultOf(s.retry(s.onlyDeadLetter().ID, `{}`)).Status, "Success")
	var arrived [2]int
	for _, d := range g.deliveries()[3:] {
		arrived[d.order%2] = arrived[d.order%2]*10 + d.order
		equal(t, "token", d.header.Get("Authorization"), "Bearer typed-in-token")
	}
	equal(t, "the orders of each key, as digits", arrived, [2]int{246, 3571})
	contains(t, lists.deliveries()[0].body, order(1), order(7))
}
