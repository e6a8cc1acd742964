// Package hold has the node types in which records wait.
package hold

import (
	"strconv"

	"pinflow/engine"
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
	RatePerSecond float64 `default:"0" min:"0" help:"At most this many records leave in a second. 0 is no limit."`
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
			"Set `Workers` to 1 if records must also finish in order.",
		Outputs: []flows.Pin{{Name: engine.OutputPin, OwnHop: true, Help: "Each record, when its turn comes."}},
		Traits:  flows.Traits{Holder: true, Queues: true},
	}, func(cfg queueConfig, setup *engine.Setup) (engine.Node, error) {
		return &queue{
			out:     setup.Output(engine.OutputPin),
			holding: engine.Holding{Workers: cfg.Workers, RatePerSecond: cfg.RatePerSecond, MaxSize: cfg.MaxSize},
		}, nil
	})
}

type queue struct {
	out     *engine.Output
	holding engine.Holding
}

func (q *queue) Holding() engine.Holding { return q.holding }

func countQueued(r *record.Record) error {
	if r.Trace.Queued++; r.Trace.Queued > MaxQueued {
		return record.Unrecoverable("the record has entered a Queue %d times; a cycle in the flow seems not to end", MaxQueued)
	}
	return nil
}

func (q *queue) Handle(h *engine.Hop, r record.Record) error {
	if err := countQueued(&r); err != nil {
		return err
	}
	r.Error = engine.Shorten(r.Error)
	h.Hold(q.out, engine.Entry{Record: r})
	h.Count(q.out, engine.Counts{Entered: 1})
	return nil
}

func (q *queue) Resume(h *engine.Hop, e *engine.Entry) {
	branch := h.Run(q.out, e.Record)
	if branch.Error == nil {
		h.Count(q.out, engine.Counts{Succeeded: 1})
		return
	}
	h.RecordOnce(branch, engine.Dead, engine.NobodyTookIt)
	h.Count(q.out, engine.Counts{Failed: 1, GaveUp: 1})
}

func (q *queue) Status(counts engine.Counts) string { return level("Queue", counts) }

func level(name string, counts engine.Counts) string {
	if counts.Waiting == 0 {
		return name + " - Empty"
	}
	return name + " - " + strconv.FormatInt(counts.Waiting, 10)
}
