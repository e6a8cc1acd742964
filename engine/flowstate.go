package engine

import "encoding/json"

// MaxStateBytes bounds a flow's state, as JSON.
const MaxStateBytes = 256 << 10

// StateCell names the cell of a flow's state, which is a JSON object.
func StateCell(flow string) Cell { return Cell{Kind: "state", ID: flow} }

// StateChange gives a changed copy of a flow's state. It runs in the commit, so all that holds for a Condition holds for it.
type StateChange func(state []byte) []byte

// ChangeState stages a change, which holds on to size bytes. The rest of the hop reads changed as the state.
func (h *Hop) ChangeState(changed []byte, size int, change StateChange) {
	h.readState(changed, change)
	h.unit.Size += writeOverhead + size
	h.Await()
	cell := StateCell(h.graph.Flow)
	h.When(func(cells *Cells, _ *Unit) {
		before := *Read[json.RawMessage](cells, cell)
		if before == nil {
			before = []byte("{}")
		}
		if after := change(before); string(after) != string(before) {
			*Edit[json.RawMessage](cells, cell) = after
		}
	})
}

func (h *Hop) readState(changed []byte, change StateChange) {
	if h.scope.SetState(changed); h.siblings > 0 {
		h.stateChanges = append(h.stateChanges, change)
	}
}

// followState lets the rest of the hop read what a fork has changed, on top of what those before it did.
func (h *Hop) followState(fork *Hop) {
	for _, change := range fork.stateChanges {
		// If the state cannot be loaded, the expression that next reads it says so.
		if state, err := h.scope.State(); err == nil {
			h.readState(change(state), change)
		}
	}
}
