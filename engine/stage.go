package engine

import (
	"slices"
	"time"

	"pinflow/engine/record"
)

// writeOverhead is about what a write takes beside its record's bytes.
const writeOverhead = 256

// Reply stages the answer to the hop's caller. The first one stands.
func (h *Hop) Reply(reply Reply) {
	if h.reply == nil {
		h.reply = &reply
	}
}

// Wrote has a file synced before the hop commits.
func (h *Hop) Wrote(file Syncer) {
	if !slices.Contains(h.unit.Files, file) {
		h.unit.Files = append(h.unit.Files, file)
	}
}

// Hold stages an entry in the holder that owns a pin.
func (h *Hop) Hold(out *Output, e Entry) { h.unit.Entries = append(h.unit.Entries, h.Address(out, e)) }

// Address makes an entry ready for the holder that owns a pin, for a condition to stage.
func (h *Hop) Address(out *Output, e Entry) Entry {
	e.Holder, e.Node, e.Inner = out.node.state.Key, out.node.id, out.inner()
	if e.Since.IsZero() {
		e.Since, e.Delivery = h.Now(), h.delivery
	}
	if !e.Key.IsZero() {
		e.staged = stagings.Add(1)
	}
	h.unit.Size += writeOverhead
	if !e.InChain() {
		h.unit.Size += len(e.Record.Payload) + len(e.Record.Meta)
	}
	return e
}

// When stages a condition.
func (h *Hop) When(condition Condition) { h.unit.Conditions = append(h.unit.Conditions, condition) }

// Count stages a change of the counters of the holder that owns a pin.
func (h *Hop) Count(out *Output, counts Counts) {
	h.unit.Counts = append(h.unit.Counts, Count{Node: out.node.state.Key, Counts: counts})
}

// Judge stages what the call of a failure pin adds to a chain.
func (h *Hop) Judge(verdict Verdict) { h.unit.Verdicts = append(h.unit.Verdicts, verdict) }

// Require makes the commit depend on a mark that is not there yet.
func (h *Hop) Require(mark Mark) { h.unit.Once = &mark }

var errOverLimit = record.Unrecoverable("one hop may stage at most %d writes or %d MiB", MaxWrites, MaxStagedBytes>>20)

func exceedsLimit(size, writes int) bool { return size > MaxStagedBytes || writes > MaxWrites }

func (h *Hop) overLimit() bool { return exceedsLimit(h.unit.Size, h.unit.writes()) }

// Savepoint is how much a hop had staged at some moment.
type Savepoint struct {
	attempts, entries, actions, counts, conditions, size int
	reply                                                *Reply
	sentBack                                             *record.Error
	caughtDead, returned                                 bool
	state                                                []byte
	stateChanges                                         int
}

// Savepoint notes what is staged now.
func (h *Hop) Savepoint() Savepoint {
	u := h.unit
	return Savepoint{
		len(u.Attempts), len(u.Entries), len(u.Actions), len(u.Counts), len(u.Conditions), u.Size, h.reply, h.sentBack,
		h.caught != nil && h.caught.Dead, h.returned != nil, h.scope.KnownState(), len(h.stateChanges),
	}
}

// Rollback drops what was staged since a savepoint, but for the record of
// failed attempts, whose chains end there. Files stay written.
func (h *Hop) Rollback(point Savepoint) {
	u := h.unit
	dropped := u.Attempts[point.attempts:]
	if h.overLimit() {
		dropped = nil
	}
	u.Attempts, u.Entries, u.Counts = u.Attempts[:point.attempts], u.Entries[:point.entries], u.Counts[:point.counts]
	u.Actions, u.Conditions = u.Actions[:point.actions], u.Conditions[:point.conditions]
	u.Size, h.reply, h.sentBack = point.size, point.reply, point.sentBack
	h.stateChanges = h.stateChanges[:point.stateChanges]
	if !point.returned {
		h.returned = nil
	}
	if h.scope.SetState(point.state); h.caught != nil {
		h.caught.Dead = point.caughtDead
	}
	for _, attempt := range dropped {
		if attempt.Error != nil && attempt.Error.Type != record.TypeDeadLetter {
			attempt.Fate, attempt.RetryAt, attempt.Reason = Finished, time.Time{}, "Rolled back with the branch around it, which failed too"
			h.stageAttempt(attempt)
		}
	}
}

func (h *Hop) stageAttempt(attempt Attempt) {
	h.unit.Attempts = append(h.unit.Attempts, attempt)
	h.unit.Size += writeOverhead
	if attempt.Number == 1 {
		h.unit.Size += len(attempt.Record.Payload) + len(attempt.Record.Meta)
	}
}
