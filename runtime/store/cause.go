package store

import (
	"fmt"
	"hash/fnv"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/mask"
)

// MaxCauses is how many causes the dead letters of one node are told apart by. Further ones are OtherCauses.
const MaxCauses = 100

// CauseID is the same for errors of one node that differ only in their values.
type CauseID uint64

// OtherCauses is the id of all causes past MaxCauses.
const OtherCauses CauseID = 0

// CauseOf gives the id of an error's cause.
func CauseOf(failure *record.Error) CauseID {
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%s\n%s", failure.Node, CauseText(failure))
	return CauseID(hash.Sum64())
}

// CauseText names an error's cause, with its values masked.
func CauseText(failure *record.Error) string { return mask.Line(failure.Type + ": " + failure.Message) }

func (id CauseID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// Cause is the dead letters that share a flow, node, status and cause.
type Cause struct {
	ID     CauseID
	Count  int64
	Newest Exchange
	// Since is when the oldest one started.
	Since time.Time
}
