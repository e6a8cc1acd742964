package api

import (
	"context"

	"pinflow/engine"
	"pinflow/flows"
	"pinflow/runtime/drafts"
	"pinflow/runtime/trial"
)

// maxTryBytes has room for a flow, and for a sample and mocks that are escaped as JSON strings.
const maxTryBytes = flows.MaxFileBytes + 8*trial.MaxSampleBytes

func (s *server) tryRoute() {
	op := operation("tryFlow", "POST /api/flows/{id}/try", "Send a sample through a draft, with all that delivers mocked")
	route(s, upload(op, maxTryBytes), s.try)
}

// TryRequest is a sample and where it starts.
type TryRequest struct {
	Flow    object                         `json:"flow,omitzero" doc:"A flow document to try in place of the saved draft. It is not saved."`
	Node    string                         `json:"node" doc:"The sample leaves this node if it is a source, and otherwise enters it."`
	Payload string                         `json:"payload,omitempty" doc:"JSON or text. Without it, a source with a button sends its own."`
	Meta    string                         `json:"meta,omitempty" doc:"A JSON object, as text."`
	Mocks   map[string][]engine.MockAnswer `json:"mocks,omitempty" doc:"The answers of mocked nodes, one for each call; the last repeats. Others succeed."`
}

// TryResult is what became of a sample.
type TryResult struct{ trial.Result }

func (s *server) try(ctx context.Context, in *struct {
	FlowPath
	Body TryRequest
},
) (*answer[TryResult], error) {
	stored, err := s.Drafts.Stored(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	name, file := drafts.FileName(in.ID), stored.Value
	if in.Body.Flow.RawMessage != nil {
		// This takes typed credentials out, and stores nothing.
		candidate, err := s.Drafts.Prepare(name, in.Body.Flow.RawMessage)
		if err != nil {
			return nil, err
		}
		file = candidate.Cleaned.File
	}
	// The catalogue alone reads it, since a missing secret is no hindrance here.
	flow, problems := s.Catalogue.Read(name, file)
	if flow == nil {
		return nil, problems
	}
	state, err := s.stateOf(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	result, err := trial.Run(ctx, s.Catalogue, trial.Trial{
		Flow: flow, Problems: problems, Values: s.Values, State: state.Value, Services: []any{s.Policies, s.Webhooks}, Limits: s.Limits,
		Node: in.Body.Node, Payload: []byte(in.Body.Payload), Meta: []byte(in.Body.Meta), Mocks: in.Body.Mocks,
	})
	return &answer[TryResult]{TryResult{result}}, err
}
