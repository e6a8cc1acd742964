package schedule

import (
	"cmp"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Result is what an attempt came to.
type Result string

// The results.
const (
	Running     Result = "Running"
	Data        Result = "Data"
	Nothing     Result = "Nothing"
	Failure     Result = "Failure"
	Interrupted Result = "Interrupted"
	Missed      Result = "Missed"
)

// RunAttempt is a line of a schedule's history: one try at a run, or due times that were missed. This is also its stored form.
type RunAttempt struct {
	ID      record.ID `json:"id"`
	RunID   record.ID `json:"runId,omitzero" doc:"An interrupted run goes on under the same id."`
	Result  Result    `json:"result" enum:"Running,Data,Nothing,Failure,Interrupted,Missed"`
	Manual  bool      `json:"manual" doc:"Someone asked for the run."`
	Resumes int       `json:"resumes,omitempty" doc:"How often the run was interrupted before."`

	DueAt      time.Time `json:"dueAt,omitzero" doc:"The time that it ran for; of missed times, the last."`
	StartedAt  time.Time `json:"startedAt" doc:"Of missed times, the first."`
	FinishedAt time.Time `json:"finishedAt,omitzero" doc:"When all was received."`
	SettledAt  time.Time `json:"settledAt,omitzero" doc:"When its last record had succeeded or given up."`

	Files     int64  `json:"files"`
	Records   int64  `json:"records"`
	Succeeded int64  `json:"succeeded" doc:"It is known once the run has settled."`
	GaveUp    int64  `json:"gaveUp"`
	Missed    int64  `json:"missed,omitempty" doc:"How many due times were missed."`
	Error     string `json:"error,omitempty" doc:"Why it failed, was interrupted or was missed."`
}

// count takes over a run's numbers so far. A run that called no receiver has one record, its trigger.
func (a *RunAttempt) count(tally engine.Tally) {
	a.Files, a.Records, a.GaveUp = tally.Files, tally.Records, tally.GaveUp
	if a.Result == Running || a.Result == Interrupted {
		return
	}
	if a.Error = cmp.Or(a.Error, tally.TriggerLost); !tally.Received {
		if a.Records = 1; a.Error != "" {
			a.GaveUp = 1
		}
	}
	switch {
	case a.Error != "":
		a.Result = Failure
	case a.Files+a.Records > 0:
		a.Result = Data
	default:
		a.Result = Nothing
	}
}

// settle makes the numbers final.
func (a *RunAttempt) settle(tally engine.Tally, now time.Time) {
	a.count(tally)
	// A row that gave up just before a crash is not among those found if its source then lost it.
	a.Records = max(a.Records, a.GaveUp)
	a.Succeeded, a.SettledAt = a.Records-a.GaveUp, now
}

// run is an attempt whose line may still change.
type run struct {
	RunAttempt
	// Began is when the run's first attempt started.
	Began   time.Time `json:"began,omitzero"`
	Expires time.Time `json:"expires"`
	// Owner is the process that makes the attempt, for as long as it leads. It is empty while the attempt waits for one.
	Owner string `json:"owner,omitempty"`
}

// state is a schedule node's cell. All that decides whether a run starts is in it, so that the commits put deciders in a row.
type state struct {
	// Through is the moment up to which the due times of Calendar, which is a config's digest, are dealt with.
	Calendar record.ID `json:"calendar"`
	Through  time.Time `json:"through"`
	// Asked is the id of the run that someone has asked for.
	Asked   record.ID `json:"asked,omitzero"`
	Current run       `json:"current,omitzero"`
	// Missed is the line of the times missed since the last run started, which further ones join.
	Missed run `json:"missed,omitzero"`
	// Last is the newest attempt that is over. It outlasts its line.
	Last RunAttempt `json:"last,omitzero"`

	Failures  int    `json:"failures,omitempty"`
	LastError string `json:"lastError,omitempty"`
	// Judged is the newest attempt that Failures has taken in.
	Judged record.ID `json:"judged,omitzero"`
}

func (s *state) running() bool { return !s.Current.ID.IsZero() }

// note takes in an attempt as it finishes, and again as it settles. Runs may settle in any order.
func (s *state) note(a RunAttempt, received bool) {
	if !older(a.ID, s.Last.ID) {
		s.Last = a
	}
	failed := a.Result == Failure
	// A trigger that waits in a Retry is neither success nor failure yet.
	undecided := a.SettledAt.IsZero() && !failed && (!received || a.Result == Nothing)
	if undecided || older(a.ID, s.Judged) || a.ID == s.Judged && failed == (s.Failures > 0) {
		return
	}
	if s.Judged, s.LastError = a.ID, a.Error; failed {
		s.Failures++
	} else {
		s.Failures = 0
	}
}

func older(a, b record.ID) bool { return string(a[:]) < string(b[:]) }
