package engine

import (
	"fmt"
	"time"

	"pinflow/engine/record"
)

// Parked is the due time of an entry that runs only once it is woken.
var Parked = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// IsParked reports whether the entry waits to be woken.
func (e *Entry) IsParked() bool { return e.Due.Equal(Parked) }

// KeyAction does something to the entries that a holder has under a key.
type KeyAction struct {
	Holder NodeKey
	Key    record.ID
	Verb   KeyVerb
}

// KeyVerb is what a KeyAction does.
type KeyVerb uint8

// The verbs.
const (
	// WakeFirst makes the key's oldest entry due at once.
	WakeFirst KeyVerb = iota
	// PurgeAll purges the key's entries.
	PurgeAll
)

// OnKey stages an action on the entries of the holder that owns a pin.
func (h *Hop) OnKey(out *Output, key record.ID, verb KeyVerb) {
	h.unit.Actions = append(h.unit.Actions, KeyAction{Holder: out.node.state.Key, Key: key, Verb: verb})
}

// ListsCell names the cell of a holder that gathers. It goes with the holder.
func ListsCell(holder NodeKey) Cell { return Cell{Kind: "lists", ID: fmt.Sprintf("%d/", holder)} }

// GroupCell names the cell of one of that holder's groups. It goes with a purge too.
func GroupCell(holder NodeKey, group string) Cell {
	cell := ListsCell(holder)
	cell.ID += "groups/" + group
	return cell
}

// Take has further entries of the hop's holder removed with the one that it runs from.
func (h *Hop) Take(entries ...*Entry) { h.unit.Taken = append(h.unit.Taken, entries...) }
