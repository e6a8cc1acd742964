package engine

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

func TestATapIsBoundedInCountRateAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		graph := &Graph{scopes: expression.NewPool(nil)}
		sink := &graphNode{about: &flows.NodeType{}, state: &NodeState{}, handler: HandlerFunc(func(*Hop, record.Record) error { return nil })}
		source := &graphNode{state: &NodeState{}, outputs: map[string]*Output{OutputPin: {wires: []wire{{to: sink}}}}}
		source.joinTraffic()
		out := source.outputs[OutputPin]
		tap := out.wires[0].tap
		sent := 0
		send := func(count int, failure *record.Error) {
			for range count {
				sent++
				if err := out.Send(graph.Begin(t.Context()), record.Record{Payload: []byte(strconv.Itoa(sent)), Error: failure}); err != nil {
					t.Fatal(err)
				}
			}
		}
		newestIs := func(why, want string) Sample {
			t.Helper()
			got := tap.Read(nil)
			if len(got) != MaxSamples || got[0].Payload != want {
				t.Fatalf("%s: %v", why, got)
			}
			return got[0]
		}

		tap.Read(nil)
		send(100, nil)
		newestIs("a burst", "20")
		send(1, nil)
		time.Sleep(refillGap)
		newestIs("reading too soon allows no more", "20")
		send(1, record.Failed(record.TypeFlow, "out of stock"))
		if got := newestIs("a refill", "102"); !strings.Contains(got.Error, `"message":"out of stock"`) {
			t.Errorf("the error is %s", got.Error)
		}
		time.Sleep(TapLease + time.Second)
		send(1, nil)
		if tap.allowance.Load() > 0 {
			t.Error("the tap is still open after its lease")
		}
		newestIs("after the lease", "102")
		tap.Forget()
		send(1, nil)
		if got := tap.Read(nil); len(got) != 0 {
			t.Errorf("forgotten, it has %v", got)
		}
	})
}
