package schedule_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/nodes/files"
	"pinflow/nodes/logic"
	"pinflow/nodes/nodetest"
	"pinflow/runtime/schedule"
	"pinflow/runtime/store"
)

const hourly = `when:schedule{"EverySeconds":3600} `

// rig is a flow whose schedule is called "when". Its clock starts at midnight.
type rig struct {
	*nodetest.Flow
	t   *testing.T
	dir string

	mu sync.Mutex
	// offered is how many rows the node type "rows" has, and trouble how it fails after them.
	offered int
	trouble error
}

func scenario(t *testing.T, nodes, wires string, play func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, dir: t.TempDir()}
		out := files.Out(files.NewFolder(files.Options{Dir: r.dir}))
		r.Flow = nodetest.Start(t, nodetest.Doc(nodes, wires), logic.Schedule(), logic.Split(), out, r.receiver())
		r.pass(time.Second)
		play(r)
	})
}

// receiver feeds the rows {"n": 1} and so on, and remembers each.
func (r *rig) receiver() *engine.NodeType {
	about := flows.NodeType{Name: "rows", Inputs: []flows.Pin{{Name: "Input"}}, Outputs: []flows.Pin{{Name: engine.OutputPin}}, Traits: flows.Traits{Source: true}}
	return engine.Define(about, func(_ struct{}, setup *engine.Setup) (engine.Node, error) {
		out := setup.Output(engine.OutputPin)
		return engine.HandlerFunc(func(h *engine.Hop, trigger record.Record) error {
			r.mu.Lock()
			offered, trouble := r.offered, r.trouble
			r.mu.Unlock()
			h.Found(out, trigger.Trace.Run, engine.Found{})
			place, err := setup.Inlet.Recall("place")
			done, _ := strconv.Atoi(string(place))
			for n := done + 1; n <= offered && err == nil; n++ {
				payload := fmt.Appendf(nil, `{"n":%d}`, n)
				if err = setup.Inlet.Feed(h.Context(), record.Record{ID: record.IDOf(payload), Payload: payload, JSON: true, Trace: record.Trace{Run: trigger.Trace.Run}}); err == nil {
					h.Found(out, trigger.Trace.Run, engine.Found{Records: 1})
					err = setup.Inlet.Remember("place", []byte(strconv.Itoa(n)))
				}
			}
			if err != nil {
				return err
			}
			return trouble
		}), nil
	})
}

func (r *rig) offer(rows int, trouble error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offered, r.trouble = r.offered+rows, trouble
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// slow has the sink "out" take its time over each record, unless it is interrupted.
func (r *rig) slow(takes time.Duration) {
	r.Script("out", func(h *engine.Hop, _ record.Record) error {
		select {
		case <-time.After(takes):
			return nil
		case <-h.Context().Done():
			return h.Context().Err()
		}
	})
}

// refuse has a sink fail the rows with these numbers.
func (r *rig) refuse(sink string, rows ...int) {
	r.Fail(sink, func(got record.Record) error {
		var row struct{ N int }
		if _ = json.Unmarshal(got.Payload, &row); slices.Contains(rows, row.N) {
			return record.Failed("Refused", "row %d", row.N)
		}
		return nil
	})
}

func (r *rig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(what string, got, want any) {
	if r.t.Helper(); fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) runNow() (follows bool) {
	r.t.Helper()
	_, follows, err := r.Runtime.RunSchedule(r.t.Context(), r.ID, "when")
	r.must(err)
	r.pass(time.Second)
	return follows
}

func (r *rig) overview() schedule.Overview {
	r.t.Helper()
	all, err := r.Runtime.ScheduleOverviews(r.t.Context(), "")
	r.must(err)
	return all[0]
}

// attempts gives them oldest first.
func (r *rig) attempts() []schedule.RunAttempt {
	r.t.Helper()
	runner, err := r.Runtime.Schedule(r.ID, "when")
	r.must(err)
	page, err := runner.Attempts(r.t.Context(), store.Paging{})
	r.must(err)
	slices.Reverse(page.Items)
	return page.Items
}

// history gives each attempt's result with its records, or its missed times.
func (r *rig) history() string {
	r.t.Helper()
	var words []string
	for _, a := range r.attempts() {
		words = append(words, fmt.Sprintf("%s:%d", a.Result, a.Records+a.Missed))
	}
	return strings.Join(words, " ")
}

// summaries gives what the sink "done" got, as succeeded+gaveUp=records and the error.
func (r *rig) summaries() (all []string) {
	r.t.Helper()
	for _, got := range r.Got("done") {
		var s struct {
			Records, Succeeded, GaveUp int
			Error                      string
		}
		r.must(json.Unmarshal(got.Payload, &s))
		all = append(all, strings.TrimSpace(fmt.Sprintf("%d+%d=%d %s", s.Succeeded, s.GaveUp, s.Records, s.Error)))
	}
	return all
}

// leftOver counts the documents that only open runs need.
func (r *rig) leftOver() (total int64) {
	for _, kind := range []store.Kind{engine.TallyKind, engine.LossKind, "open-run"} {
		page, err := r.Runtime.Store.Documents(r.t.Context(), kind, "", store.Paging{})
		r.must(err)
		total += page.Total
	}
	return total
}
