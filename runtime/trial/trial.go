// Package trial owns dry runs: one sample goes through a flow on the real engine,
// with mocks for all that lies outside and with no waiting. Nothing is stored or counted.
package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

// The limits of a trial. One that passes a limit stops, and reports what it saw until then.
const (
	MaxSteps = 1000
	MaxTime  = 5 * time.Second
	// MaxSampleBytes holds for a sample's payload and meta together.
	MaxSampleBytes = 1 << 20
	// maxPassedBytes bounds the records that cross pins, and so what waits in memory.
	maxPassedBytes = 128 << 20
	maxShownBytes  = 8 << 20
	// maxTextBytes is how much a step shows of a payload or meta.
	maxTextBytes = 64 << 10
)

// Trial is one sample and the flow that it goes through.
type Trial struct {
	Flow *flows.Flow
	// Problems are what reading the flow found. A node with an error fails once a record reaches it.
	Problems flows.Problems
	// Node is where the sample starts: it leaves a source, and enters any other node.
	Node string
	// Payload is JSON or text, and Meta empty or a JSON object.
	Payload, Meta []byte
	// Mocks has the answers of each mocked node, one for each call. The last one repeats.
	Mocks map[string][]engine.MockAnswer
	// Values gives globals and partners. It is never asked for a secret.
	Values expression.Values
	// State is what the flow has kept so far, or nil. The trial changes a copy.
	State []byte
	// Services are those that nodes only read. Budgets and the like start empty.
	Services []any
	Limits   engine.Limits
}

// run is the state of one trial. All of it happens on one goroutine.
type run struct {
	Trial
	report
	types  map[string]*flows.NodeType
	broken map[string]string
	probes map[string]probe
	graph  *engine.Graph
	cells  engine.Cells
	// held is in the order in which the entries will run.
	held    []heldEntry
	parked  []engine.Entry
	running engine.Entry
	// numbered is the last number that was given to a node or an entry.
	numbered uint64
}

type heldEntry struct {
	engine.Entry
	due time.Duration
}

// Run makes a trial. Its error is a flows.Problems that says why it could not start.
func Run(ctx context.Context, catalogue *engine.Catalogue, trial Trial) (Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, MaxTime, fmt.Errorf("it ran for more than %s", MaxTime))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	r := &run{Trial: trial, report: report{ctx: ctx, stop: stop}, cells: engine.Cells{Load: trial.storedCell}}
	r.survey(catalogue.Types())
	if problems := r.check(); problems != nil {
		return Result{}, problems
	}
	var err error
	r.graph, err = catalogue.Wrapped(r.build, r.ownTypes()...).Compile(r.probed(), engine.Environment{
		Scopes:   expression.NewPool(withoutSecrets{trial.Values}).WithState(r.loadState),
		Services: append([]any{r}, trial.Services...), Limits: trial.Limits,
		Log: zerolog.New(logSteps{&r.report}), OneAtATime: true,
		Attach: func(flows.Node) (*engine.NodeState, engine.Inlet) {
			r.numbered++
			return &engine.NodeState{Key: engine.NodeKey(r.numbered)}, nil
		},
	})
	if err != nil {
		return Result{}, err
	}
	defer r.graph.Close()

	r.start()
	for ctx.Err() == nil && r.next() {
		h := r.graph.Begin(ctx)
		h.RunEntry(r.graph.Node(r.running.Node).(engine.Holder), new(r.running))
		r.finish(h)
	}
	result := Result{Steps: append([]Step{}, r.steps...)}
	if cause := context.Cause(ctx); cause != nil {
		result.Stopped = cause.Error()
	}
	return result, nil
}

func (t Trial) storedCell(cell engine.Cell) []byte {
	if cell == engine.StateCell(t.Flow.ID) {
		return t.State
	}
	return nil
}

func (r *run) loadState() ([]byte, error) {
	return *engine.Read[json.RawMessage](&r.cells, engine.StateCell(r.Flow.ID)), nil
}

func (r *run) check() (problems flows.Problems) {
	if _, known := r.types[r.Node]; !known {
		problems = append(problems, flows.Problem{Field: "node", Message: fmt.Sprintf("the flow has no node %.80q to start at", r.Node)})
	}
	if len(r.Payload)+len(r.Meta) > MaxSampleBytes {
		return append(problems, flows.Problem{Field: "payload", Message: fmt.Sprintf("a sample may have at most %d MiB", MaxSampleBytes>>20)})
	}
	if r.Meta = jsonedit.Trim(r.Meta); len(r.Meta) == 0 {
		r.Meta = nil
	} else if !jsonedit.Valid(r.Meta) {
		problems = append(problems, flows.Problem{Field: "meta", Message: "is not valid JSON: " + jsonedit.Explain(r.Meta).Error()})
	} else if r.Meta[0] != '{' {
		problems = append(problems, flows.Problem{Field: "meta", Message: "must be a JSON object"})
	}
	return problems
}

