package hold

import (
	"cmp"
	"math"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/flows"
)

type onDeadLetterConfig struct {
	Workers int `default:"16" min:"1" max:"1024" advanced:"true" help:"How many dead letters are worked on at the same time."`
}

// OnDeadLetter is the node type on-dead-letter.
func OnDeadLetter() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "on-dead-letter", Title: "On dead letter", Group: "Sources", Icon: "inbox",
		Summary: "Starts once for each record of this flow that finally fails.",
		Help: "Use it to handle all of a flow's failures in one place: write them to a table, or tell someone. " +
			"It also hears of rows that could not be read, and of retries that a budget refused.\n\n" +
			"`payload` is the dead letter's record, `error` says what went wrong, and `meta.deadLetter` has its `id`, `node` and `attempts`. " +
			"The dead letter stays, and can still be retried.\n\n" +
			"Each call is on disk with its dead letter, so a crash loses none. A failure behind this node becomes a dead letter too, but starts no call.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, Failure: true, OwnHop: true, Help: "The record of each new dead letter, with its error."}},
		Traits:  flows.Traits{Source: true, Holder: true, HearsDeadLetters: true},
	}, func(cfg onDeadLetterConfig, setup *engine.Setup) (engine.Node, error) {
		return &onDeadLetter{
			id: setup.Node, workers: cfg.Workers, out: setup.Output(engine.OutputPin), state: setup.State, unheard: setup.DeadLetterBranches(),
		}, nil
	})
}

// onDeadLetter holds a call for each dead letter, which it adds to the commit that makes that one.
type onDeadLetter struct {
	id      string
	workers int
	out     *engine.Output
	state   *engine.NodeState
	// unheard are the nodes whose records start no call. Without them, a failing branch would call itself for ever.
	unheard []string
}

// Holding sets no size: a dead letter cannot be refused, and so its call cannot.
func (o *onDeadLetter) Holding() engine.Holding {
	return engine.Holding{Workers: o.workers, MaxSize: math.MaxInt64}
}

// Handle is never called, as the node has no input.
func (o *onDeadLetter) Handle(*engine.Hop, record.Record) error { return nil }

// Observe stages the calls after the unit's other conditions, since one of those may give up on a record.
func (o *onDeadLetter) Observe(unit *engine.Unit, _ []engine.Attempt) {
	switch {
	case o.state.Key == 0 || !unit.MayKill(): // without a key it is part only of an old revision, which runs a manual retry
	case len(unit.Conditions) == 0:
		o.stageCalls(unit, unit)
	default:
		unit.Conditions = append(unit.Conditions, func(_ *engine.Cells, then *engine.Unit) { o.stageCalls(unit, then) })
	}
}

func (o *onDeadLetter) stageCalls(of, into *engine.Unit) {
	for dead := range of.DeadLetters() {
		if slices.Contains(o.unheard, dead.Source) {
			continue
		}
		into.Entries = append(into.Entries, engine.Entry{
			Holder: o.state.Key, Node: o.id, Since: time.Now(), Delivery: dead.ID.Derive(uint64(o.state.Key)), Record: o.recordOf(dead),
		})
		into.Counts = append(into.Counts, engine.Count{Node: o.state.Key, Counts: engine.Counts{Entered: 1}})
	}
}

// recordOf keeps the record in its run, so that the run ends only after the call.
func (o *onDeadLetter) recordOf(dead *engine.Attempt) record.Record {
	r := dead.Record
	r.Trace.Source, r.Trace.Order = o.id, record.Order{}
	r.Error = new(*dead.Error)
	r.Error.Reason = cmp.Or(dead.Reason, r.Error.Reason)
	about := encode(struct {
		ID       record.ID `json:"id"`
		Node     string    `json:"node"`
		Attempts int       `json:"attempts"`
	}{dead.ID, dead.Node, dead.Number})
	r.Meta, _ = jsonedit.Set(r.Meta, jsonedit.Path{jsonedit.Key("deadLetter")}, about) // any object takes a key
	return r
}

func (o *onDeadLetter) Resume(h *engine.Hop, e *engine.Entry) {
	branch := engine.Branch{Output: o.out, Record: e.Record, Started: time.Now(), Error: e.Record.Error}
	point := h.Savepoint()
	err := o.out.SendFailure(h, &engine.Failure{Branch: branch, Dead: true})
	if branch.Error = nil; err != nil {
		h.Rollback(point)
		branch.Error = record.AsError(err)
	}
	finish(h, branch, 1)
}

func (o *onDeadLetter) Status(counts engine.Counts) string { return level("Calls", counts) }
