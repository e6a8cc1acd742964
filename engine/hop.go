package engine

import (
	"context"
	"slices"
	"time"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

// What one hop may stage.
const (
	MaxWrites      = 100_000
	MaxStagedBytes = 64 << 20
)

// Hop is one record's way from a source or holder to where it comes to rest.
// It belongs to one goroutine.
type Hop struct {
	ctx   context.Context
	graph *Graph
	scope *expression.Scope
	unit  *Unit
	reply *Reply

	delivery record.ID
	// origin is the branch that a record's dead letter runs again when nothing failed.
	origin Branch
	// caught is set behind a failure pin.
	caught      *Failure
	repeat      bool
	interrupted bool
	// results are gathered only for observers.
	results []Attempt
	// finders have reported what they found.
	finders []*NodeState
	// returned is the result of the child that is running.
	returned []byte
	// siblings is how many forked hops of the same record may run beside each other, or zero in one that is no fork.
	siblings int
	// stateChanges are a fork's, for its parent to follow.
	stateChanges []StateChange

	// manual is the pin whose branch is retried by hand. If the record reaches a Dead letter
	// node again, sentBack is that retry's failure.
	manual   *Output
	sentBack *record.Error
}

// Begin starts a hop. Ending ctx interrupts it.
func (g *Graph) Begin(ctx context.Context) *Hop {
	h, _ := g.hops.Get().(*Hop)
	if h == nil {
		h = &Hop{graph: g}
	}
	if h.unit == nil {
		h.unit = &Unit{Flow: g.Flow, Revision: g.Revision}
	}
	h.ctx, h.scope = ctx, g.scopes.Get()
	return h
}

// Result is what a hop leaves behind.
type Result struct {
	// Unit is nil if the hop staged nothing for the store.
	Unit  *Unit
	Reply *Reply
	// Interrupted says that a stop or deploy cut the hop short: nothing is to be committed, and no attempt is spent.
	Interrupted bool
}

// End finishes the hop, which may not be used again, and adds the files that it wrote to those given.
func (h *Hop) End(files []Syncer) (Result, []Syncer) {
	if len(h.unit.Actions) > 0 {
		h.unit.spareLaterEntries()
	}
	if h.graph.observers != nil && !h.interrupted {
		h.tellObservers()
	}
	h.StageFindings()
	result := Result{Reply: h.reply, Interrupted: h.interrupted}
	spare := h.unit
	for _, file := range spare.Files {
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	spare.Files = spare.Files[:0]
	if spare.Stores() {
		result.Unit, spare = spare, nil
	}
	h.release(spare)
	return result, files
}

// release keeps the hop for another use, with a unit that is empty or nil.
func (h *Hop) release(spare *Unit) {
	h.scope.Release()
	*h = Hop{graph: h.graph, unit: spare}
	h.graph.hops.Put(h)
}

// RunSource sends a source's record to its Output. After a failure, what the branch staged is rolled back.
func (h *Hop) RunSource(out *Output, r record.Record) Branch {
	out.node.state.Entered.Add(1)
	branch := h.RunUncounted(out, r)
	h.count(out.node.state, branch.Error)
	return branch
}

// RunUncounted is RunSource for a record that the source's counters leave out, such as a summary.
func (h *Hop) RunUncounted(out *Output, r record.Record) Branch {
	r.Trace.Source, r.Trace.Correlation = out.node.id, r.ID
	h.delivery = r.ID
	return h.Run(out, r)
}

// Unreadable gives the failed branch for a record that its source could not read.
func (h *Hop) Unreadable(out *Output, r record.Record, cause *record.Error) Branch {
	r.Trace.Source, r.Trace.Correlation = out.node.id, r.ID
	branch := Branch{Output: out, Record: r, Started: time.Now(), Error: h.raise(out.node.id, cause)}
	out.node.state.Entered.Add(1)
	h.count(out.node.state, branch.Error)
	return branch
}

// RunEntry hands an entry that is due to its holder.
func (h *Hop) RunEntry(holder Holder, e *Entry) {
	h.unit.Claimed, h.unit.Size = e, len(e.Record.Payload)
	h.delivery, h.repeat = e.Delivery, e.Attempts > 0 && !e.GaveUp
	h.origin = Branch{}
	holder.Resume(h, e)
}

// Run sends a record down a branch that stays someone's to run again: if it
// fails, what it staged is rolled back. The first such branch is the hop's origin.
func (h *Hop) Run(out *Output, r record.Record) Branch {
	branch := Branch{Output: out, Record: r, Started: time.Now()}
	if h.origin.Output == nil {
		h.origin = branch
	}
	point := h.Savepoint()
	if err := out.Send(h, r); err != nil {
		h.Rollback(point)
		branch.Error = record.AsError(err)
	}
	return branch
}

// RunAnew is Run for a record that a holder made of several, whose idempotency keys follow from its own id.
func (h *Hop) RunAnew(out *Output, r record.Record) Branch {
	h.delivery, h.unit.Size = r.ID, h.unit.Size+len(r.Payload)
	return h.Run(out, r)
}

// Context ends when a stop or deploy no longer waits for the hop.
func (h *Hop) Context() context.Context { return h.ctx }

// Scope binds the hop's scope to a record, until the next Scope or Send.
func (h *Hop) Scope(r record.Record) *expression.Scope {
	h.scope.Bind(r)
	return h.scope
}

// Now is the time that waits count from. In a dry run it is simulated.
func (h *Hop) Now() time.Time { return h.scope.Now() }

// Simulated reports whether the hop is part of a dry run.
func (h *Hop) Simulated() bool { return h.scope.Simulated() }

// Delivery names the way taken so far. It is the same on every automatic attempt
// and after a crash, and differs for each other delivery.
func (h *Hop) Delivery() record.ID { return h.delivery }

// Repeat reports whether the record has failed on this branch before.
func (h *Hop) Repeat() bool { return h.repeat }

// Takes reports whether a node that catches errors may take this one.
func (h *Hop) Takes(failure *record.Error) bool {
	return failure.Kind != record.KindUnrecoverable && !h.interrupted
}
