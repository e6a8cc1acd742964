package schedule_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pinflow/nodes/nodetest"
	"pinflow/runtime/store"
)

const slowRetry = `retry:retry{"MaxRetries":2,"DeltaMilliseconds":600000`

func TestDoneWaitsForItsRunAloneAndCountsExactly(t *testing.T) {
	for name, c := range map[string]struct{ nodes, wires string }{
		"dead letters":     {slowRetry + "}", "in>retry"},
		"a handler":        {slowRetry + `,"DeadLetter":false} failed:sink`, "in>retry retry.MaxRetries>failed"},
		"queued and split": {slowRetry + `} queue:queue split:split{"Items":"[payload,payload]"} failed:sink`, "in>queue queue>split split>retry retry.MaxRetries>failed"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, hourly+"in:rows out:sink done:sink "+c.nodes, "when>in retry>out when.Done>done "+c.wires, func(r *rig) {
				r.offer(5, nil)
				r.refuse("out", 1, 2, 3)
				r.runNow()
				r.equal("while records wait", r.summaries(), []string{})
				r.offer(2, nil)
				r.runNow()
				r.runNow()
				r.equal("later runs", r.summaries(), []string{"2+0=2", "0+0=0"})

				r.refuse("out", 1, 3)
				r.Restart()
				r.pass(30 * time.Minute)
				r.Restart()
				r.pass(time.Minute)
				r.equal("all runs", r.summaries(), []string{"2+0=2", "0+0=0", "3+2=5"})
				r.equal("history", r.history(), "Data:5 Data:2 Nothing:0")
				r.equal("the first attempt", []int64{r.attempts()[0].Succeeded, r.attempts()[0].GaveUp}, []int{3, 2})
				r.equal("left over", r.leftOver(), 0)
			})
		})
	}
}

func TestRecordsThatAreTakenAwayDidNotSucceed(t *testing.T) {
	nodes, wires := hourly+"in:rows out:sink done:sink ", "when>in when.Done>done "
	scenario(t, nodes+slowRetry+"}", wires+"in>retry retry>out", func(r *rig) {
		r.refuse("out", 1, 2, 4, 5, 6)
		r.offer(3, nil)
		r.runNow()
		_, err := r.Runtime.Flows.Purge(r.t.Context(), r.ID, "retry")
		r.must(err)
		r.offer(4, nil)
		r.runNow()
		r.must(r.DeployWith(nodetest.Doc(nodes, wires), store.ToDeadLetter))
		r.pass(time.Minute)
		r.equal("summaries", r.summaries(), []string{"1+2=3", "1+3=4"})
	})
}

func TestAReceiverBehindARetryIsJudgedWhenItsRunSettles(t *testing.T) {
	scenario(t, hourly+"in:rows done:sink "+slowRetry+"}", "when>retry retry>in when.Done>done", func(r *rig) {
		r.offer(0, errors.New("down"))
		r.pass(150 * time.Minute)
		r.equal("failures", r.overview().ConsecutiveFailures, 2)
		r.runNow()
		r.offer(4, nil)
		r.pass(15 * time.Minute)
		r.equal("history", r.history(), "Failure:0 Failure:0 Data:4")
		r.equal("failures", r.overview().ConsecutiveFailures, 0)
	})
}

func TestAFileIsReplacedOnceForARunThatBroughtSomething(t *testing.T) {
	nodes := hourly + `in:rows out:file-out{"Path":"rows.jsonl","Mode":"Replace"} done:file-out{"Path":"done.jsonl","Mode":"Replace"} check:sink ` + slowRetry + "}"
	scenario(t, nodes, "when>in in>retry retry>check check>out when.Done>done", func(r *rig) {
		read := func(name string) string {
			data, _ := os.ReadFile(filepath.Join(r.dir, name))
			return string(data)
		}
		r.offer(2, nil)
		r.refuse("check", 2)
		r.runNow()
		r.equal("while a row waits", read("rows.jsonl"), "")
		r.refuse("check")
		r.pass(11 * time.Minute)
		r.runNow()
		r.offer(0, errors.New("down"))
		r.runNow()
		r.equal("history", r.history(), "Data:2 Nothing:0 Failure:0")
		r.equal("the file", read("rows.jsonl"), "{\"n\":1}\n{\"n\":2}\n")
		r.equal("there is a summary", read("done.jsonl") != "", true)
	})
}

func TestARemovedScheduleLeavesNothing(t *testing.T) {
	scenario(t, hourly+"in:rows out:sink "+slowRetry+"}", "when>in in>retry retry>out", func(r *rig) {
		r.offer(1, nil)
		r.refuse("out", 1)
		r.runNow()
		r.must(r.DeployWith(nodetest.Doc("out:sink", ""), store.Purge))
		r.pass(time.Minute)
		r.equal("before the sweep", r.leftOver(), 3)
		r.pass(time.Hour)
		r.equal("after it", r.leftOver(), 0)
	})
}
