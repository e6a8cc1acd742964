package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
)

func parsed[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.NewDecoder(strings.NewReader(text)).Decode(&value))
	return value
}

func TestAnOperatorClearsAnOutageFromTheCommandLine(t *testing.T) {
	t.Parallel()
	g := newTarget(t, func(d delivery) (int, string) {
		if d.order <= 3 {
			return http.StatusForbidden, fmt.Sprint("no customer ", d.order)
		}
		return failing(1)(d)
	})
	s := serveMainJob(t, g, 0)
	newLoad(s).postUpTo(30)
	s.settled("orders")
	contains(t, s.cli(0, "list", "--by-cause"), " 27 ", "503: ServiceUnavailable: not now", " 3 ", "no customer <n>")
	contains(t, s.cli(0, "list", "--limit", "2"), "orders  retry  1 ", "2 of 30;")
	contains(t, s.cli(0, "list", "--flow", "other"), "No dead letters.")
	causes := parsed[struct {
		Items []struct{ ID, NewestID string }
	}](t, s.cli(0, "list", "--by-cause", "--json")).Items
	contains(t, s.cli(0, "show", causes[0].NewestID), "orders, revision 1", "not now", `"price":1.10`)

	equal(t, "one", s.cli(0, "retry", causes[0].NewestID), "Succeeded.\n")
	contains(t, s.cli(1, "retry", causes[0].NewestID), "not found")
	group := []string{"--flow", "orders", "--since", "1d", "--cause", causes[0].ID}
	equal(t, "dry run", s.cli(0, append([]string{"retry", "--dry-run"}, group...)...), "Would retry 26 dead letters.\n")
	equal(t, "listed", len(parsed[struct{ Items []deadLetter }](t, s.cli(0, append([]string{"list", "--json"}, group...)...)).Items), 26)
	equal(t, "the rest", s.cli(0, append([]string{"retry", "--rate", "200", "--reason", "They are back"}, group...)...),
		"Retried 26 dead letters: 26 succeeded, 0 failed.\n")
	equal(t, "again", s.cli(0, append([]string{"retry"}, group...)...), "Nothing to retry.\n")
	equal(t, "calls", g.callCount(), 30+27)

	type report struct{ Total, Succeeded, Failed int }
	equal(t, "report", parsed[report](t, s.cli(1, "retry", "--all", "--json")), report{Total: 3, Failed: 3})
	s.cli(0, "export", "--text", "NO CUSTOMER", "-o", "left.jsonl")
	equal(t, "exported", strings.Count(readFile(t, s.dir, "left.jsonl"), `"price":1.10}}`+"\n"), 3)
	equal(t, "standard output", s.cli(0, "export"), readFile(t, s.dir, "left.jsonl"))

	one := s.deadLetters()[0].ID
	equal(t, "discard one", s.cli(0, "discard", one), "Discarded 1 dead letter.\n")
	contains(t, s.cli(1, "discard", one), "1 id not in the inbox")
	contains(t, s.cli(2, "discard", "--all"), "would discard 2 dead letters", "--yes")
	equal(t, "discard all", s.cli(0, "discard", "--all", "--yes", "--reason", "Test data"), "Discarded 2 dead letters.\n")
	contains(t, s.get("/api/audit").body, "They are back", "Test data")
}

func TestAWrongSelectionChangesNothing(t *testing.T) {
	t.Parallel()
	s, g := serveWithDeadLetters(t, 1)
	id := s.onlyDeadLetter().ID
	for call, says := range map[string]string{
		"retry": "say which", "discard --yes": "say which", "retry --all " + id: "not both", "show ../flows": "not a dead letter's id",
		"discard --yes --flow= --node=retry": "--flow is empty", "discard --yes --filter Flwo:1:orders": "no field",
		"retry --since yesterday": "no time", "retry --all --rate=-1": "--rate", "retry --all --payload x": "just its id",
		"retry " + id + " --payload missing.json": "missing.json", "list --by-cause --text a": "no filters but", "list --limit 0": "at least 1",
	} {
		contains(t, s.cli(2, strings.Fields(call)...), says)
	}
	equal(t, "dead letter", s.onlyDeadLetter().ID, id)
	equal(t, "calls", g.callCount(), 1)
}

func TestRecordTextCannotSteerTheOperatorsTerminal(t *testing.T) {
	t.Parallel()
	const text = `a\u001b[2J\r\n\t` + "\u009b\u202e\x7fz"
	s := serve(t, flowOf([]node{httpIn(), {ID: "queue", Type: "queue"}, {"throw", "throw", config{"Message": "{{ payload.a }}"}}}, "in queue throw"))
	s.post(`{"a":"` + text + `"}`).is(http.StatusAccepted)
	s.settled("orders")
	id := s.onlyDeadLetter().ID
	equal(t, "error in JSON", parsed[deadLetter](t, s.cli(0, "show", id, "--json")).Error, s.onlyDeadLetter().Error)
	for _, shown := range []string{
		s.cli(0, "list"), s.cli(0, "list", "--by-cause"), s.cli(0, "list", "--json"), s.cli(0, "show", id), s.cli(1, "retry", id),
	} {
		if !strings.Contains(shown, "FlowException: a") || strings.ContainsAny(shown, "\x1b\r\t\u009b\u202e\x7f") {
			t.Errorf("shown: %q", shown)
		}
	}
}

func TestRetryingManyStopsWhenTheyKeepFailingOrOnCtrlC(t *testing.T) {
	t.Parallel()
	s, g := serveWithDeadLetters(t, 100)
	g.become(always(http.StatusServiceUnavailable))
	said := s.cli(1, "retry", "--all", "--rate", "0")
	contains(t, said, fmt.Sprintf("0 succeeded, %d failed", g.callCount()-100), "not tried", "in a row failed")

	g.become(always(http.StatusOK))
	calls := g.callCount()
	slow := s.launchCLI("retry", "--all", "--rate", "0.001")
	eventually(t, "the first is sent", func() bool { return g.callCount() > calls })
	slow.signal(os.Interrupt)
	slow.exits(1, "stopped with 99 not tried: interrupted")
	equal(t, "cancelled replays", strings.Count(s.get("/api/replays").body, `"Cancelled"`), 2)
}

func TestTheOriginalRevisionRunsABranchThatIsGone(t *testing.T) {
	t.Parallel()
	s, g := serveWithDeadLetters(t, 2)
	s.deploy(answering("hello"))
	contains(t, s.cli(1, "retry", "--all"), "Skipped 2", "--original-revision")
	contains(t, s.cli(0, "retry", "--all", "--original-revision", "--no-wait"), "Started the replay")
	eventually(t, "the inbox is empty", func() bool { return len(s.deadLetters()) == 0 })
	equal(t, "calls", g.callCount(), 4)
}
