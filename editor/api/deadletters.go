package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/audit"
	"pinflow/runtime/store"
)

func (s *server) deadLetterRoutes() {
	route(s, operation("listDeadLetters", "GET /api/deadletters", "List dead letters, newest first"), s.listDeadLetters)
	route(s, operation("listCauses", "GET /api/deadletters/causes", "Group the dead letters by cause, largest first"), s.listCauses)
	route(s, upload(operation("discardDeadLetters", "POST /api/deadletters/discard", "Discard many dead letters"), maxSelectionBytes), s.discardMany)
	route(s, operation("getDeadLetter", "GET /api/deadletters/{id}", "Get a dead letter with its record"), s.getDeadLetter)
	route(s, operation("discardDeadLetter", "DELETE /api/deadletters/{id}", "Discard a dead letter"), s.discard)
	givesBytes(route(s, operation("getDeadLetterPayload", "GET /api/deadletters/{id}/payload", "Download the exact payload"), s.getDeadLetterPayload))
	s.exportRoute()
}

// DeadLetter is a record that could not be delivered.
type DeadLetter struct {
	ID         record.ID         `json:"id" doc:"Also the id of its exchange."`
	Flow       string            `json:"flow"`
	Revision   int               `json:"revision"`
	Node       string            `json:"node" doc:"The node that owns the branch."`
	FailedNode string            `json:"failedNode" doc:"The node that raised the error."`
	RecordID   record.ID         `json:"recordId"`
	Error      string            `json:"error"`
	Reason     string            `json:"reason,omitempty" doc:"Why no retry followed."`
	PinError   string            `json:"pinError,omitempty" doc:"The error of the branch behind the failure pin."`
	Attempts   int               `json:"attempts"`
	FailedAt   time.Time         `json:"failedAt"`
	Properties map[string]string `json:"properties"`
	Retrying   bool              `json:"retrying,omitempty" doc:"A manual retry of it has no result yet."`
}

func deadLetter(x store.Exchange) DeadLetter {
	return DeadLetter{
		ID: x.ID, Flow: x.Flow, Revision: x.Revision, Node: x.Node, FailedNode: failedNode(x), RecordID: x.RecordID,
		Error: errorText(x.Error), Reason: x.Reason, PinError: errorText(x.PinError), Attempts: x.Number, FailedAt: x.FinishedOn.UTC(),
		Properties: propertiesOf(x), Retrying: !x.Pending.IsZero(),
	}
}

func (s *server) listDeadLetters(ctx context.Context, in *searchInput) (*answer[List[DeadLetter]], error) {
	query, err := s.queryOf(ctx, in.Filtering)
	if err != nil {
		return nil, err
	}
	query.DeadLetters = true
	page, err := s.Store.Exchanges(ctx, query, in.paging())
	return listOf(page, deadLetter), err
}

// Cause is the dead letters of one node whose errors differ only in their values.
type Cause struct {
	ID         string        `json:"id" doc:"Errors that differ only in their values have the same."`
	Text       string        `json:"text" doc:"The error with its values masked."`
	Flow       string        `json:"flow"`
	Node       string        `json:"node"`
	FailedNode string        `json:"failedNode"`
	Status     engine.Status `json:"status" enum:"Error,BadResult"`
	Count      int64         `json:"count"`
	FirstAt    time.Time     `json:"firstAt"`
	LastAt     time.Time     `json:"lastAt"`
	NewestID   record.ID     `json:"newestId"`
	Filter     []string      `json:"filter" doc:"Selects just these dead letters."`
}

func causeOf(c store.Cause) Cause {
	x := c.Newest
	view := Cause{
		ID: c.ID.String(), Text: "Other causes", Flow: x.Flow, Node: x.Node, FailedNode: failedNode(x), Status: x.Status(),
		Count: c.Count, FirstAt: c.Since.UTC(), LastAt: x.FinishedOn.UTC(), NewestID: x.ID,
		Filter: []string{"Flow:1:" + x.Flow, "Node:1:" + x.Node, "Status:1:" + string(x.Status()), "Cause:1:" + c.ID.String()},
	}
	if c.ID != store.OtherCauses {
		view.Text = store.CauseText(x.Error)
	}
	return view
}

func (s *server) listCauses(ctx context.Context, in *struct {
	Flow string `query:"flow"`
	Node string `query:"node"`
},
) (*answer[List[Cause]], error) {
	causes, err := s.Store.Causes(ctx, in.Flow, in.Node)
	slices.SortStableFunc(causes, func(a, b store.Cause) int { return cmp.Compare(b.Count, a.Count) })
	return wholeList(causes, causeOf), err
}

func (s *server) findDeadLetter(ctx context.Context, id string) (store.Exchange, error) {
	found, err := s.findExchange(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !found.DeadLetter() {
		err = fmt.Errorf("dead letter %q: %w", id, store.ErrNotFound)
	}
	return found, err
}

// DeadLetterDetails is a dead letter with its record.
type DeadLetterDetails struct {
	DeadLetter
	ShownRecord
}

func (s *server) getDeadLetter(ctx context.Context, in *ExchangePath) (*answer[DeadLetterDetails], error) {
	found, err := s.findDeadLetter(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	r, err := s.Store.Record(ctx, found.ID)
	return &answer[DeadLetterDetails]{DeadLetterDetails{deadLetter(found), shown(r)}}, err
}

func (s *server) getDeadLetterPayload(ctx context.Context, in *ExchangePath) (*download, error) {
	found, err := s.findDeadLetter(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return s.downloadPayload(ctx, found.ID)
}

func (s *server) discard(ctx context.Context, in *struct {
	ExchangePath
	Because
},
) (*nothing, error) {
	x, err := s.findDeadLetter(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	discarded, err := s.Store.Discard(ctx, []record.ID{x.ID}, time.Now())
	if err == nil && discarded == 0 {
		err = fmt.Errorf("dead letter %q: %w", in.ID, store.ErrNotFound)
	}
	return nil, s.audited(ctx, err, audit.Entry{Action: audit.Discard, Flow: x.Flow, Node: x.Node, Exchange: x.ID, Count: 1, Reason: in.Reason})
}

// DiscardRequest selects the dead letters to discard.
type DiscardRequest struct {
	Selecting
	Reason string `json:"reason,omitempty" maxLength:"1000" doc:"Why; kept in the audit trail."`
}

// Discarded counts the dead letters that left the inbox.
type Discarded struct {
	Discarded int `json:"discarded"`
}

func (s *server) discardMany(ctx context.Context, in *struct{ Body DiscardRequest }) (*answer[Discarded], error) {
	selection, _, err := s.selection(in.Body.Selecting)
	if err != nil {
		return nil, err
	}
	count, err := s.Exchanges.Discard(ctx, selection)
	s.auditSelection(ctx, audit.Entry{Action: audit.Discard, Count: int64(count), Reason: in.Body.Reason}, in.Body.Selecting, selection)
	return &answer[Discarded]{Discarded{count}}, err
}
