package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

func fileIn() node { return node{"read", "file-in", config{"Path": "in.jsonl"}} }

func TestAKilledFileRunGoesOnWithoutLosingOrTearingARow(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"Append", "Replace"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			const rows = 60_000
			// Two rows call a target that hangs, which holds the run in the middle for each kill.
			gate := newTarget(t, nil)
			dir := t.TempDir()
			writeFile(t, dir, "in.jsonl", orderLines(rows))
			writeFile(t, dir, "flow.json", flowOf([]node{
				fileIn(), {"write", "file-out", config{"Path": "out.jsonl", "Mode": mode}},
				{"middle", "filter", config{"When": "payload.id in [20011, 40013]"}}, sendTo("gate", gate),
			}, "read write", "read middle gate"))
			for _, row := range []int{20011, 40013} {
				killed := make(chan struct{})
				gate.become(func(d delivery) (int, string) {
					if d.order == row {
						select {
						case <-killed:
						case <-t.Context().Done():
						}
					}
					return http.StatusOK, ""
				})
				p := launch(t, dir, "run", "--data", "state", "flow.json")
				eventually(t, "the run is in the middle", func() bool { tries, _ := gate.seen(row); return tries > 0 })
				p.kill()
				close(killed)
			}

			launch(t, dir, "run", "--data", "state", "flow.json").exits(0)
			hasEveryOrder(t, readFile(t, dir, "out.jsonl"), rows)
		})
	}
}

// hasEveryOrder checks that all lines are whole and that the orders come in order. After a crash, some may repeat.
func hasEveryOrder(t *testing.T, lines string, count int) {
	t.Helper()
	highest := 0
	for line := range strings.Lines(lines) {
		var row struct{ ID int }
		if json.Unmarshal([]byte(line), &row) != nil || line != order(row.ID)+"\n" || row.ID > highest+1 {
			t.Fatalf("after order %d comes %q", highest, line)
		}
		highest = max(highest, row.ID)
	}
	equal(t, "last order", highest, count)
}

func TestAnInterruptedRunSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	const rows = 50
	g := newTarget(t, always(http.StatusServiceUnavailable))
	dir := t.TempDir()
	writeFile(t, dir, "in.jsonl", orderLines(rows))
	writeFile(t, dir, "flow.json", flowOf([]node{fileIn(), retry("retry", 1000, 500), sendTo("send", g)}, "read retry send"))
	p := launch(t, dir, "run", "flow.json")
	eventually(t, "the last row has failed", func() bool { tries, _ := g.seen(rows); return tries > 1 })
	p.signal(os.Interrupt)
	p.exits(1, "interrupted", "50 records still waiting in retry", "To go on: pinflow ")

	g.become(always(http.StatusOK))
	advice := regexp.MustCompile(`To go on: pinflow (.*)`).FindStringSubmatch(p.stderr.String())[1]
	launch(t, dir, strings.Fields(advice)...).exits(0)
	for id := 1; id <= rows; id++ {
		_, accepted := g.seen(id)
		equal(t, "deliveries of an order", accepted, 1)
	}
}

func TestAChangedFlowFileTakesOverBeforeAnyRowIsRead(t *testing.T) {
	t.Parallel()
	const rows = 5000
	dir := t.TempDir()
	runWith := func(input, output string) {
		writeFile(t, dir, "in.jsonl", input)
		writeFile(t, dir, "flow.json", flowOf([]node{fileIn(), {"write", "file-out", config{"Path": output}}}, "read write"))
		launch(t, dir, "run", "--data", "state", "flow.json").exits(0)
	}
	runWith(order(0)+"\n", "old.jsonl")
	runWith(orderLines(rows), "new.jsonl")

	equal(t, "rows through the old revision", strings.Count(readFile(t, dir, "old.jsonl"), "\n"), 1)
	hasEveryOrder(t, readFile(t, dir, "new.jsonl"), rows)
}
