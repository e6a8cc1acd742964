package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/store"
)

func (s *server) stateRoutes() {
	route(s, operation("getState", "GET /api/flows/{id}/state", "Get the values that a flow keeps"), s.getState)
	route(s, operation("putState", "PUT /api/flows/{id}/state", "Replace the values that a flow keeps"), s.putState)
}

// FlowState is what a flow's expressions read as state.
type FlowState struct {
	Values    object    `json:"values"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
}

func (s *server) stateOf(ctx context.Context, flow string) (store.Document, error) {
	if _, err := s.Drafts.Stored(ctx, flow); err != nil {
		return store.Document{}, err
	}
	return store.State(ctx, s.Store, flow)
}

func (s *server) getState(ctx context.Context, in *FlowPath) (*tagged[FlowState], error) {
	state, err := s.stateOf(ctx, in.ID)
	return &tagged[FlowState]{ETag: etag(state.Version), Body: FlowState{object{state.Value}, state.Updated.UTC()}}, err
}

func (s *server) putState(ctx context.Context, in *struct {
	FlowPath
	Precondition
	Body NewValues
},
) (*tagged[FlowState], error) {
	current, err := s.stateOf(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	expect, err := in.expect(current.Version, nil)
	if err != nil {
		return nil, err
	}
	state, err := newState(in.Body.Values.RawMessage)
	if err != nil {
		return nil, invalid(flows.Problem{Field: "values", Message: err.Error()})
	}
	version, err := s.Store.Change(ctx, store.StateChange(in.ID, state, expect))
	return &tagged[FlowState]{ETag: etag(version), Body: FlowState{object{state}, time.Now().UTC()}},
		s.audited(ctx, err, audit.Entry{Action: audit.EditState, Flow: in.ID})
}

func newState(values []byte) ([]byte, error) {
	var state bytes.Buffer
	if err := json.Compact(&state, values); err != nil {
		return nil, err
	}
	if state.Len() > engine.MaxStateBytes {
		return nil, fmt.Errorf("has %d bytes, and a flow's state may have at most %d KiB", state.Len(), engine.MaxStateBytes>>10)
	}
	if !jsonedit.Valid(state.Bytes()) {
		return nil, jsonedit.Explain(state.Bytes())
	}
	return state.Bytes(), nil
}
