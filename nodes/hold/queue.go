// Package hold has the node types in which records wait.
package hold

import (
	"strconv"

	"pinflow/engine"
	"pinflow/engine/expression"
	"pinflow/engine/record"
	"pinflow/flows"
)

// MaxQueued is how often one record, with its parents, may enter a Queue. It ends a cycle that never would.
const MaxQueued = 1000

// Room is the config that every holder has.
type Room struct {
	MaxSize int64 `default:"10000000" min:"1" advanced:"true" help:"How many records may wait. While it is full, HTTP callers get 503 and other sources wait."`
}

// Capacity is the config of a holder with several workers.
type Capacity struct {
	Workers int `default:"16" min:"1" max:"1024" help:"How many waiting records are worked on at the same time."`
	Room
}

type queueConfig struct {
	RatePerSecond float64               `default:"0" min:"0" help:"At most this many records leave in a second. 0 is no limit."`
	OrderKey      expression.Expression `example:"payload.customerId" help:"Records with the same key go one at a time, in the order in which they came. Other keys go on."`
	Capacity
}

// Queue is the node type queue.
func Queue() *engine.NodeType {
	return engine.Define(flows.NodeType{
		Name: "queue", Title: "Queue", Group: "Reliability", Icon: "layers",
		Summary: "Keeps records on disk and passes them on in the order in which they came.",
		Help: "Put a Queue behind a source to accept records at once and work on them afterwards. " +
			"A record is on disk before its sender is answered, so it survives a crash or a restart.\n\n" +
			"Errors never travel back through a Queue. A record that fails behind it, with no Retry to take the error, becomes a dead letter.\n\n" +
			"To keep one customer's records in order, set `OrderKey`. A record then waits until the one before it with that key has succeeded or given up, " +
			"also while that one waits in a Retry or Policy. Records with an empty key have no order.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, OwnHop: true, Help: "Each record, when its turn comes."}},
		Traits:  flows.Traits{Holder: true, Queues: true},
	}, func(cfg queueConfig, setup *engine.Setup) (engine.Node, error) {
		return &queue{
			out:      setup.Output(engine.OutputPin),
			holding:  engine.Holding{Workers: cfg.Workers, RatePerSecond: cfg.RatePerSecond, MaxSize: cfg.MaxSize, Parks: !cfg.OrderKey.IsZero()},
			orderKey: cfg.OrderKey, state: setup.State,
		}, nil
	})
}

type queue struct {
	out      *engine.Output
	holding  engine.Holding
	orderKey expression.Expression
	state    *engine.NodeState
}

func (q *queue) Holding() engine.Holding { return q.holding }

func countQueued(r *record.Record) error {
	if r.Trace.Queued++; r.Trace.Queued > MaxQueued {
		return record.Unrecoverable("the record has entered a Queue %d times; a cycle in the flow seems not to end", MaxQueued)
	}
	return nil
}

// keyOf goes by a value's text, so that 7 and "7" are one key. It is zero for an empty or missing value.
func keyOf(key expression.Expression, scope *expression.Scope) (record.ID, error) {
	text, err := key.EvalText(scope)
	if text == "" || err != nil {
		return record.ID{}, err
	}
	return record.IDOf([]byte(text)), nil
}

// Handle ends the order that the record has from a Queue before.
func (q *queue) Handle(h *engine.Hop, r record.Record) error {
	if r.Trace.Order = (record.Order{}); !q.orderKey.IsZero() {
		key, err := keyOf(q.orderKey, h.Scope(r))
		if err != nil {
			return err
		}
		if !key.IsZero() {
			r.Trace.Order = record.Order{Queue: uint64(q.state.Key), Key: key}
		}
	}
	return enqueue(h, q.out, &engine.Entry{Record: r})
}

func enqueue(h *engine.Hop, out *engine.Output, e *engine.Entry) error {
	if err := countQueued(&e.Record); err != nil {
		return err
	}
	e.Record.Error = engine.Shorten(e.Record.Error)
	h.Hold(out, *e)
	h.Count(out, engine.Counts{Entered: 1})
	return nil
}

func (q *queue) Resume(h *engine.Hop, e *engine.Entry) { finish(h, h.Run(q.out, e.Record), 1) }

// finish counts the entries that a branch was run for. A failure makes a dead letter.
func finish(h *engine.Hop, branch engine.Branch, entries int64) {
	if branch.Error == nil {
		h.Count(branch.Output, engine.Counts{Succeeded: entries})
		return
	}
	h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
	h.Count(branch.Output, engine.Counts{Failed: 1, GaveUp: entries})
}

func (q *queue) Status(counts engine.Counts) string { return level("Queue", counts) }

func level(name string, counts engine.Counts) string {
	if counts.Waiting == 0 {
		return name + " - Empty"
	}
	return name + " - " + strconv.FormatInt(counts.Waiting, 10)
}
