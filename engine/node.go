// Package engine runs records through a compiled flow. It owns the node
// contract, the graph and the hop, whose writes it only stages: it touches
// neither disk nor network.
package engine

import (
	"context"

	"pinflow/engine/expression"
	"pinflow/engine/record"
)

// Node is a built node. It implements the interfaces below that apply to it,
// and io.Closer if it holds resources; Close is called after its last hop.
// Hops run at the same time, so all its methods must be safe for that.
type Node any

// Handler is a node with an Input pin. It returns nil, its own failure
// (best a *record.Error), or what an Output gave it.
type Handler interface {
	Handle(h *Hop, r record.Record) error
}

// PinHandler is a Handler with further input pins. A record on one of those is a signal: it goes no further, and needs no room.
type PinHandler interface {
	HandlePin(h *Hop, pin string, r record.Record) error
}

// HandlerFunc is a Handler that needs no type of its own.
type HandlerFunc func(h *Hop, r record.Record) error

// Handle calls the function.
func (f HandlerFunc) Handle(h *Hop, r record.Record) error { return f(h, r) }

// Holder is a node in which records wait. It stages its own counts.
type Holder interface {
	Handler
	Holding() Holding
	// Resume runs an entry that is due. The entry is removed when the hop
	// commits, so Resume stages whatever is to become of the record.
	Resume(h *Hop, e *Entry)
}

// Tracked is a holder some of whose tracks may have to wait.
type Tracked interface {
	// Runs reports whether a track's entries may run now. When it comes to, call the Deployer's Wake.
	Runs(track string) bool
}

// Holding is how a holder's entries are worked off. Workers and rate are for each track.
type Holding struct {
	Workers       int
	RatePerSecond float64
	MaxSize       int64
	// Parks says that entries may wait to be woken.
	Parks bool
}

// Producer is a source that starts by itself. Produce returns when it has no
// more records or ctx ends; it is called again at each deploy and restart.
type Producer interface {
	Produce(ctx context.Context) error
}

// Listener is a source that others call.
type Listener interface {
	// Claim gives the address, which belongs to one flow, and a variant of it
	// (such as the method), which belongs to one node.
	Claim() (address, variant string)
}

// Injector is a source with a button.
type Injector interface {
	// Injection makes the record for one press; a nil payload asks for the node's own.
	Injection(payload []byte) (record.Record, error)
}

// RunWatcher is a node that acts once all records of a source's run are settled.
type RunWatcher interface {
	// EndRun may be called again for the same run after a crash.
	EndRun(end RunEnd) error
}

// RunEnd says how a run has ended.
type RunEnd struct {
	Run record.ID
	// Oldest is the source's oldest run that may be open, since runs end in any order. It is Run if no older one is.
	Oldest record.ID
	// Received says that the run read all that was new, and so has a result even if no row is left of it.
	Received bool
	// Failed says that rows may be missing.
	Failed bool
}

// RunSource is a source that reads in runs.
type RunSource interface {
	// InRun reports whether it is still to end a run.
	InRun(run record.ID) (bool, error)
}

// ConnectionTester is a node with a Test button; its type has the trait Testable.
// It is built for the test alone, unwired and with an Inlet that remembers nothing.
type ConnectionTester interface {
	// TestConnection connects and signs in, past the breaker, and changes nothing there. It says
	// in a sentence what it reached. The scope has no record; secrets are masked in both results.
	TestConnection(ctx context.Context, scope *expression.Scope) (reached string, err error)
}

// Reporter is a node with a status line.
type Reporter interface {
	Status(counts Counts) string
}

// Detailer is a node with further lines of status.
type Detailer interface {
	Details() []Detail
}

// Detail is a further line of a node's status.
type Detail struct {
	Label string `json:"label"`
	Value string `json:"value"`
	Alarm bool   `json:"alarm,omitempty" doc:"It needs someone's attention."`
}

// SuccessWatcher is a holder that is told when the branch behind its Output succeeds, in a manual retry too.
type SuccessWatcher interface {
	Succeeded(h *Hop, branch Branch)
}

// Syncer is a file that a hop wrote to. It must be comparable, as a pointer is.
type Syncer interface {
	// Sync flushes and syncs all that was written so far. After a failure it keeps that for the next try.
	Sync() error
}
