// Package rules owns what every store does alike, whatever it keeps its rows in:
// how chains of exchanges grow and end, how they are searched, and how lists are paged.
package rules

import (
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// Chain is where a chain stands. Its exchanges link backwards, so it does not grow with each attempt.
type Chain struct {
	store.Standing
	ID       record.ID
	Attempts int
	// HeadEnd is the newest of the first attempts, which are always kept.
	HeadEnd record.ID
	Run     record.ID
	// Finished is set while the chain may be pruned, and Cause while it is Dead.
	Finished time.Time
	Cause    store.CauseID
}

// Prunable reports whether the chain is only history.
func (c *Chain) Prunable() bool { return c.Fate == engine.Finished && c.Pending.IsZero() }

// Tables is one transaction's view of the chains. Its first error sticks and fails the transaction.
type Tables interface {
	Chain(id record.ID) (Chain, bool)
	SaveChain(c Chain)
	Exchange(id record.ID) (Exchange, bool)
	PutExchange(x *Exchange)
	// RewriteExchange stores a change that leaves flow, node and status alone.
	RewriteExchange(x *Exchange)
	DeleteExchange(x *Exchange)
	PutRecord(chain, correction record.ID, rec *record.Record)

	// Causes reports whether dead letters like this one are filed under a cause, and if not, under how many its node's are.
	Causes(x *engine.Exchange, cause store.CauseID) (known bool, count int)
	// File and Unfile put a dead letter into the inbox, and take it out.
	File(x *engine.Exchange, cause store.CauseID)
	Unfile(x *engine.Exchange, cause store.CauseID)
	// List and Unlist put a finished chain within Prune's reach, and out of it.
	List(c Chain)
	Unlist(c Chain)

	// Cells are saved with the transaction.
	Cells() *engine.Cells
	// Missing fails the transaction, as something that must be there is not.
	Missing(what string, id record.ID)
}

// Chains applies the rules to a transaction.
type Chains struct{ Tables }

// KeptChain gives a chain that an exchange or a list names.
func (t Chains) KeptChain(id record.ID) Chain {
	c, found := t.Chain(id)
	if !found {
		t.Missing("chain", id)
	}
	return c
}

// KeptExchange gives an exchange that a chain or an index names.
func (t Chains) KeptExchange(id record.ID) Exchange {
	x, found := t.Exchange(id)
	if !found {
		t.Missing("exchange", id)
	}
	return x
}

// WithChain adds what its chain says of an exchange.
func (t Chains) WithChain(x Exchange) store.Exchange { return x.In(t.KeptChain(x.Chain).Standing) }

// Record applies a unit's attempts and verdicts.
func (t Chains) Record(unit *engine.Unit, now time.Time) {
	for i := range unit.Attempts {
		t.add(&unit.Attempts[i])
	}
	for _, verdict := range unit.Verdicts {
		t.judge(verdict, now)
	}
}

func (t Chains) add(attempt *engine.Attempt) {
	c, found := t.Chain(attempt.Chain)
	switch {
	case !found:
		t.PutRecord(c.ID, record.ID{}, &attempt.Record)
		c.Run = attempt.Record.Trace.Run
	case c.Pending == attempt.ID:
		t.DeleteExchange(new(t.KeptExchange(c.Pending)))
		t.leaveFate(c)
		c.Pending = record.ID{}
	default:
		if _, again := t.Exchange(attempt.ID); again {
			return // given again, after a commit whose last sync failed
		}
		t.leaveFate(c)
	}
	t.PutExchange(&Exchange{Exchange: attempt.Exchange, Previous: c.Last})

	c.Last, c.Succeeded = attempt.ID, attempt.Error == nil
	if c.Attempts++; c.Attempts <= store.KeptAttempts {
		c.HeadEnd = attempt.ID
	}
	if c.Attempts > 2*store.KeptAttempts {
		tail := t.linked(c.Last, store.KeptAttempts+1)
		t.DeleteExchange(&tail[len(tail)-1])
	}
	t.enterFate(c, attempt.Fate, attempt.FinishedOn)
}

// linked gives n exchanges of a chain, from the given one backwards.
func (t Chains) linked(from record.ID, n int) []Exchange {
	found := make([]Exchange, n)
	for i := range found {
		found[i] = t.KeptExchange(from)
		from = found[i].Previous
	}
	return found
}

// Kept gives a chain's exchanges, newest first.
func (t Chains) Kept(c Chain) (kept []Exchange) {
	if !c.Pending.IsZero() {
		kept = append(kept, t.KeptExchange(c.Pending))
	}
	head := min(c.Attempts, store.KeptAttempts)
	return slices.Concat(kept, t.linked(c.Last, min(c.Attempts-head, store.KeptAttempts)), t.linked(c.HeadEnd, head))
}

// Tell gives a chain's exchanges as History.Chain does.
func (t Chains) Tell(chain record.ID) (told []store.Exchange) {
	c := t.KeptChain(chain)
	for _, kept := range slices.Backward(t.Kept(c)) {
		told = append(told, kept.In(c.Standing))
	}
	return told
}

// leaveFate takes a chain off the list that its fate has put it on.
func (t Chains) leaveFate(c Chain) {
	if c.Prunable() {
		t.Unlist(c)
	}
	if c.Fate == engine.Dead {
		last := t.KeptExchange(c.Last)
		t.Unfile(&last.Exchange, c.Cause)
	}
}

// enterFate saves a chain that is on no list, and puts it on that of its new fate.
func (t Chains) enterFate(c Chain, fate engine.Fate, at time.Time) {
	c.Fate, c.Finished = fate, time.Time{}
	switch {
	case fate == engine.Dead:
		last := t.KeptExchange(c.Last)
		c.Cause = t.causeFor(&last.Exchange)
		t.File(&last.Exchange, c.Cause)
	case c.Prunable():
		c.Finished = at.Truncate(time.Microsecond)
		t.List(c)
	}
	t.SaveChain(c)
}

func (t Chains) causeFor(x *engine.Exchange) store.CauseID {
	if x.Error == nil {
		return store.OtherCauses
	}
	cause := store.CauseOf(x.Error)
	if known, count := t.Causes(x, cause); !known && count >= store.MaxCauses {
		return store.OtherCauses
	}
	return cause
}

func (t Chains) judge(verdict engine.Verdict, now time.Time) {
	c, found := t.Chain(verdict.Chain)
	if !found {
		return
	}
	if verdict.PinError != nil || verdict.Reason != "" {
		last := t.KeptExchange(c.Last)
		if last.PinError = verdict.PinError; verdict.Reason != "" {
			last.Reason, last.RetryAt = verdict.Reason, time.Time{}
		}
		t.RewriteExchange(&last)
	}
	if c.Fate == engine.Waiting {
		t.enterFate(c, verdict.Fate, now)
	}
}
