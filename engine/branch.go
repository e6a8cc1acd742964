package engine

import (
	"time"

	"pinflow/engine/record"
)

// maxStoredText bounds an error's message and body in an exchange.
const maxStoredText = 16 << 10

// NobodyTookIt is the reason of a dead letter whose error reached the start of its hop.
const NobodyTookIt = "No Retry or Try catch took the error"

// Branch is one run of the nodes behind a pin.
type Branch struct {
	Output *Output
	// Record is as it entered the branch.
	Record  record.Record
	Started time.Time
	// Error is nil if the run succeeded.
	Error *record.Error
}

// Failure is the failed branch that a failure pin is called for.
type Failure struct {
	Branch
	// Recorded says that the branch has a chain, whose fate the caller of the pin stages.
	Recorded bool
	// Dead says that the record has become a dead letter.
	Dead bool
}

// Record stages a run of a branch as an exchange: the next of the entry's chain,
// or the first of a new one if the entry has none. It brings the entry up to date,
// whose Due must already say when a Waiting chain runs again. What it gives may be changed until more is staged.
func (h *Hop) Record(branch Branch, e *Entry, fate Fate, reason string) *Attempt {
	x := h.describe(branch)
	if branch.Started.IsZero() { // a child of a failure pin's own hop
		branch.Started = x.FinishedOn
	}
	x.RetryFor, x.Number, x.Reason = e.Last, e.Attempts+1, reason
	if x.Start(branch.Started); e.Inner {
		x.Group = e.Track
	}
	if e.Chain.IsZero() {
		e.Chain = x.ID
	}
	if x.Chain = e.Chain; fate == Waiting {
		x.RetryAt = e.Due
	}
	h.stageAttempt(Attempt{Exchange: x, Record: branch.Record, Fate: fate})
	e.Last, e.Attempts = x.ID, x.Number
	return &h.unit.Attempts[len(h.unit.Attempts)-1]
}

// LastAttempt describes the failed attempt of an entry that has given up, as far as the entry knows it.
func (h *Hop) LastAttempt(out *Output, e *Entry) *Attempt {
	x := h.describe(Branch{Output: out, Record: e.Record, Error: e.Record.Error})
	x.ID, x.Chain, x.Number, x.Reason, x.StartedOn = e.Last, e.Chain, e.Attempts, x.Error.Reason, e.Since
	return &Attempt{Exchange: x, Record: e.Record, Fate: Dead}
}

// Passing describes a record as it passes a node, with the error that it carries. It has an ID if that error is recorded.
func (h *Hop) Passing(out *Output, r record.Record) *Attempt {
	x := h.describe(Branch{Output: out, Record: r, Error: r.Error})
	x.StartedOn = x.FinishedOn
	if e := h.unit.Claimed; e != nil && e.GaveUp {
		x.ID, x.Number, x.StartedOn = e.Last, e.Attempts, e.Since
	}
	return &Attempt{Exchange: x, Record: r}
}

// describe gives what an exchange has of a branch that has just ended.
func (h *Hop) describe(branch Branch) Exchange {
	r := branch.Record
	return Exchange{
		Flow: h.graph.Flow, Revision: h.graph.Revision, Node: branch.Output.node.id, Pin: branch.Output.pin,
		RecordID: r.ID, Correlation: r.Trace.Correlation, Source: r.Trace.Source, Properties: h.properties(r),
		Error: Shorten(branch.Error), FinishedOn: time.Now(),
	}
}

// RecordOnce stages a run of a branch as a chain of its own.
func (h *Hop) RecordOnce(branch Branch, fate Fate, reason string) {
	h.Record(branch, &Entry{}, fate, reason)
}

// DeadLetter makes the record a dead letter at the given node, unless it has just become one.
func (h *Hop) DeadLetter(node string) {
	reason := "Reached the Dead letter node " + node
	switch failure := h.caught; {
	case failure == nil:
		branch := h.origin
		branch.Error = &record.Error{Kind: record.KindError, Type: record.TypeDeadLetter, Message: "the flow sent the record to " + node, Node: node}
		if branch.Output == h.manual {
			h.sentBack = branch.Error
		} else {
			h.RecordOnce(branch, Dead, reason)
		}
	case failure.Dead:
	case failure.Recorded:
		failure.Dead = true
	default:
		failure.Dead = true
		h.RecordOnce(failure.Branch, Dead, reason)
	}
}

// Shorten gives an error of a size that is fit to store.
func Shorten(failure *record.Error) *record.Error {
	if failure == nil || len(failure.Message) <= maxStoredText && len(failure.Body) <= maxStoredText {
		return failure
	}
	short := *failure
	short.Message, short.Body = record.Cut(short.Message, maxStoredText), record.Cut(short.Body, maxStoredText)
	return &short
}