// start runs the sample's first hop.
func (r *run) start() {
	traits, from := r.types[r.Node].Traits, startID
	if traits.Source {
		from = r.Node
	}
	sample := withPayload(record.Record{ID: record.NewID(time.Now())}, r.Payload)
	if button, ok := r.graph.Node(r.Node).(engine.Injector); ok && len(r.Payload) == 0 {
		var err error
		if sample, err = button.Injection(nil); err != nil {
			r.add(Step{Kind: Failed, Node: r.Node, Error: shown(record.AsError(err))}, nil)
			return
		}
	}
	sample.Meta = r.Meta
	h := r.graph.Begin(r.ctx)
	branch := h.RunSource(r.graph.Output(from), sample)
	if branch.Error != nil && !traits.Answers {
		h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
	}
	reply := r.finish(h)
	switch {
	case !traits.Answers:
	case branch.Error != nil:
		r.add(Step{Kind: Refused, Node: r.Node, Error: shown(branch.Error)}, &sample)
	case reply != nil:
		r.add(Step{Kind: Replied, Node: r.Node, Status: reply.Status, Text: headerLines(reply)}, &record.Record{ID: sample.ID, Payload: reply.Body})
	default:
		r.add(Step{Kind: Accepted, Node: r.Node}, nil)
	}
}

// finish ends a hop, and does in memory what a commit would do.
func (r *run) finish(h *engine.Hop) *engine.Reply {
	result, _ := h.End(nil)
	if r.running = (engine.Entry{}); result.Unit != nil {
		for _, e := range result.Unit.Taken {
			r.remove(e)
		}
		r.cells.Resolve(result.Unit)
		for part := range result.Unit.Parts {
			r.apply(part)
		}
	}
	return result.Reply
}

func (r *run) apply(unit *engine.Unit) {
	for _, attempt := range unit.Attempts {
		if attempt.Fate == engine.Dead {
			node := attempt.Node
			if node == startID {
				node = r.Node
			}
			r.add(Step{Kind: DeadLetter, Node: node, Text: attempt.Reason, Error: shown(attempt.Error)}, &attempt.Record)
		}
	}
	for _, verdict := range unit.Verdicts {
		if dead := verdict.Dead; dead != nil {
			r.add(Step{Kind: DeadLetter, Node: dead.Node, Text: verdict.Reason, Error: shown(cmp.Or(verdict.PinError, dead.Error))}, &dead.Record)
		}
	}
	for _, e := range unit.Entries {
		r.hold(e)
	}
	for _, action := range unit.Actions {
		r.act(action)
	}
}

func (r *run) hold(e engine.Entry) {
	if !e.Inner && !r.graph.Output(e.Node).Wired() {
		r.add(Step{Kind: Stays, Node: e.Node}, &e.Record)
		return
	}
	if e.Seq == 0 {
		r.numbered++
		e.Seq = r.numbered
	}
	if e.IsParked() {
		r.parked = append(r.parked, e)
		return
	}
	var wait time.Duration
	if !e.Due.IsZero() {
		// Rounding hides the time that the hop itself took.
		wait = max(time.Until(e.Due), 0).Round(100 * time.Millisecond)
		r.add(Step{Kind: Waits, Node: e.Node, WaitMilliseconds: wait.Milliseconds()}, &e.Record)
	}
	due := r.now + wait
	if due < r.now {
		r.stop(errors.New("its waits add up to centuries"))
	}
	after, _ := slices.BinarySearchFunc(r.held, due+1, func(held heldEntry, due time.Duration) int { return cmp.Compare(held.due, due) })
	r.held = slices.Insert(r.held, after, heldEntry{e, due})
}

func withPayload(r record.Record, payload []byte) record.Record {
	r.Payload, r.JSON, r.ContentType = payload, jsonedit.Valid(payload), "text/plain; charset=utf-8"
	if r.JSON {
		r.ContentType = record.JSONType
	}
	return r
}

func headerLines(reply *engine.Reply) (lines string) {
	for _, header := range reply.Headers {
		lines += header.Name + ": " + header.Value + "\n"
	}
	return lines
}

// withoutSecrets reads every secret as a mask, so that no step can show one.
type withoutSecrets struct{ expression.Values }

func (withoutSecrets) Secret(string) (string, bool) { return "***", true }
