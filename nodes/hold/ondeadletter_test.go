package hold_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/hold"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
)

func heard(t *testing.T, nodes, wires string) *nodetest.Flow {
	t.Helper()
	f := nodetest.Start(t, nodetest.Doc("in:source send:sink on:on-dead-letter told:sink "+nodes, "on>told "+wires),
		hold.OnDeadLetter(), hold.Policy(), logic.DeadLetter())
	f.Fail("send", down)
	return f
}

func TestEachKindOfDeadLetterIsHeardOnce(t *testing.T) {
	for name, flow := range map[string][2]string{
		"queue":         {"h:queue", "in>h h>send"},
		"retry":         {"h:retry", "in>h h>send"},
		"retry and pin": {"h:retry end:dead-letter", "in>h h>send h.MaxRetries>end"},
		"failing pin":   {`h:retry{"DeadLetter":false}`, "in>h h>send h.MaxRetries>send"},
		"budget":        {`h:policy{"Groups":` + anyError(5, "1") + `}`, "in>h h>send"},
		"node":          {"end:dead-letter", "in>end"},
		"unreadable":    {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := heard(t, flow[0], flow[1])
				equal(t, "pause", f.Runtime.Flows.SetNodePaused(t.Context(), f.ID, "on", true), nil)
				if name == "unreadable" {
					r := record.Record{ID: record.NewID(time.Now()), Payload: []byte("7")}
					equal(t, "reject", f.Inlet("in").Reject(t.Context(), r, record.Failed(record.TypeFormat, "torn")), nil)
				} else {
					send(t, f, "7")
				}
				f.Settle()
				f.Restart()
				equal(t, "resume", f.Runtime.Flows.Resume(t.Context(), f.ID), nil)
				f.Settle()
				letters := f.DeadLetters()
				equal(t, "dead letters", len(letters), 1)
				equal(t, "calls", payloadsAt(f, "told"), "7")
				letter, call := letters[0], f.Got("told")[0]
				equal(t, "error", call.Error.Error(), letter.Error.Error())
				equal(t, "reason", call.Error.Reason, letter.Reason)
				equal(t, "meta", string(call.Meta), fmt.Sprintf(`{"deadLetter":{"id":"%s","node":%q,"attempts":%d}}`, letter.ID, letter.Node, letter.Number))
				equal(t, "counts", f.Counts("on"), engine.Counts{Entered: 1, Succeeded: 1})
			})
		})
	}
}

func TestNoBranchForDeadLettersCallsOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := heard(t, "q:queue second:on-dead-letter later:queue retry:retry", "in>q q>send second>later later>retry retry>send")
		f.Fail("told", down)
		send(t, f, "7")
		f.Settle()
		equal(t, "dead letters", len(f.DeadLetters()), 3)
		equal(t, "the first", f.Counts("on"), engine.Counts{Entered: 1, Failed: 1, GaveUp: 1})
		equal(t, "the second", f.Counts("second"), engine.Counts{Entered: 1, Succeeded: 1})
	})
}

func TestAFailureThatItsCallerKeepsIsNotHeard(t *testing.T) {
	f := heard(t, "", "in>send")
	_, err := f.Call("in", "7")
	equal(t, "failed", err != nil, true)
	equal(t, "counts", f.Counts("on"), engine.Counts{})
}
