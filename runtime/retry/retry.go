// Package retry is the one retry mechanism: it stores a failed attempt, waits,
// runs it again and gives up. A Decider only answers "again, and when?".
package retry

import (
	"strconv"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Decider judges failed attempts.
type Decider interface {
	// Decide is given the failed branch and its entry, whose Attempts do not count this failure yet.
	// It may keep what it needs in the entry's Terms.
	Decide(h *engine.Hop, failed engine.Branch, e *engine.Entry) Decision
}

// Decision is a Decider's answer.
type Decision struct {
	Again bool
	Wait  time.Duration
	// Reason says why not again.
	Reason string
}

// Mechanism is an engine.Holder that retries the branch behind Output.
type Mechanism struct {
	Output, GaveUp *engine.Output
	State          *engine.NodeState
	Limits         engine.Limits
	Decider        Decider
	Settings       engine.Holding
	// RecordAll records first-time successes too.
	RecordAll bool
	// DeadLetter makes a dead letter even when the GaveUp branch takes the record.
	DeadLetter bool
}

// Holding gives the settings of the workers.
func (m *Mechanism) Holding() engine.Holding { return m.Settings }

// Status gives the status line.
func (m *Mechanism) Status(counts engine.Counts) string {
	if counts.Waiting == 0 {
		return "Retry queue - Empty"
	}
	return "Retry queue - " + strconv.FormatInt(counts.Waiting, 10)
}

// Handle makes the first attempt, in the hop that brought the record.
func (m *Mechanism) Handle(h *engine.Hop, r record.Record) error {
	if m.State.Paused.Load() || !m.Output.Wired() {
		h.Hold(m.Output, engine.Entry{Record: r})
		h.Count(m.Output, engine.Counts{Entered: 1})
		return nil
	}
	branch := h.Run(m.Output, r)
	if branch.Error != nil && !h.Takes(branch.Error) {
		return branch.Error
	}
	counts := m.settle(h, branch, engine.Entry{})
	counts.Entered = 1
	h.Count(m.Output, counts)
	return nil
}

// Resume makes a further attempt, or calls GaveUp for a record that has had its last.
func (m *Mechanism) Resume(h *engine.Hop, e *engine.Entry) {
	if e.GaveUp {
		m.callGaveUp(h, e)
		return
	}
	h.Count(m.Output, m.settle(h, h.Run(m.Output, e.Record), *e))
}

// settle stages what follows an attempt.
func (m *Mechanism) settle(h *engine.Hop, branch engine.Branch, e engine.Entry) engine.Counts {
	if branch.Error == nil {
		if m.RecordAll || e.Attempts > 0 {
			h.Record(branch, &e, engine.Finished, "")
		}
		return engine.Counts{Succeeded: 1}
	}
	if !h.Takes(branch.Error) {
		h.Record(branch, &e, engine.Dead, "The error is unrecoverable")
		return engine.Counts{Failed: 1, GaveUp: 1}
	}
	e.Record = branch.Record
	decision := m.Decider.Decide(h, branch, &e)
	if !decision.Again {
		return m.giveUp(h, branch, e, decision.Reason)
	}
	e.Due = time.Now().Add(max(decision.Wait, m.asked(branch.Error)))
	h.Record(branch, &e, engine.Waiting, "")
	h.Hold(m.Output, e)
	return engine.Counts{Failed: 1}
}

// asked is the wait that an error asks for. Only the breaker's, which is our own, has no cap.
func (m *Mechanism) asked(failure *record.Error) time.Duration {
	if failure.Type == record.TypeCircuitOpen {
		return failure.RetryAfter
	}
	return min(failure.RetryAfter, m.Limits.MaxRetryAfter)
}

// giveUp ends the chain. If GaveUp is wired, the entry stays for that call, which is a hop of its own.
func (m *Mechanism) giveUp(h *engine.Hop, branch engine.Branch, e engine.Entry, reason string) engine.Counts {
	if !m.GaveUp.Wired() {
		h.Record(branch, &e, engine.Dead, reason)
		return engine.Counts{Failed: 1, GaveUp: 1}
	}
	fate := engine.Waiting
	if m.DeadLetter {
		fate = engine.Dead
	}
	e.Due = time.Time{}
	h.Record(branch, &e, fate, reason)
	failure := *engine.Shorten(branch.Error)
	failure.Reason = reason
	e.Record.Error, e.GaveUp, e.Dead = &failure, true, m.DeadLetter
	h.Hold(m.Output, e)
	return engine.Counts{Failed: 1}
}

func (m *Mechanism) callGaveUp(h *engine.Hop, e *engine.Entry) {
	failure := engine.Failure{
		Branch:   engine.Branch{Output: m.Output, Record: e.Record, Error: e.Record.Error},
		Recorded: true, Dead: e.Dead,
	}
	verdict := engine.Verdict{Chain: e.Chain, Fate: engine.Finished}
	point := h.Savepoint()
	if err := m.GaveUp.SendFailure(h, &failure); err != nil {
		h.Rollback(point)
		verdict.PinError = engine.Shorten(record.AsError(err))
	}
	// A deploy may have unwired the pin since the record gave up.
	if failure.Dead || verdict.PinError != nil || !m.GaveUp.Wired() {
		verdict.Fate = engine.Dead
	}
	if !e.Dead || verdict.PinError != nil {
		h.Judge(verdict)
	}
	h.Count(m.Output, engine.Counts{GaveUp: 1})
}
