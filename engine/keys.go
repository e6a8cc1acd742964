package engine

import (
	"fmt"
	"slices"
	"sync/atomic"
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

	staged uint64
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
	h.unit.Actions = append(h.unit.Actions, KeyAction{Holder: out.node.state.Key, Key: key, Verb: verb, staged: stagings.Add(1)})
}

// stagings numbers keyed entries and actions, which a unit keeps in two lists, in the order in which they are staged.
var stagings atomic.Uint64

// spareLaterEntries keeps a purge, which applies after all entries, from those that were staged after it.
func (u *Unit) spareLaterEntries() {
	purged := map[KeyAction]uint64{}
	for _, action := range u.Actions {
		which := KeyAction{Holder: action.Holder, Key: action.Key, Verb: action.Verb}
		purged[which] = max(purged[which], action.staged)
	}
	var later []Entry
	u.Entries = slices.DeleteFunc(u.Entries, func(e Entry) bool {
		last, found := purged[KeyAction{Holder: e.Holder, Key: e.Key, Verb: PurgeAll}]
		spared := found && e.staged > last
		if spared {
			later = append(later, e)
		}
		return spared
	})
	if later != nil {
		u.Conditions = append(u.Conditions, func(_ *Cells, then *Unit) { then.Entries = append(then.Entries, later...) })
	}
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
