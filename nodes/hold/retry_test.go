package hold_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/store"
)

// mainJob is in → queue → retry → send, with MaxRetries → after.
func mainJob(retryConfig string) string {
	return nodetest.Doc(`in:source queue:queue send:sink after:sink retry:retry`+retryConfig,
		"in>queue queue>retry retry>send retry.MaxRetries>after")
}

func down(record.Record) error {
	return record.Failed(record.TypeHTTPRequest, "503: ServiceUnavailable: ")
}

// timed scripts the sink "send", and gives the waits between the calls so far.
func timed(f *nodetest.Flow, result func(record.Record) error) func() []time.Duration {
	var mu sync.Mutex
	var waits []time.Duration
	var last time.Time
	f.Fail("send", func(r record.Record) error {
		mu.Lock()
		defer mu.Unlock()
		if !last.IsZero() {
			waits = append(waits, time.Since(last))
		}
		last = time.Now()
		return result(r)
	})
	return func() []time.Duration {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(waits)
	}
}

func send(t *testing.T, f *nodetest.Flow, payload string) {
	t.Helper()
	if _, err := f.Call("in", payload); err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func waited(t *testing.T, got []time.Duration, seconds ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, seconds, func(wait time.Duration, want float64) bool {
		late := wait - time.Duration(want*float64(time.Second))
		return late >= 0 && late < 100*time.Millisecond
	}) {
		t.Errorf("waited %v, want %v seconds", got, seconds)
	}
}

func TestProgressiveRetryEndsInADeadLetterAndThenMaxRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, mainJob(`{"Strategy":2,"MaxRetries":5,"DeltaMilliseconds":2000}`))
		waits := timed(f, down)
		f.Fail("after", func(record.Record) error {
			equal(t, "dead letters when MaxRetries is called", len(f.DeadLetters()), 1)
			return nil
		})
		payload, meta := `{"id": 9007199254740993, "price": 1.10}`, `{"shop":"north"}`
		answer, err := f.CallRecord("in", record.Record{Payload: []byte(payload), JSON: true, Meta: []byte(meta)})
		equal(t, "error", err, nil)
		f.Settle()

		waited(t, waits(), 4, 6, 8, 10, 12)
		dead, after := f.DeadLetters(), f.Got("after")
		if len(dead) != 1 || len(after) != 1 {
			t.Fatalf("%d dead letters and %d calls of MaxRetries, want one of each", len(dead), len(after))
		}
		stored, err := f.Runtime.Store.Record(t.Context(), dead[0].ID)
		equal(t, "error", err, nil)
		for _, r := range []record.Record{stored, after[0]} {
			equal(t, "record", fmt.Sprintf("%s %s %s", r.ID, r.Payload, r.Meta), fmt.Sprintf("%s %s %s", answer.ID, payload, meta))
		}
		equal(t, "dead letter", fmt.Sprintf("%s %s %d", dead[0].Node, dead[0].Error.Node, dead[0].Number), "retry send 6")
		equal(t, "error behind the pin", after[0].Error.Message+after[0].Error.Reason, "503: ServiceUnavailable: MaxRetries reached (5)")
		equal(t, "exchanges", len(f.Exchanges(store.Query{})), 6)
		equal(t, "queue", f.Counts("queue"), engine.Counts{Entered: 1, Succeeded: 1})
		equal(t, "retry", f.Counts("retry"), engine.Counts{Entered: 1, Failed: 6, GaveUp: 1})
		equal(t, "send", f.Counts("send"), engine.Counts{Entered: 6, Failed: 6})
	})
}

func TestWaitsBetweenAttempts(t *testing.T) {
	asking := func(wait time.Duration) func(record.Record) error {
		return func(record.Record) error {
			return &record.Error{Kind: record.KindError, Type: record.TypeHTTPRequest, RetryAfter: wait}
		}
	}
	for name, c := range map[string]struct {
		config  string
		result  func(record.Record) error
		seconds []float64
	}{
		"defaults":               {``, down, []float64{3, 3, 3}},
		"no retries":             {`{"MaxRetries":0}`, down, nil},
		"short delta is raised":  {`{"MaxRetries":1,"DeltaMilliseconds":1}`, down, []float64{0.5}},
		"longer Retry-After":     {`{"MaxRetries":1}`, asking(7 * time.Second), []float64{7}},
		"shorter Retry-After":    {`{"MaxRetries":1}`, asking(time.Second), []float64{3}},
		"Retry-After is capped":  {`{"MaxRetries":1}`, asking(999999999 * time.Second), []float64{6 * 3600}},
		"settings from a record": {`{"Strategy":"{{payload.how}}","MaxRetries":"{{payload.n}}","DeltaMilliseconds":"{{payload.n*500}}"}`, down, []float64{2, 3}},
		"settings that fail":     {`{"MaxRetries":"{{payload.missing+1}}"}`, down, nil},
		"unrecoverable":          {``, func(record.Record) error { return record.Unrecoverable("no") }, nil},
		"panic":                  {``, func(record.Record) error { panic("no") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := nodetest.Start(t, mainJob(c.config))
				waits := timed(f, c.result)
				send(t, f, `{"how":2,"n":2}`)
				f.Settle()
				waited(t, waits(), c.seconds...)
				equal(t, "dead letters", len(f.DeadLetters()), 1)
			})
		})
	}
}

