package api

import (
	"bytes"
	"context"
	"errors"
	"time"

	"pinflow/engine/record"
	"pinflow/runtime/audit"
	"pinflow/runtime/auth"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

const maxInjectedBytes = 16 << 20

func (s *server) nodeRoutes() {
	const node = " /api/flows/{id}/nodes/{node}"
	route(s, operation("listWaiting", "GET"+node+"/waiting", "List the records in a holder, in the order in which they run"), s.listWaiting)
	route(s, operation("pauseNode", "POST"+node+"/pause", "Pause a holder or a self-starting source"), s.setPaused(audit.Pause))
	route(s, operation("resumeNode", "POST"+node+"/resume", "Resume a node"), s.setPaused(audit.Resume))
	route(s, operation("purgeNode", "POST"+node+"/purge", "Remove all records from a holder"), s.purge)
	route(s, operation("listSamples", "GET /api/flows/{id}/samples", "List the last records on a wire, and sample it for ten more seconds"), s.listSamples)
	inject := upload(operation("injectNode", "POST"+node+"/inject", "Start a record, with the body as its payload if there is one"), maxInjectedBytes)
	route(s, inject, s.inject).RequestBody.Required = false
}

// NodePath names a node.
type NodePath struct {
	FlowPath
	Node string `path:"node"`
}

// explain tells a flow that does not exist from one that is not deployed.
func (s *server) explain(ctx context.Context, flow string, err error) error {
	if errors.Is(err, deploy.ErrNotDeployed) {
		if _, missing := s.Drafts.Stored(ctx, flow); missing != nil {
			return missing
		}
	}
	return err
}

// WaitingRecord is a record in a holder.
type WaitingRecord struct {
	ID          string    `json:"id" doc:"The record's id."`
	ExchangeID  record.ID `json:"exchangeId,omitzero" doc:"Its last failed attempt."`
	Attempts    int       `json:"attempts" doc:"The failed attempts so far."`
	DueAt       time.Time `json:"dueAt,omitzero" doc:"It runs no sooner than this. A record that waits for others, as in a list or behind its order key, has no such time."`
	Since       time.Time `json:"since"`
	LastError   string    `json:"lastError,omitempty"`
	Payload     string    `json:"payload" doc:"The first 4 KiB, as text, so that digits stay. Empty without payloads.view."`
	PayloadSize int       `json:"payloadSize" doc:"The bytes of the whole payload."`
}

func (s *server) listWaiting(ctx context.Context, in *struct {
	NodePath
	Paging
},
) (*answer[List[WaitingRecord]], error) {
	page, err := s.Flows.Waiting(ctx, in.ID, in.Node, in.paging())
	if !may(ctx, auth.ViewPayloads) {
		for i := range page.Items {
			page.Items[i].Record.Payload = nil
		}
	}
	return listOf(page, waitingRecord), s.explain(ctx, in.ID, err)
}

func waitingRecord(e store.WaitingEntry) WaitingRecord {
	if e.Due.IsZero() {
		e.Due = e.Since
	} else if e.IsParked() {
		e.Due = time.Time{}
	}
	return WaitingRecord{
		ID: e.Record.ID.String(), ExchangeID: e.Last, Attempts: e.Attempts, DueAt: e.Due.UTC(), Since: e.Since.UTC(),
		LastError: errorText(e.LastError), Payload: string(e.Record.Payload), PayloadSize: e.PayloadSize,
	}
}

func errorText(e *record.Error) string {
	if e == nil {
		return ""
	}
	return e.Error()
}

type nodeAction struct {
	NodePath
	Because
}

// actedOn records an action on a node, or explains its error.
func (s *server) actedOn(ctx context.Context, in *nodeAction, action audit.Action, count int64, err error) error {
	return s.audited(ctx, s.explain(ctx, in.ID, err), audit.Entry{Action: action, Flow: in.ID, Node: in.Node, Count: count, Reason: in.Reason})
}

func (s *server) setPaused(action audit.Action) func(context.Context, *nodeAction) (*nothing, error) {
	return func(ctx context.Context, in *nodeAction) (*nothing, error) {
		return nil, s.actedOn(ctx, in, action, 0, s.Flows.SetNodePaused(ctx, in.ID, in.Node, action == audit.Pause))
	}
}

// Purged counts the records that a purge removed.
type Purged struct {
	Purged int64 `json:"purged"`
}

func (s *server) purge(ctx context.Context, in *nodeAction) (*answer[Purged], error) {
	count, err := s.Flows.Purge(ctx, in.ID, in.Node)
	return &answer[Purged]{Purged{count}}, s.actedOn(ctx, in, audit.Purge, count, err)
}

// Injected names the record that was started.
type Injected struct {
	ID string `json:"id"`
}

func (s *server) inject(ctx context.Context, in *struct {
	NodePath
	RawBody []byte
},
) (*answer[Injected], error) {
	var payload []byte
	if len(in.RawBody) > 0 {
		payload = bytes.Clone(in.RawBody) // huma uses its buffer again
	}
	id, err := s.Flows.Inject(ctx, in.ID, in.Node, payload)
	return &answer[Injected]{Injected{id.String()}}, s.explain(ctx, in.ID, err)
}
