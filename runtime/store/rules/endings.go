package rules

import (
	"errors"
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

var errTakenAway = errors.New("the record was removed while it waited")

// Owner names a holder in a dead letter.
type Owner struct {
	Flow     string
	Revision int
	Node     string
}

// Strand makes a dead letter of an entry whose holder is gone, unless it has been one.
func (t Chains) Strand(e *engine.Entry, holder Owner, now time.Time) {
	t.lose(e)
	c, found := t.Chain(e.Chain)
	if e.Dead || found && c.Fate == engine.Dead {
		return
	}
	reason := "The node " + holder.Node + " was removed while the record waited in it"
	if found {
		last := t.KeptExchange(c.Last)
		last.Reason = reason
		t.RewriteExchange(&last)
		t.leaveFate(c)
		t.enterFate(c, engine.Dead, now)
		return
	}
	failure := record.Failed(record.TypeDeadLetter, "the holder %s was removed", holder.Node)
	failure.Node = holder.Node
	x := engine.Exchange{
		Number: 1, Flow: holder.Flow, Revision: holder.Revision, Node: holder.Node, Pin: engine.OutputPin,
		RecordID: e.Record.ID, Correlation: e.Record.Trace.Correlation, Source: e.Record.Trace.Source,
		Error: failure, Reason: reason, FinishedOn: now,
	}
	if e.Inner {
		x.Pin, x.Group = engine.InnerPin, e.Track
	}
	x.Start(now)
	x.Chain = x.ID
	t.add(&engine.Attempt{Exchange: x, Record: e.Record, Fate: engine.Dead})
}

// Purge finishes the chain of an entry that was purged, and gives what its holder counts for that.
func (t Chains) Purge(e *engine.Entry, now time.Time) engine.Counts {
	t.lose(e)
	if !e.Chain.IsZero() {
		t.judge(engine.Verdict{Chain: e.Chain, Fate: engine.Finished}, now)
	}
	if e.Dead {
		return engine.Counts{GaveUp: 1}
	}
	return engine.Counts{Purged: 1}
}

// lose counts an entry that is taken away as one that gave up in its run.
func (t Chains) lose(e *engine.Entry) {
	trace := e.Record.Trace
	if trace.Run.IsZero() || e.GaveUp {
		return
	}
	if e.InChain() {
		first, _ := t.Exchange(e.Chain)
		trace.Correlation = first.Correlation
	}
	t.Cells().Lose(trace, errTakenAway)
}

// Discard finishes the chains of those that are dead letters, and counts them.
func (t Chains) Discard(ids []record.ID, now time.Time) (found int) {
	for _, id := range ids {
		x, _ := t.Exchange(id)
		if c, _ := t.Chain(x.Chain); c.Fate == engine.Dead && c.Last == id {
			t.leaveFate(c)
			t.enterFate(c, engine.Finished, now)
			found++
		}
	}
	return found
}

// Forget takes a chain off its list and deletes its exchanges, which it counts. The chain and its records are the caller's to delete.
func (t Chains) Forget(c Chain) int {
	t.leaveFate(c)
	kept := t.Kept(c)
	for i := range kept {
		t.DeleteExchange(&kept[i])
	}
	return len(kept)
}

// Forgettable reports whether History.Forget may remove the chain.
func (c *Chain) Forgettable() bool { return c.Fate != engine.Waiting && c.Pending.IsZero() }

// ErrNoLane refuses to start retries in a holder that is gone.
var ErrNoLane = fmt.Errorf("the holder of manual retries: %w", store.ErrNotFound)

// StartRetry sets a retry's ID or Refusal. It gives the entry that is to run it, or nil.
func (t Chains) StartRetry(retry *store.Retry, now time.Time) *engine.Entry {
	retry.ID, retry.Refusal = record.ID{}, store.ErrNotFound
	of, found := t.Exchange(retry.Of)
	if !found {
		return nil
	}
	c := t.KeptChain(of.Chain)
	if retry.Refusal = new(of.In(c.Standing)).Refusal(); retry.Refusal == nil && !retry.Planned.IsZero() && c.Finished.After(retry.Planned) {
		retry.Refusal = store.ErrNotFound
	}
	if retry.Refusal != nil {
		return nil
	}
	x := Exchange{Exchange: of.Exchange, Previous: of.ID}
	x.Start(now)
	x.RetryFor, x.Number, x.Revision, x.Manual, x.Note = of.ID, of.Number+1, retry.Revision, true, retry.Note
	x.Error, x.Group, x.Reason, x.FinishedOn, x.RetryAt = nil, of.Destination(), "", time.Time{}, time.Time{}
	if retry.Corrected != nil {
		x.Correction = x.ID
		t.PutRecord(x.Chain, x.Correction, retry.Corrected)
	}
	t.PutExchange(&x)

	if c.Prunable() {
		t.Unlist(c)
	}
	c.Pending, c.Finished, retry.ID = x.ID, time.Time{}, x.ID
	t.SaveChain(c)
	return &engine.Entry{Last: x.ID, Since: now}
}
