package schedule_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pinflow/nodes/nodetest"
	"pinflow/runtime/deploy"
)

// written gives every file, hidden ones too, as name=content.
func (r *rig) written() string {
	r.t.Helper()
	entries, err := os.ReadDir(r.dir)
	r.must(err)
	var all []string
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(r.dir, entry.Name()))
		r.must(err)
		all = append(all, entry.Name()+"="+strings.ReplaceAll(string(data), "\n", ""))
	}
	return strings.Join(all, " ")
}

func TestARunThatSettlesLateReplacesNoNewerFile(t *testing.T) {
	for path, want := range map[string]string{
		"rows.jsonl":                `rows.jsonl={"n":3}`,
		"{{ payload.n % 2 }}.jsonl": `0.jsonl={"n":2} 1.jsonl={"n":3}`,
	} {
		nodes := hourly + `in:rows check:sink out:file-out{"Path":"` + path + `","Mode":"Replace"} ` + slowRetry + "}"
		scenario(t, nodes, "when>in in>retry retry>check check>out", func(r *rig) {
			r.offer(2, nil)
			r.refuse("check", 1)
			r.runNow()
			r.offer(1, nil)
			r.runNow()
			r.Restart()
			r.refuse("check")
			r.pass(11 * time.Minute)
			r.equal("open runs", r.leftOver(), 0)
			r.equal(path, r.written(), want)
		})
	}
}

func TestTheRowsOfAFailedRunAreKeptBesideTheFile(t *testing.T) {
	scenario(t, hourly+`in:rows out:file-out{"Path":"rows.jsonl","Mode":"Replace"}`, "when>in in>out", func(r *rig) {
		r.offer(1, nil)
		r.runNow()
		r.offer(2, errors.New("down"))
		r.runNow()
		r.equal("files", r.written(), `rows.jsonl={"n":1} rows.jsonl.failed-`+r.attempts()[1].RunID.String()+`={"n":2}{"n":3}`)
	})
}

func (r *rig) pauseOnFailure(nodes, wires string) {
	r.t.Helper()
	r.must(r.Deploy(`{"autoPauseAfter":1,` + nodetest.Doc(hourly+nodes, wires)[1:]))
}

func (r *rig) state() deploy.State {
	r.t.Helper()
	status, err := r.Runtime.Flows.Status(r.t.Context(), r.ID)
	r.must(err)
	return status.State
}

func TestAFailedReceivePausesNothing(t *testing.T) {
	for _, wires := range []string{"when>in", "when>queue queue>in", "when>retry retry>in", "when>retry retry>in retry.MaxRetries>told"} {
		scenario(t, hourly, "", func(r *rig) {
			r.pauseOnFailure("in:rows out:sink told:sink queue:queue "+slowRetry+"}", wires+" in>out")
			r.offer(0, errors.New("down"))
			r.pass(150 * time.Minute)
			r.equal(wires, r.history(), "Failure:0 Failure:0")
			r.equal(wires, r.state(), deploy.Running)
		})
	}
}

func TestARunThatFollowsWaitsInAFlowThatPausedItself(t *testing.T) {
	scenario(t, hourly, "", func(r *rig) {
		r.pauseOnFailure("first:sink out:sink", "when>out out>first")
		r.slow(time.Minute)
		r.refuse("first", 0)
		r.runNow()
		r.equal("follows", r.runNow(), true)
		r.pass(5 * time.Minute)
		r.equal("calls while paused", len(r.Got("out")), 1)
		r.must(r.Runtime.Flows.Resume(t.Context(), r.ID))
		r.pass(time.Second)
		r.equal("calls", len(r.Got("out")), 2)
	})
}
