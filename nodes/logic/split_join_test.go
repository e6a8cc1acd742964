package logic_test

import (
	"fmt"
	"math/rand/v2"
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
)

func listOf(count int) string {
	return "[" + strings.TrimSuffix(strings.Repeat("0,", count), ",") + "]"
}

func atOnce(id string, width int) string {
	return fmt.Sprintf(`%s split {"Concurrency":%d}`, id, width)
}

func wantMeta(t *testing.T, f *nodetest.Flow, sink string, want ...string) {
	t.Helper()
	var got []string
	for _, r := range f.Got(sink) {
		got = append(got, string(r.Meta))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s got %q, want %q", sink, got, want)
	}
}

func TestDoneGetsTheParentWithAResultForEachChild(t *testing.T) {
	for _, width := range []int{1, 3} {
		f := start(t, "in>s s>keep keep>first keep>second s.Done>out", atOnce("s", width),
			`keep filter {"When":"payload != 2"}`, "first return", `second return {"Value":"late"}`)
		send(t, f, `[1.10, 2, "a", 9007199254740993]`, `[]`)
		wantPayloads(t, f, "out", `[1.10, 2, "a", 9007199254740993]`, `[]`)
		wantMeta(t, f, "out", `{"results":[1.10,null,"a",9007199254740993]}`, `{"results":[]}`)
	}
}

func TestAResultGoesToTheNearestSplit(t *testing.T) {
	for _, width := range []int{1, 3} {
		f := start(t, "in>a a>b b>double b.Done>sum a.Done>out", atOnce("a", width), atOnce("b", width),
			`double return {"Value":"{{ payload * 2 }}"}`, `sum return {"Value":"{{ sum(meta.results) }}"}`)
		send(t, f, `[[1,2],[],[3]]`)
		wantMeta(t, f, "out", `{"results":[6,0,6]}`)
	}
}

func TestAResultIsRolledBackWithItsBranch(t *testing.T) {
	f := start(t, "in>s s>r r>back r>t s.Done>out", "s split", `r retry {"MaxRetries":0}`, "back return", `t throw {"Message":"no"}`)
	send(t, f, `[1]`)
	wantMeta(t, f, "out", `{"results":[null]}`)
}

func TestChildrenThatRunAtOnceLeaveWhatTheyWouldInTurn(t *testing.T) {
	outcome := func(t *testing.T, seed uint64, width int) (story []string) {
		synctest.Test(t, func(t *testing.T) {
			f := start(t, "in>s s>out out>q q>other out>back s.Done>q", atOnce("s", width), `q queue {"Workers":1}`, "back return")
			var mu sync.Mutex
			var running, most int
			random := rand.New(rand.NewPCG(seed, 0))
			keys := map[string]record.ID{}
			f.Script("out", func(h *engine.Hop, r record.Record) error {
				mu.Lock()
				running++
				most, keys[string(r.Payload)] = max(most, running), h.Delivery()
				pause := time.Duration(1+random.IntN(100)) * time.Millisecond
				mu.Unlock()
				time.Sleep(pause)
				mu.Lock()
				defer mu.Unlock()
				if running--; r.Payload[0] == '"' {
					return record.Failed(record.TypeFlow, "item %s", r.Payload)
				}
				return nil
			})
			for _, list := range []string{`[0,1,2,3,4,5,6,7,8,9,10,11]`, `[20,"a",21,"b","c",22]`} {
				_, err := f.CallRecord("in", record.Record{ID: record.ID{1}, Payload: []byte(list), JSON: true})
				story = append(story, fmt.Sprint(err))
			}
			f.Settle()
			for _, r := range f.Got("other") {
				story = append(story, fmt.Sprintf("%s %s %s", r.ID, r.Payload, r.Meta))
			}
			if story = append(story, fmt.Sprint(keys, f.Counts("q"), f.Counts("out"))); most != width {
				t.Errorf("%d ran at once, want %d", most, width)
			}
		})
		return story
	}
	want := outcome(t, 0, 1)
	if len(want) != 16 || want[1] != `FlowException: item "a"` {
		t.Fatalf("in turn: %q", want)
	}
	for seed := range uint64(8) {
		if got := outcome(t, seed, 2+int(seed)); !slices.Equal(got, want) {
			t.Errorf("seed %d: got %q, want %q", seed, got, want)
		}
	}
}

func TestChildrenThatRunAtOnceShareTheHopsLimit(t *testing.T) {
	big := fmt.Sprintf(`big set {"Payload":"{{ repeat('x', %d) }}"}`, 1<<19)
	for _, wires := range []string{"in>s s>out out>big big>q s.Done>other", "in>s s>out out>big big>back s.Done>other"} {
		f := start(t, wires, atOnce("s", 4), big, "q queue", "back return")
		wantFailure(t, f, listOf(1000), "64 MiB")
		if ran := len(f.Got("out")); ran > 140 || f.Counts("q").Entered > 0 || len(f.Got("other")) > 0 {
			t.Errorf("%d children ran, and the queue has %+v", ran, f.Counts("q"))
		}
	}
}

func TestNestedSplitsShareOneBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "in>a a>b b>out", atOnce("a", 64), atOnce("b", 64))
		release := make(chan struct{})
		f.Fail("out", func(record.Record) error { <-release; return nil })
		go func() {
			synctest.Wait()
			if got := len(f.Got("out")); got != engine.MaxAtOnce {
				t.Errorf("%d run at once", got)
			}
			close(release)
		}()
		send(t, f, strings.ReplaceAll(listOf(64), "0", listOf(32)))
	})
}

func TestAStopInterruptsChildrenThatRunAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, "in>q q>s s>out out>back s.Done>other", "q queue", atOnce("s", 2), "back return")
		f.Script("out", func(h *engine.Hop, _ record.Record) error {
			<-h.Context().Done()
			return h.Context().Err()
		})
		send(t, f, `[1,2,3]`)
		synctest.Wait()
		f.Close()
		f.Fail("out", nil)
		f.Open()
		f.Settle()
		wantMeta(t, f, "other", `{"results":[1,2,3]}`)
		if calls, dead := len(f.Got("out")), f.DeadLetters(); calls != 2+3 || len(dead) > 0 {
			t.Errorf("got %d calls and the dead letters %+v", calls, dead)
		}
	})
}

func TestDoneReadsWhatChildrenAtOncePutIntoTheState(t *testing.T) {
	f := nodetest.Start(t, flow("in>a a>b b>add a.Done>read read>out", "in source", "out sink", atOnce("a", 3), atOnce("b", 3),
		`add set-state {"Values":{"sum":"{{ (state.sum ?? 0) + payload }}"}}`, `read set {"Payload":"{{ state.sum }}"}`),
		logic.Split(), logic.Set(), logic.SetState())
	send(t, f, `[[1,2,3,4],[5],[6,7],[8,9,10]]`, `[[100],[200]]`)
	wantPayloads(t, f, "out", "55", "355")
}
