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
	h.scope.SetState(changed)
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
