// Package retry is the one retry mechanism: it stores a failed attempt, waits,
// runs it again and gives up. A Decider only answers "again, and when?".
package retry

import (
	"math/rand/v2"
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
	// Jitter is the share by which Wait varies either way, and by which a wait that the error asks for grows.
	Jitter float64
	// Reason says why not again.
	Reason string
	// Group is recorded with the attempt.
	Group string
	// Permit makes Again depend on shared state. The commit calls it as a condition; it gives why not, or nothing.
	Permit func(cells *engine.Cells, then *engine.Unit, failed *engine.Attempt) (refusal string)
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
		} else {
			h.Unrecorded(branch)
		}
		if watcher, watches := m.Decider.(engine.SuccessWatcher); watches {
			watcher.Succeeded(h, branch)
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
		e.Due = time.Time{}
		attempt := h.Record(branch, &e, m.fateOnGivingUp(), decision.Reason)
		attempt.Group = decision.Group
		last, counts := m.giveUp(e, attempt.Error, decision.Reason)
		if last != nil {
			h.Hold(m.Output, *last)
		}
		counts.Failed = 1
		return counts
	}
	if h.Simulated() {
		decision.Jitter = 0
	}
	e.Due = h.Now().Add(decision.wait(m.Limits.Asked(branch.Error)))
	attempt := h.Record(branch, &e, engine.Waiting, "")
	attempt.Group = decision.Group
	if decision.Permit == nil {
		h.Hold(m.Output, e)
	} else {
		h.When(m.ifPermitted(decision, h.Address(m.Output, e), *attempt))
	}
	return engine.Counts{Failed: 1}
}

// wait spreads retries out, so that those that failed together do not come back together.
func (d *Decision) wait(asked time.Duration) time.Duration {
	own := time.Duration(float64(d.Wait) * (1 + d.Jitter*(2*rand.Float64()-1)))
	if asked <= d.Wait {
		return max(own, asked)
	}
	return asked + time.Duration(float64(asked)*d.Jitter*rand.Float64())
}

// ifPermitted has an entry wait for its retry, or else gives up on it.
func (m *Mechanism) ifPermitted(decision Decision, e engine.Entry, failed engine.Attempt) engine.Condition {
	return func(cells *engine.Cells, then *engine.Unit) {
		refusal := decision.Permit(cells, then, &failed)
		if refusal == "" {
			then.Entries = append(then.Entries, e)
			return
		}
		verdict := engine.Verdict{Chain: e.Chain, Fate: m.fateOnGivingUp(), Reason: refusal}
		if verdict.Fate == engine.Dead {
			verdict.Dead = new(failed)
			verdict.Dead.Reason = refusal
		}
		last, counts := m.giveUp(e, failed.Error, refusal)
		if last != nil {
			then.Entries = append(then.Entries, *last)
		}
		then.Verdicts, then.Counts = append(then.Verdicts, verdict), append(then.Counts, engine.Count{Node: e.Holder, Counts: counts})
	}
}

// fateOnGivingUp is Waiting if it is up to the GaveUp branch whether there is a dead letter.
func (m *Mechanism) fateOnGivingUp() engine.Fate {
	if m.GaveUp.Wired() && !m.DeadLetter {
		return engine.Waiting
	}
	return engine.Dead
}

// giveUp gives the entry that stays for the call of GaveUp, which is a hop of its own, or nil if that pin is not wired.
func (m *Mechanism) giveUp(e engine.Entry, failure *record.Error, reason string) (*engine.Entry, engine.Counts) {
	if !m.GaveUp.Wired() {
		return nil, engine.Counts{GaveUp: 1}
	}
	e.Record.Error, e.Record.Trace.Order = new(*failure), record.Order{}
	e.Record.Error.Reason, e.Due, e.GaveUp, e.Dead = reason, time.Time{}, true, m.DeadLetter
	return &e, engine.Counts{}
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
		if !e.Dead {
			verdict.Dead = h.LastAttempt(m.Output, e)
		}
	}
	if !e.Dead || verdict.PinError != nil {
		h.Judge(verdict)
	}
	h.Count(m.Output, engine.Counts{GaveUp: 1})
}
