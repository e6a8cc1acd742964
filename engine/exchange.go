package engine

import (
	"time"

	"pinflow/engine/record"
)

// Exchange is one recorded attempt of the branch behind a pin.
type Exchange struct {
	// ID sorts by StartedOn. Chain is the id of the chain's first exchange.
	ID       record.ID
	Chain    record.ID
	RetryFor record.ID
	// Number counts the chain's attempts from 1.
	Number int

	Flow     string
	Revision int
	// Node and Pin own the branch.
	Node string
	Pin  string

	RecordID    record.ID
	Correlation record.ID
	Source      string
	Properties  []Property

	// Manual marks a retry that someone started, and Note is the reason that they gave.
	Manual bool
	Note   string
	// Correction is the exchange whose corrected record this one ran, or zero for the chain's own record.
	Correction record.ID

	// Group is the id of the policy group that judged the failure, or behind an inner pin the entry's track.
	Group string
	// Error is nil for a success.
	Error *record.Error
	// Reason says why no retry followed.
	Reason string
	// StartedOn is in whole microseconds. FinishedOn is zero while the exchange is pending.
	StartedOn  time.Time
	FinishedOn time.Time
	// RetryAt is when the automatic retry that followed was due, or zero.
	RetryAt time.Time
}

// Property is the value that one of a flow's promoted properties had for a record.
type Property struct{ Name, Value string }

// Status is an exchange's result.
type Status string

// The statuses. An unrecoverable error is an Error.
const (
	StatusPending   Status = "Pending"
	StatusSuccess   Status = "Success"
	StatusError     Status = "Error"
	StatusBadResult Status = "BadResult"
)

// Status gives the exchange's result.
func (x *Exchange) Status() Status {
	switch {
	case x.FinishedOn.IsZero():
		return StatusPending
	case x.Error == nil:
		return StatusSuccess
	case x.Error.Kind == record.KindBadResult:
		return StatusBadResult
	}
	return StatusError
}

// Start gives a new exchange its id and starting time.
func (x *Exchange) Start(at time.Time) {
	x.StartedOn = at.Truncate(time.Microsecond)
	x.ID = record.NewID(x.StartedOn)
}

// Fate is where a chain stands.
type Fate uint8

// The fates of a chain.
const (
	// Finished chains are history, which may be evicted.
	Finished Fate = iota
	// Waiting chains have an entry.
	Waiting
	// Dead chains end in a dead letter.
	Dead
)

// Attempt adds an exchange to its chain, starts a chain, or gives a pending exchange its result.
type Attempt struct {
	Exchange
	// Record is the record as it entered the branch. Only a chain's first attempt stores it.
	Record record.Record
	Fate   Fate
}

// Verdict is what a condition, or the call of a failure pin, adds to a chain that gives up.
type Verdict struct {
	Chain record.ID
	// Reason, if there is one, says why the retry that the last attempt expected does not come.
	Reason string
	// Dead is the attempt that becomes a dead letter by this verdict, if one does. It is not stored again.
	Dead *Attempt
	// Fate applies only to a chain that is still Waiting.
	Fate Fate
	// PinError is the failure of the branch behind the pin, if it failed.
	PinError *record.Error
}