func TestEveryAttemptIsTheSameDelivery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, mainJob(``))
		var deliveries []record.ID
		var repeats []bool
		f.Script("send", func(h *engine.Hop, r record.Record) error {
			deliveries, repeats = append(deliveries, h.Delivery()), append(repeats, h.Repeat())
			if len(deliveries) < 3 {
				return down(r)
			}
			return nil
		})
		send(t, f, `{}`)
		time.Sleep(time.Second)
		f.Restart()
		f.Settle()
		send(t, f, `{}`)
		f.Settle()
		equal(t, "repeats", fmt.Sprint(repeats), "[false true true false]")
		equal(t, "distinct deliveries", len(slices.Compact(deliveries)), 2)
		equal(t, "calls of MaxRetries", len(f.Got("after")), 0)
		equal(t, "exchanges", len(f.Exchanges(store.Query{})), 3)
	})
}

func TestADeployKeepsAttemptsDueTimesAndEvaluatedSettings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, mainJob(`{"MaxRetries":"{{ 1 + 2 }}","DeltaMilliseconds":10000}`))
		waits := timed(f, down)
		send(t, f, `{}`)
		time.Sleep(time.Second)
		equal(t, "deploy", f.Deploy(mainJob(`{"MaxRetries":"{{ 4 + 5 }}","DeltaMilliseconds":1000}`)), nil)
		f.Settle()
		waited(t, waits(), 10, 1, 1)
	})
}

func TestGivingUpMakesAtMostOneDeadLetter(t *testing.T) {
	for name, c := range map[string]struct {
		deadLetter     bool
		behind         string
		want           int
		pinErrorIsKept bool
	}{
		"pin takes it":                     {true, "after", 1, false},
		"pin fails":                        {true, "broken", 1, true},
		"pin leads to Dead letter":         {true, "dead", 1, false},
		"opted out, pin takes it":          {false, "after", 0, false},
		"opted out, pin fails":             {false, "broken", 1, true},
		"opted out, pin is unwired":        {false, "", 1, false},
		"opted out, pin leads to the node": {false, "dead", 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				wires := "in>retry retry>send"
				if c.behind != "" {
					wires += " retry.MaxRetries>" + c.behind
				}
				nodes := fmt.Sprintf(`in:source send:sink after:sink broken:sink dead:dead-letter retry:retry{"MaxRetries":1,"DeadLetter":%t}`, c.deadLetter)
				f := nodetest.Start(t, nodetest.Doc(nodes, wires), logic.DeadLetter())
				f.Fail("send", down)
				f.Fail("broken", down)
				send(t, f, `{}`)
				f.Settle()
				dead := f.DeadLetters()
				equal(t, "dead letters", len(dead), c.want)
				for _, letter := range dead {
					equal(t, "failed node", letter.Error.Node, "send")
					equal(t, "the pin's error is kept", letter.PinError != nil, c.pinErrorIsKept)
				}
				equal(t, "retry", f.Counts("retry"), engine.Counts{Entered: 1, Failed: 2, GaveUp: 1})
			})
		})
	}
}

func TestHistoryAllRecordsFirstTimeSuccesses(t *testing.T) {
	for config, want := range map[string]int{``: 0, `{"History":"all"}`: 1} {
		f := nodetest.Start(t, mainJob(config))
		send(t, f, `{}`)
		f.Settle()
		equal(t, "exchanges with "+config, len(f.Exchanges(store.Query{})), want)
	}
}

func TestStatusLineCountsWhatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := nodetest.Start(t, mainJob(``))
		line := func() string {
			status, _ := f.Runtime.Flows.Status(t.Context(), f.ID)
			return status.Nodes["retry"].Message
		}
		f.Fail("send", down)
		for range 12 {
			send(t, f, `{}`)
		}
		time.Sleep(time.Second)
		equal(t, "during the outage", line(), "Retry queue - 12")
		f.Fail("send", nil)
		f.Settle()
		equal(t, "after it", line(), "Retry queue - Empty")
	})
}

func TestShortDeltaIsAWarning(t *testing.T) {
	_, problems := nodetest.New(t).Runtime.Catalogue.Read("f.json", []byte(mainJob(`{"DeltaMilliseconds":100}`)))
	if len(problems) != 1 || !problems[0].Warning || !strings.Contains(problems[0].Message, "500") {
		t.Errorf("got %v, want one warning that names 500", problems)
	}
}
