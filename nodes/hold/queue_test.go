package hold_test

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/hold"
	"pinflow/nodes/nodetest"
)

func queued(config string) string {
	return nodetest.Doc(`in:source send:sink queue:queue`+config, "in>queue queue>send")
}

func TestOneWorkerKeepsTheOrderAcrossDeploysAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, queued(`{"Workers":1}`))
		f.Fail("send", func(record.Record) error { time.Sleep(10 * time.Millisecond); return nil })
		for i := range 600 {
			send(t, f, strconv.Itoa(i))
		}
		time.Sleep(time.Second)
		equal(t, "deploy", f.Deploy(queued(`{"Workers":1}`)), nil)
		time.Sleep(time.Second)
		f.Restart()
		f.Settle()
		got := f.Got("send")
		equal(t, "records", len(got), 600)
		for i, r := range got {
			if string(r.Payload) != strconv.Itoa(i) {
				t.Fatalf("record %d is %s", i, r.Payload)
			}
		}
	})
}

func TestWorkersBoundTheCallsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, queued(`{"Workers":4}`))
		var active atomic.Int32
		f.Fail("send", func(record.Record) error {
			active.Add(1)
			defer active.Add(-1)
			time.Sleep(time.Second)
			return nil
		})
		for range 20 {
			send(t, f, `{}`)
		}
		synctest.Wait()
		equal(t, "calls at once", active.Load(), 4)
		equal(t, "waiting includes them", f.Counts("queue").Waiting, 20)
		f.Settle()
	})
}

func TestRateSpacesTheRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, queued(`{"RatePerSecond":2}`))
		waits := timed(f, func(record.Record) error { return nil })
		for range 4 {
			send(t, f, `{}`)
		}
		f.Settle()
		waited(t, waits(), 0.5, 0.5, 0.5)
	})
}

func TestAnErrorNeverPassesAQueue(t *testing.T) {
	f := nodetest.Start(t, queued(``))
	f.Fail("send", down)
	send(t, f, `{}`)
	f.Settle()
	equal(t, "queue", f.Counts("queue"), engine.Counts{Entered: 1, Failed: 1, GaveUp: 1})
	equal(t, "owner of the dead letter", f.DeadLetters()[0].Node, "queue")
}

func TestAnEndlessCycleEndsInADeadLetter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, nodetest.Doc(`in:source send:sink queue:queue{"MaxSize":1}`, "in>queue queue>send send>queue"))
		send(t, f, `{}`)
		f.Settle()
		equal(t, "rounds", len(f.Got("send")), hold.MaxQueued)
		if dead := f.DeadLetters(); len(dead) != 1 || !strings.Contains(dead[0].Error.Message, "cycle") {
			t.Errorf("got %+v, want one dead letter that names the cycle", dead)
		}
	})
}
