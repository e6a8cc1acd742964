// Package store is the contract between the runtime and where its data lasts.
// Each operation is whole, and synced to disk before it returns.
package store

import (
	"context"
	"errors"
	"io"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
)

// Store is all that lasts. What it returns belongs to the caller.
type Store interface {
	Documents
	Work
	History
	Journals
	Cluster
	// BytesInUse is the size of the pages that hold data. It is cheap.
	BytesInUse(ctx context.Context) (int64, error)
	// Backup writes all that was committed at one moment. A slow writer holds up no commit. It gives
	// an *engine.Refusal if it cannot for now, and ErrUsePgDump, before it writes anything.
	Backup(ctx context.Context, to io.Writer) error
	Close() error
}

// Errors that callers tell apart.
var (
	ErrNotFound    = errors.New("not found")
	ErrConflict    = errors.New("it was changed by someone else")
	ErrPayloadGone = errors.New("the payload is no longer kept")
	ErrBadCursor   = errors.New("the cursor is not one that this list gave")
	ErrUsePgDump   = errors.New("the data is in PostgreSQL: back it up with pg_dump, restore it with pg_restore, and compact it with VACUUM")
	// ErrAway wraps the failure of a call that did not reach the store, or got no answer.
	ErrAway = errors.New("the database cannot be reached")
)

// Paging asks for a page of a list. Cursor is empty, or the Next of the page before.
type Paging struct {
	Limit  int
	Cursor string
}

// Page is part of a list. Next is empty on the last page.
type Page[T any] struct {
	Items []T
	Total int64
	Next  string
	// Partial says that a search stopped early: Total counts what it found so far, and Next goes on.
	Partial bool
	// Searched is how many items a search looked at in this call, and SearchedTo the time of the last of them.
	Searched   int64
	SearchedTo time.Time
}

// Work is the records that wait, and what their nodes count and remember.
type Work interface {
	// Commit applies the units in order, in one transaction, resolves their conditions, and sets each one's Outcome.
	// After an error the same units may be given again. Nothing of them is applied, unless only the answer was lost, and then nothing twice.
	// A new entry whose record has the holder's own Order is parked until that order is free.
	// Writes for a node that is gone are dropped, but an entry becomes a dead letter.
	// It gives the number waiting in each node that the units' entries or counts named.
	Commit(ctx context.Context, units []*engine.Unit) (map[engine.NodeKey]int64, error)

	// Claim hands out a track's first unclaimed entries that are due, with their records.
	// They stay stored and claimed until a unit removes them, Release is called or the process ends.
	Claim(ctx context.Context, holder engine.NodeKey, track string, now time.Time, window Window) (Claimed, error)
	Release(ctx context.Context, entries []*engine.Entry) error
	// Keyed gives a holder's first entries with a key, oldest first, whether they are claimed or not. It claims none.
	Keyed(ctx context.Context, holder engine.NodeKey, key record.ID, window Window) (Claimed, error)
	// Keys lists the keys that a holder's entries have, in order, from behind one on.
	Keys(ctx context.Context, holder engine.NodeKey, after record.ID, limit int) ([]record.ID, error)
	// Tracks counts the entries in each of a holder's tracks that has any.
	Tracks(ctx context.Context, holder engine.NodeKey) (map[string]int64, error)
	// Waiting lists a holder's entries, claimed ones too, in the order in which they run.
	Waiting(ctx context.Context, holder engine.NodeKey, paging Paging) (Page[WaitingEntry], error)
	// Scheduled lists the entries of some holders that have a due time, soonest first.
	Scheduled(ctx context.Context, holders []engine.NodeKey, paging Paging) (Page[WaitingEntry], error)
	// Hasten makes the entry that retries an exchange due now, or for a zero id all that are not parked, in some tracks or in all,
	// and counts those that were not due yet. It works in batches. No entry that is due after now may be claimed meanwhile.
	Hasten(ctx context.Context, holder engine.NodeKey, exchange record.ID, now time.Time, tracks ...string) (int64, error)
	// Purge removes and counts the entries that a holder has now in some tracks, or in all, claimed ones too, and finishes
	// their chains. Like Dispose, it has Cells.Lose count each in its run. It works in batches, between which commits go on.
	Purge(ctx context.Context, holder engine.NodeKey, tracks ...string) (int64, error)
	// WaitingInRun counts the entries whose record has that Trace.Run. It may stop counting at a thousand.
	WaitingInRun(ctx context.Context, run record.ID) (int64, error)

	// Switch sets the nodes of some flows, and changes documents with them: all of it, or nothing.
	// A node keeps its key, counters, marks and entries while its id and type stay. It is one quick transaction: the entries
	// of a node that goes are only set aside for Dispose, so that the next revision can start at once.
	Switch(ctx context.Context, changes ...Switch) error
	// Dispose does with the entries that switches have set aside what those asked for, in batches.
	// After a crash, opening the store goes on with that.
	Dispose(ctx context.Context) error
	// Nodes gives a flow's nodes by id.
	Nodes(ctx context.Context, flow string) (map[string]Node, error)
	// Mark gives the value of a mark, or nil if there is none or it has expired.
	Mark(ctx context.Context, node engine.NodeKey, key string, now time.Time) ([]byte, error)
}

// Window bounds a claim. One entry is given even if it alone has more bytes.
type Window struct{ Records, Bytes int }

// Claimed is the result of a claim.
type Claimed struct {
	Entries []*engine.Entry
	// More says that the window was filled, so more may be due.
	More bool
	// NextDue is when the first entry that is not due yet will be, or zero.
	NextDue time.Time
}

// MaxPreviewBytes is how much of a payload a list holds.
const MaxPreviewBytes = 4 << 10

// WaitingEntry is an entry whose payload is cut to MaxPreviewBytes.
type WaitingEntry struct {
	engine.Entry
	PayloadSize int
	LastError   *record.Error
}

// Node is a deployed node.
type Node struct {
	Key    engine.NodeKey
	Type   string
	Counts engine.Counts
	// Parked counts the waiting entries that must be woken to run.
	Parked int64
}

// Switch moves a flow to another revision. Without a Flow it only changes documents.
type Switch struct {
	Flow string
	// Revision is the one that ran until now, which the dead letters of removed holders name.
	Revision int
	// Nodes maps ids to types. It is empty for a flow that is deleted.
	Nodes     map[string]string
	Waiting   Disposal
	Documents []Change
}

// Disposal says what becomes of the records in a holder that is removed.
type Disposal string

// The disposals.
const (
	// Refuse fails the switch with a *RecordsWaitingError.
	Refuse       Disposal = ""
	ToDeadLetter Disposal = "deadLetter"
	Purge        Disposal = "purge"
)
