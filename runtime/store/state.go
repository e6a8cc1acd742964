package store

import (
	"context"
	"errors"

	"pinflow/engine"
)

// State gives a flow's state. That of a flow which has kept nothing is empty, with the version Absent.
func State(ctx context.Context, documents Documents, flow string) (Document, error) {
	cell := engine.StateCell(flow)
	state, err := documents.Document(ctx, Kind(cell.Kind), cell.ID)
	if errors.Is(err, ErrNotFound) {
		return Document{ID: flow, Value: []byte("{}"), Version: Absent}, nil
	}
	return state, err
}

// StateChange replaces a flow's state, or with nil deletes it.
func StateChange(flow string, state []byte, expect Version) Change {
	cell := engine.StateCell(flow)
	return Change{Kind: Kind(cell.Kind), ID: cell.ID, Value: state, Expect: expect}
}
