package engine

import (
	"context"
	"errors"
	"time"

	"pinflow/engine/record"
)

// Inlet is a source's way into its flow. It always leads to the running
// revision, and fills in the record's Trace.Source and Trace.Correlation.
type Inlet interface {
	// Call runs a hop for a caller that keeps the record until it is answered, and
	// returns once the hop has committed. The error is a *Refusal, ErrGone, or the
	// *record.Error that nobody took; then nothing is kept but a failed exchange.
	Call(r record.Record, once Once) (Answer, error)

	// Feed waits while the source is paused or a holder is full, runs a hop, and
	// does not wait for its commit. A failure becomes a dead letter; an error means
	// that the record did not run and the source must stop. A source feeds from one goroutine.
	Feed(ctx context.Context, r record.Record) error
	// Reject makes a dead letter of a record that could not be read.
	Reject(ctx context.Context, r record.Record, cause *record.Error) error
	// Remember stores a value after all that was fed so far is safe, files included,
	// and waits for that. It works while the source is being stopped, too.
	Remember(key string, value []byte) error
	// Recall gives what Remember stored, or nil.
	Recall(key string) ([]byte, error)
	// EndRun tells the RunWatchers behind the source, if there are any, once no record of the run waits any more.
	EndRun(ctx context.Context, run record.ID) error
}

// Once makes a Call with a key that was accepted within For a repeat. An empty key is never one.
type Once struct {
	Key string
	For time.Duration
}

// Answer is the result of a Call.
type Answer struct {
	// ID is the record's, or for a repeat the first record's.
	ID record.ID
	// Reply is the first reply that still stands, or nil.
	Reply *Reply
}

// Reply is what a flow answers its caller.
type Reply struct {
	Status  int
	Headers []Header
	Body    []byte
	// ContentType applies unless Headers name one.
	ContentType string
}

// Header is one header of a reply.
type Header struct{ Name, Value string }

// Refusal says that the flow takes no record now. Its text is fit for the caller.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// ErrGone says that the source is no longer part of a deployed flow.
var ErrGone = errors.New("the source is no longer deployed")

// Listeners is an unchanging list of the listeners of all deployed flows.
// Running flows come first: a stopped flow keeps an address only until another takes it.
type Listeners struct{ Nodes []Listener }
