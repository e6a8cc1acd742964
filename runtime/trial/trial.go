// Package trial owns dry runs: a sample, or a test's records, go through a flow on the real engine,
// with mocks for all that lies outside and in simulated time. Nothing is stored or counted.
package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/jsonedit"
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

type bounds struct {
	steps, shownBytes, textBytes int
	time                         time.Duration
}

var (
	sampleBounds = bounds{MaxSteps, maxShownBytes, maxTextBytes, MaxTime}
	// A test's steps are compared, so nothing of them may be cut.
	testBounds = bounds{100_000, 2 * maxPassedBytes, math.MaxInt, time.Minute}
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
	// Test takes the place of the sample and its mocks. Its records name pins that the flow has.
	Test *flows.Test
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
	// test is Test, or the sample as one.
	test    *flows.Test
	scripts map[string]*script
	asked   map[string]bool
	// freeAt is when each node with a rate has its next turn.
	freeAt map[string]time.Duration
	runs   []openRun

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

// Run makes a trial. Its error is a flows.Problems that says why it could not start.
func Run(ctx context.Context, catalogue *engine.Catalogue, trial Trial) (Result, error) {
	limits := sampleBounds
	if trial.Test != nil {
		limits = testBounds
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.time, fmt.Errorf("it ran for more than %s", limits.time))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	r := &run{Trial: trial, report: report{ctx: ctx, stop: stop, limits: limits}, cells: engine.Cells{Load: trial.storedCell}}
	r.survey(catalogue.Types())
	if r.test = trial.Test; r.test == nil {
		if problems := r.check(); problems != nil {
			return Result{}, problems
		}
		r.test = r.sampleAsTest()
	}
	r.scripts, r.asked, r.freeAt = map[string]*script{}, map[string]bool{}, map[string]time.Duration{}
	for _, given := range r.test.Mocks {
		r.scripts[given.Node] = &script{answers: given.Answers}
	}
	var err error
	r.graph, err = catalogue.Wrapped(r.build, r.ownTypes()...).Compile(r.probed(), engine.Environment{
		Scopes:   expression.NewPool(withoutSecrets{trial.Values}).WithState(r.loadState).WithClock(r.clock),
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

	r.planSources()
	r.work()
	result := Result{Steps: append([]Step{}, r.steps...), Asked: r.asked}
	result.State, _ = r.loadState()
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

func (r *run) sampleAsTest() *flows.Test {
	to := Entrance(r.Node, r.types[r.Node].Traits)
	test := &flows.Test{Start: time.Now().Round(0), Send: []flows.TestRecord{{To: to, Payload: r.Payload, Meta: r.Meta}}}
	for node, answers := range r.Mocks {
		script := flows.Script{Node: node}
		for _, answer := range answers {
			script.Answers = append(script.Answers, flows.Answer{Status: answer.Status, Body: answer.Body, Error: answer.Failure})
		}
		test.Mocks = append(test.Mocks, script)
	}
	return test
}

// Entrance is the pin at which a record that is sent to a node starts: it leaves a source, and enters any other node.
func Entrance(node string, traits flows.Traits) flows.PinRef {
	if traits.Source {
		return flows.PinRef{Node: node, Pin: engine.OutputPin}
	}
	return flows.PinRef{Node: node, Pin: engine.InputPin}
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
			node, _, _ := strings.Cut(strings.TrimPrefix(attempt.Node, startID), ".")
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

// withoutSecrets reads every secret as a mask, so that no step can show one.
type withoutSecrets struct{ expression.Values }

func (withoutSecrets) Secret(string) (string, bool) { return "***", true }
