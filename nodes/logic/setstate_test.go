package logic_test

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/store"
)

const (
	countUp   = ` count:set-state{"Values":{"n":"{{ (state.n ?? 0) + 1 }}","last":"{{ payload }}"}}`
	showState = ` show:set{"Payload":"{{ state }}"} out:sink`
)

func stateFlow(t *testing.T, nodes, wires string) *nodetest.Flow {
	t.Helper()
	return nodetest.Start(t, nodetest.Doc("in:source"+nodes, wires), logic.SetState(), logic.Set())
}

func wantState(t *testing.T, f *nodetest.Flow, want string) {
	t.Helper()
	if state, err := store.State(t.Context(), f.Runtime.Store, f.ID); err != nil || string(state.Value) != want {
		t.Fatalf("the state is %s (%v), want %s", state.Value, err, want)
	}
}

func wantSeen(t *testing.T, f *nodetest.Flow, want string) {
	t.Helper()
	var seen []string
	for _, r := range f.Got("out") {
		seen = append(seen, string(r.Payload))
	}
	if got := strings.Join(seen, " "); got != want {
		t.Fatalf("saw %s, want %s", got, want)
	}
}

func callAll(t *testing.T, f *nodetest.Flow, payloads ...string) {
	t.Helper()
	for _, payload := range payloads {
		if _, err := f.Call("in", payload); err != nil {
			t.Error(err)
		}
	}
}

func TestStateOutlastsDeploysAndRestartsButNotItsFlow(t *testing.T) {
	const kept = `{"n":1,"last":[9007199254740993,1.10,"<&>"]}`
	f := stateFlow(t, countUp, "in>count")
	callAll(t, f, `[9007199254740993,1.10,"<&>"]`)
	if err := f.Deploy(nodetest.Doc("in:source"+showState, "in>show show>out")); err != nil {
		t.Fatal(err)
	}
	f.Restart()
	callAll(t, f, "1")
	wantSeen(t, f, kept)
	if err := f.Runtime.DeleteFlow(t.Context(), f.ID, store.AnyVersion, store.Refuse); err != nil {
		t.Fatal(err)
	}
	wantState(t, f, "{}")
}

func TestStateIsRolledBackWithItsBranch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := stateFlow(t, " retry:retry target:sink"+countUp+showState, "in>retry retry>count count>target in>show show>out")
		f.Fail("target", func(record.Record) error { return record.Failed(record.TypeFlow, "down") })
		callAll(t, f, "7")
		wantSeen(t, f, "{}")
		wantState(t, f, "{}")
		f.Fail("target", nil)
		f.Settle()
		wantState(t, f, `{"n":1,"last":7}`)
	})
}

func TestAHopSeesItsOwnStateAndThatOfTheHopBefore(t *testing.T) {
	f := stateFlow(t, ` q:queue{"Workers":1}`+countUp+showState, "in>q q>count count>show show>out")
	if err := f.Runtime.Flows.Pause(t.Context(), f.ID); err != nil {
		t.Fatal(err)
	}
	callAll(t, f, "7", "8", "9")
	if err := f.Runtime.Flows.Resume(t.Context(), f.ID); err != nil {
		t.Fatal(err)
	}
	f.Settle()
	wantSeen(t, f, `{"n":1,"last":7} {"n":2,"last":8} {"n":3,"last":9}`)
}

func TestACounterInTheStateLosesNothingToOtherHops(t *testing.T) {
	const callers = 20
	f := stateFlow(t, countUp+" out:sink", "in>count count>out")
	var all, done sync.WaitGroup
	all.Add(callers)
	f.Fail("out", func(record.Record) error { all.Done(); all.Wait(); return nil })
	for range callers {
		done.Go(func() { callAll(t, f, "0") })
	}
	done.Wait()
	wantState(t, f, `{"n":20,"last":0}`)
}

func TestStateIsBounded(t *testing.T) {
	f := stateFlow(t, countUp, "in>count")
	if _, err := f.Call("in", strings.Repeat("x", engine.MaxStateBytes)); err == nil || !strings.Contains(err.Error(), "at most 256 KiB") {
		t.Fatalf("got %v, want the limit", err)
	}
	wantState(t, f, "{}")
}
