package engine

import (
	"time"

	"pinflow/engine/record"
)

// NodeKey is the store's number for a node. It lasts for as long as a flow
// keeps a node of that id and type, and is never used again.
type NodeKey uint64

// Unit is all that one hop staged. It is committed whole or not at all.
type Unit struct {
	Flow     string
	Revision int
	// Claimed is the entry that the hop ran from, to be removed; nil for a source's hop.
	// If it is no longer stored, the unit is Stale.
	Claimed *Entry
	// Taken are further entries to remove, under the same rule.
	Taken []*Entry
	// Once is set unless it is there and has not expired; then the unit is Repeated.
	Once *Mark

	// These apply in this order, each list in its own.
	Attempts []Attempt
	Verdicts []Verdict
	Entries  []Entry
	Actions  []KeyAction
	Marks    []Mark
	Lines    []Line
	Counts   []Count
	// Conditions are resolved after those, and the commit sets Then to what they added.
	Conditions []Condition
	Then       *Unit

	// After is called once the unit has committed, by the writer, which it must not wait for.
	After []func()
	// Await keeps the hop's worker from its next entry until the unit has committed, as that may stop the holder.
	Await bool

	// Files are synced before the commit.
	Files []Syncer
	// Size is about how many bytes the unit holds.
	Size int

	// Outcome is set by the commit, and with Repeated so is Earlier, the value of the mark that was there.
	Outcome Outcome
	Earlier []byte
	// Woke are the holders in which the commit made parked entries due.
	Woke []NodeKey
}

// Stores reports whether the unit has anything for the store.
func (u *Unit) Stores() bool { return u.Writes() || len(u.Conditions) > 0 }

func (u *Unit) writes() int {
	return len(u.Attempts) + len(u.Verdicts) + len(u.Entries) + len(u.Actions) + len(u.Marks) + len(u.Lines) + len(u.Conditions)
}

// Parts yields the unit, and what its conditions added.
func (u *Unit) Parts(yield func(*Unit) bool) {
	if yield(u) && u.Then != nil {
		yield(u.Then)
	}
}

// Writes reports whether the unit changes anything by itself, whatever its conditions do.
func (u *Unit) Writes() bool {
	return u.Claimed != nil || u.Once != nil || u.writes()+len(u.Counts) > len(u.Conditions)
}

// Outcome is what a commit did with a unit. Only Committed wrote anything.
type Outcome uint8

// The outcomes of a unit.
const (
	Committed Outcome = iota
	Stale
	Repeated
)

// Entry is a record that waits in a holder. Those of one track are ordered by Due, then Seq.
type Entry struct {
	Holder NodeKey
	// Track names a line of entries with workers of its own, such as that of one destination. Most holders have only the unnamed one.
	Track string
	// Inner says that the entry runs its holder's inner pin, and not Output.
	Inner bool
	// Node is the holder's id, for the dead letter that the entry becomes if the holder is gone. It is not stored.
	Node string
	// Seq is given by the store to an entry that has none, and kept when the entry waits again.
	Seq uint64
	// Claim is the store's own mark of who has claimed the entry.
	Claim int64
	// Key, unless it is zero, lets an entry of the unnamed track be found and acted on.
	Key record.ID
	// Due is zero for at once, or Parked.
	Due   time.Time
	Since time.Time
	// Record is stored with the entry unless InChain says that its chain has it.
	Record record.Record
	// Delivery is what idempotency keys follow from.
	Delivery record.ID

	// Chain, Last and Attempts describe the failed attempts so far; Last is the newest exchange.
	Chain    record.ID
	Last     record.ID
	Attempts int
	// Terms are the decider's own: what it evaluated at the first failure.
	Terms []byte
	// GaveUp says that only the call of the failure pin is left, and Dead that the chain is a dead letter already.
	GaveUp bool
	Dead   bool

	staged uint64
}

// InChain reports whether the entry's record is the one stored with its chain.
func (e *Entry) InChain() bool { return !e.Chain.IsZero() && !e.GaveUp }

// Mark is a small value that a node keeps, such as its place in a file.
type Mark struct {
	Node  NodeKey
	Key   string
	Value []byte
	// Expires is zero for never.
	Expires time.Time
}

// Line is a line of a journal. It takes the place of one with the same ID, which must expire at the same time.
type Line struct {
	Journal string
	// ID orders the journal.
	ID      record.ID
	Value   []byte
	Expires time.Time
}

// Count adds to a node's counters. Waiting is the store's own: it follows the entries.
type Count struct {
	Node NodeKey
	Counts
}

// Counts are a node's counters. For a holder, Entered = Succeeded + Waiting + GaveUp + Purged.
type Counts struct {
	Entered   int64 `json:"entered"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Waiting   int64 `json:"waiting"`
	GaveUp    int64 `json:"gaveUp"`
	Purged    int64 `json:"purged"`
}

// Add adds other's counters to these.
func (c *Counts) Add(other Counts) {
	c.Entered += other.Entered
	c.Succeeded += other.Succeeded
	c.Failed += other.Failed
	c.Waiting += other.Waiting
	c.GaveUp += other.GaveUp
	c.Purged += other.Purged
}
