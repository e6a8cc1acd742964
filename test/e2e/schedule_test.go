package e2e

import (
	"net/http"
	"strconv"
	"testing"

	"pinflow/test/servers"
)

type attempt struct {
	RunID, Result, SettledAt          string
	Files, Records, Succeeded, GaveUp int
}

// attempts gives those of the schedule "when", newest first.
func (s *server) attempts() []attempt {
	s.t.Helper()
	return decode[struct{ Items []attempt }](s.get("/api/flows/orders/nodes/when/runs")).Items
}

// byHand is a schedule whose time never comes.
func byHand() node { return node{"when", "schedule", config{"Cron": "0 0 30 2 *"}} }

func TestAKilledRunIsRecordedAndGoesOnAtOnce(t *testing.T) {
	t.Parallel()
	g, done := newTarget(t, always(http.StatusOK)), newTarget(t, always(http.StatusOK))
	g.hang(t)
	s := serve(t, flowOf([]node{byHand(), sendTo("send", g), sendTo("tell", done)}, "when send", "when.Done tell"))
	s.press("orders/nodes/when/run")
	eventually(t, "the run is going", func() bool { return g.callCount() == 1 })
	contains(t, s.get("/api/schedules").body, `"health":"Blocked"`)
	s.kill()
	g.become(always(http.StatusOK))
	s.start()

	// A lease that had to run out would still be in the way here.
	eventually(t, "the run is taken up", func() bool { return s.attempts()[0].SettledAt != "" })
	history := s.attempts()
	equal(t, "attempts", len(history), 2)
	equal(t, "results", history[1].Result+" "+history[0].Result, "Interrupted Data")
	equal(t, "idempotency key", g.deliveries()[1].header.Get("Idempotency-Key"), g.deliveries()[0].header.Get("Idempotency-Key"))
	equal(t, "summaries", done.callCount(), 1)
	contains(t, done.deliveries()[0].body, history[1].RunID, `"files":0,"records":1,"succeeded":1,"gaveUp":0,"error":null`)
	contains(t, s.get("/api/schedules").body, `"health":"Complete"`, `"reliability":{"succeeded":1,"of":2}`)

	s.call(http.MethodPost, "/api/flows/orders/nodes/send/run", "").is(http.StatusUnprocessableEntity)
	s.call(http.MethodGet, "/api/flows/orders/nodes/none/runs", "").is(http.StatusNotFound)
}

func TestPreviewReadsAConfigAsAFlowDoes(t *testing.T) {
	t.Parallel()
	s := serve(t, flowOf([]node{byHand()}))
	preview := func(body string) response { return s.call(http.MethodPost, "/api/schedules/preview", body) }
	contains(t, preview(`{"schedules":[{"recurrence":"daily","days":0,"hours":2,"minutes":30,"backwards":false}],
		"TimeZone":"Europe/Berlin","from":"2027-10-30T00:00:00Z","count":3}`).ok().body,
		`"times":["2027-10-30T00:30:00Z","2027-10-31T00:30:00Z","2027-11-01T01:30:00Z"]`)
	contains(t, preview(`{"Cronn":"* * * * *"}`).is(http.StatusUnprocessableEntity).body, `"field":"Cronn"`)
	contains(t, preview(`{"TimeZone":"{{ 'Mars' }}"}`).is(http.StatusUnprocessableEntity).body, `"field":"TimeZone"`)
	preview(`{"count":1001}`).is(http.StatusUnprocessableEntity)
	preview(`[`).is(http.StatusBadRequest)
}

func TestRunMakesOneRunOfEachSchedule(t *testing.T) {
	t.Parallel()
	dir, g := t.TempDir(), newTarget(t, failing(1))
	summary := node{"summary", "file-out", config{"Path": "summary.jsonl"}}
	writeFile(t, dir, "flow.json", flowOf([]node{{ID: "when", Type: "schedule"}, retry("retry", 1, 500), sendTo("send", g), summary},
		"when retry send", "when.Done summary"))
	launch(t, dir, "run", "flow.json").exits(0)
	equal(t, "calls", g.callCount(), 2)
	contains(t, readFile(t, dir, "summary.jsonl"), `"records":1,"succeeded":1`)

	g.become(always(http.StatusBadGateway))
	launch(t, dir, "run", "--data", "kept", "flow.json").exits(1, "the run of when failed", "502")
}

func TestDoneCountsExactlyAcrossKills(t *testing.T) {
	t.Parallel()
	const rows, refused = 300, 30
	g := newTarget(t, func(d delivery) (int, string) {
		if d.order%(rows/refused) == 0 || d.order%3 == 0 && d.try == 1 {
			return http.StatusServiceUnavailable, ""
		}
		return http.StatusOK, ""
	})
	done := newTarget(t, always(http.StatusOK))
	inbox := t.TempDir()
	// So small a Queue makes the reading wait, and both kills fall into it.
	s := serve(t, flowOf([]node{
		byHand(), {"read", "file-in", config{"Path": "*.jsonl", "After": "Move", "BatchSize": 1, "SettleSeconds": 0}},
		{"queue", "queue", config{"MaxSize": 10}}, {"retry", "retry", config{"MaxRetries": 2, "DeltaMilliseconds": 500, "MaxSize": 30}},
		sendTo("send", g), sendTo("tell", done),
	}, "when read queue retry send", "when.Done tell"), "--files", inbox)
	files := []string{"", "", "not JSON\n"}
	for id := range rows {
		files[id*len(files)/rows] += order(id) + "\n"
	}
	for i, content := range files {
		writeFile(t, inbox, strconv.Itoa(i)+".jsonl", content)
	}
	s.press("orders/nodes/when/run")
	for _, id := range []int{50, 170} {
		eventually(t, "the run has come far enough", func() bool { tries, _ := g.seen(id); return tries > 0 })
		s.kill()
		s.start()
	}
	eventually(t, "the run has settled", func() bool { return s.attempts()[0].SettledAt != "" })
	equal(t, "summaries", done.callCount(), 1)
	contains(t, done.deliveries()[0].body, `"files":3,"records":301,"succeeded":270,"gaveUp":31,"error":null`)
	for id := range rows {
		_, accepted := g.seen(id)
		equal(t, "whether "+strconv.Itoa(id)+" arrived", accepted > 0, id%(rows/refused) != 0)
	}
}

func TestARunAskedOfAnyProcessIsMadeByTheLeader(t *testing.T) {
	parallelWithOwnStore(t)
	g := newTarget(t, always(http.StatusOK))
	c := cluster(t, servers.Postgres(t).URL, flowOf([]node{byHand(), sendTo("send", g)}, "when send"))
	leader, follower := c[0], c[1]
	follower.press("orders/nodes/when/run")
	eventually(t, "the run has settled", func() bool { return leader.attempts()[0].SettledAt != "" })
	equal(t, "attempts", len(follower.attempts()), 1)
	equal(t, "calls", g.callCount(), 1)
}
