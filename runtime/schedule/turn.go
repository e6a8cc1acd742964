package schedule

import (
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/journal"
)

const (
	// longestPause lets a schedule follow a clock that is set.
	longestPause = 10 * time.Second
	// handover is how long before its start a revision answers for due times, so that a deploy skips none.
	handover = 5 * time.Second
	// maxLate is how late a run still starts, in a process that was held up.
	maxLate = 5 * time.Minute
	// maxResumes keeps a run that brings the process down from doing so for ever.
	maxResumes = 3
)

// Why due times are missed.
const (
	whileBusy   = "The run before was still going"
	whilePaused = "The schedule was paused"
	whileDown   = "The flow or the server was not running"
)

// turn is one change of a schedule's state, inside a commit.
type turn struct {
	*Runner
	state
	cells *engine.Cells
	then  *engine.Unit
	now   time.Time
}

// change makes a condition of an edit, which costs no write if it changes nothing.
func (r *Runner) change(edit func(*turn)) engine.Condition {
	return func(cells *engine.Cells, then *engine.Unit) {
		before := *engine.Read[state](cells, r.cell())
		t := &turn{Runner: r, state: before, cells: cells, then: then, now: time.Now().UTC()}
		if edit(t); t.state != before {
			*engine.Edit[state](cells, r.cell()) = t.state
		}
		r.seen.Store(&t.state)
	}
}

// update commits an edit, and gives the state that it left.
func (r *Runner) update(edit func(*turn)) (after state, err error) {
	err = r.driver.Decide(r.change(func(t *turn) {
		edit(t)
		after = t.state
	}))
	return after, err
}

func (t *turn) write(line run) {
	t.then.Lines = append(t.then.Lines, journal.Lines(line.ID, line.RunAttempt, line.Expires, t.journal())...)
}

func (t *turn) tally(run record.ID) engine.Tally {
	return *engine.Read[engine.Tally](t.cells, engine.TallyCell(run))
}

// leads is asked inside the commit, so a process that froze or was cut off decides nothing.
func (t *turn) leads() bool { return t.schedules.store.Leads() }

// takeOver makes the current run this process's. It is for the leader, so any other owner is gone or has lost its lease.
func (t *turn) takeOver() {
	switch owner := t.Current.Owner; {
	case !t.running():
	case owner == "" || owner == t.schedules.process:
		t.Current.Owner = t.schedules.process
	case t.Current.Resumes >= maxResumes:
		t.finish(fmt.Sprintf("The server ended during this run %d times, so it is not taken up again", maxResumes+1))
	default:
		cut, next := t.Current, t.Current
		cut.Result, cut.Error = Interrupted, "The server ended during the run"
		cut.count(t.tally(cut.RunID))
		t.write(cut)
		next.Resumes++
		t.begin(next)
	}
}

// passDueTimes starts a run for the newest due time if it may, and notes all others as missed.
func (t *turn) passDueTimes(awake time.Time) {
	if t.Calendar != t.digest {
		t.Calendar, t.Through = t.digest, t.now
	}
	due := t.calendar.between(t.Through, t.now)
	if due.count == 0 {
		return
	}
	from := t.Through
	t.Through = due.last
	switch fresh := !due.last.Before(awake.Add(-handover)) && t.now.Sub(due.last) <= maxLate; {
	case t.node.Paused.Load():
		t.miss(due, whilePaused)
	case !fresh || t.running() && due.first.Before(awake.Add(-handover)):
		t.miss(due, whileDown)
	case t.running():
		t.miss(due, whileBusy)
	default:
		t.miss(t.calendar.between(from, due.last.Add(-time.Nanosecond)), whileDown)
		t.start(RunAttempt{RunID: record.NewID(t.now), DueAt: due.last})
	}
}

func (t *turn) miss(due span, why string) {
	if due.count == 0 {
		return
	}
	if t.Missed.Error != why || t.Missed.Expires.Sub(t.now) < t.schedules.options.Retention/2 {
		t.Missed = t.newLine(run{RunAttempt: RunAttempt{Result: Missed, Error: why, StartedAt: due.first}})
	}
	t.Missed.Missed, t.Missed.DueAt = t.Missed.Missed+due.count, due.last
	t.write(t.Missed)
}

// startAsked starts the run that someone asked for, unless one is going.
func (t *turn) startAsked() {
	if !t.running() && !t.Asked.IsZero() {
		t.start(RunAttempt{RunID: t.Asked, Manual: true})
		t.Asked = record.ID{}
	}
}

func (t *turn) start(a RunAttempt) {
	*engine.Edit[engine.Tally](t.cells, engine.TallyCell(a.RunID)) = engine.Tally{Open: true}
	t.begin(run{RunAttempt: a, Began: t.now})
}

// begin makes a new attempt at a run the current one.
func (t *turn) begin(next run) {
	next.Result, next.StartedAt, next.Owner = Running, t.now, t.schedules.process
	t.Current, t.Missed = t.newLine(next), run{}
	t.write(t.Current)
}

// newLine moves the clock on, so that the lines of one turn keep their order.
func (t *turn) newLine(line run) run {
	line.ID, line.Expires = record.NewID(t.now), t.now.Add(t.schedules.options.Retention)
	t.now = t.now.Add(time.Microsecond)
	return line
}

// finish ends the current attempt. The run stays open until its records have settled.
func (t *turn) finish(failure string) {
	ended, tally := t.Current, t.tally(t.Current.RunID)
	ended.Result, ended.Error, ended.FinishedAt, ended.Owner = Nothing, failure, t.now, ""
	ended.count(tally)
	t.write(ended)
	t.note(ended.RunAttempt, tally.Received)
	*engine.Edit[run](t.cells, t.openCell(ended.RunID)) = ended
	t.Current = run{}
	t.then.After = append(t.then.After, func() { poke(t.opened) })
}

// owns reports whether an attempt is still this process's to make.
func (r *Runner) owns(s state, attempt record.ID) bool {
	return s.running() && s.Current.ID == attempt && s.Current.Owner == r.schedules.process
}
