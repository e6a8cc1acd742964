package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pinflow/engine/record"
	"pinflow/flows"
	"pinflow/runtime/audit"
	"pinflow/runtime/exchange"
	"pinflow/runtime/store"
)

// maxSelectionBytes has room for about 400,000 ids.
const maxSelectionBytes = 16 << 20

func (s *server) retryRoutes() {
	route(s, upload(operation("retryExchange", "POST /api/xchanges/{id}/retry", "Run an exchange's branch once more"), 2*maxInjectedBytes), s.retry)
	route(s, operation("previewBulkRetry", "POST /api/xchanges/bulkretrypreview", "Say what a bulk retry would do"), s.previewBulkRetry)
	route(s, operation("bulkRetry", "POST /api/xchanges/bulkretry", "Retry up to 500 exchanges"), s.bulkRetry)
}

// RetryTerms are how manual retries run.
type RetryTerms struct {
	Reason string `json:"reason,omitempty" maxLength:"1000" doc:"Why; kept with each retry and in the audit trail."`
	Reset  *bool  `json:"reset,omitempty" doc:"True, the default, runs what is deployed now; false runs the revision that the exchange ran on."`
}

func (t RetryTerms) terms() exchange.Terms {
	return exchange.Terms{Reason: t.Reason, Reset: t.Reset == nil || *t.Reset}
}

// RetryRequest asks for one manual retry.
type RetryRequest struct {
	RetryTerms
	Payload json.RawMessage `json:"payload,omitempty" doc:"A corrected payload: a string is its exact text, and any other JSON value is itself."`
}

func (r *RetryRequest) correction() []byte {
	var text *string
	if err := json.Unmarshal(r.Payload, &text); err != nil {
		return r.Payload
	}
	if text == nil {
		return nil
	}
	return append([]byte{}, *text...)
}

// Started names a new exchange.
type Started struct {
	ID record.ID `json:"id"`
}

func (s *server) retry(ctx context.Context, in *struct {
	ExchangePath
	Body *RetryRequest
},
) (*answer[Started], error) {
	x, err := s.findExchange(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if in.Body == nil {
		in.Body = &RetryRequest{}
	}
	payload := in.Body.correction()
	id, err := s.Exchanges.Retry(ctx, x.ID, in.Body.terms(), payload)
	if err != nil {
		return nil, err
	}
	entry := audit.Entry{Action: audit.Retry, Flow: x.Flow, Node: x.Node, Exchange: x.ID, Count: 1, Reason: in.Body.Reason}
	if payload != nil {
		entry.What = "with a corrected payload"
	}
	s.Audit.Record(ctx, entry)
	return &answer[Started]{Started{id}}, nil
}

// Selecting names exchanges by their ids or by a filter.
type Selecting struct {
	IDs        []string `json:"ids,omitempty"`
	Filter     []string `json:"filter,omitempty" doc:"Field:rule:value, as in a search. An empty list selects all."`
	ExcludeIDs []string `json:"excludeIds,omitempty"`
}

// selection also gives the ids that no exchange can have.
func (s *server) selection(in Selecting) (selection exchange.Selection, malformed []string, err error) {
	if in.IDs == nil && in.Filter == nil || len(in.IDs) > 0 && len(in.Filter) > 0 {
		return selection, nil, invalid(flows.Problem{Field: "ids", Message: "give either ids or filter"})
	}
	selection.IDs, malformed = parseIDs(in.IDs)
	var typos []string
	if selection.Excluded, typos = parseIDs(in.ExcludeIDs); typos != nil {
		return selection, nil, invalid(flows.Problem{Field: "excludeIds", Message: fmt.Sprintf("%.100q is not an exchange's id", typos[0])})
	}
	if in.IDs == nil || len(in.Filter) > 0 {
		query, err := s.Exchanges.Query(in.Filter)
		selection.Query = &query
		return selection, nil, err
	}
	return selection, malformed, nil
}

func parseIDs(texts []string) (ids []record.ID, malformed []string) {
	for _, text := range texts {
		if id, err := record.ParseID(text); err == nil {
			ids = append(ids, id)
		} else {
			malformed = append(malformed, text)
		}
	}
	return ids, malformed
}

// auditSelection records an action on a selection, in the trail of its flow if it has just one.
func (s *server) auditSelection(ctx context.Context, e audit.Entry, in Selecting, selection exchange.Selection) {
	if e.Count == 0 {
		return
	}
	e.Flow = s.Exchanges.OnlyFlow(ctx, selection)
	switch {
	case selection.Query != nil && len(in.Filter) == 0:
		e.What = "all"
	case selection.Query != nil:
		e.What = fmt.Sprintf("%.1000s", strings.Join(in.Filter, ", "))
	case len(selection.IDs) == 1:
		e.Exchange = selection.IDs[0]
	default:
		e.What = fmt.Sprintf("a selection of %d", len(selection.IDs))
	}
	s.Audit.Record(ctx, e)
}

// BulkRequest asks for many manual retries.
type BulkRequest struct {
	Selecting
	RetryTerms
}

// BulkPlan is what a bulk retry would do, or did.
type BulkPlan struct {
	Targets []record.ID `json:"targets" doc:"The newest attempt of each selected chain, oldest first."`
	Skipped []Skipped   `json:"skipped"`
}

// Skipped is a selected exchange that is not retried.
type Skipped struct {
	ID     string              `json:"id"`
	Reason exchange.SkipReason `json:"reason" enum:"NotFound,Succeeded,RetryWaiting,Pending,FlowGone,PayloadGone"`
}

func planOf(plan exchange.Plan, malformed []string) *answer[BulkPlan] {
	view := BulkPlan{Targets: append([]record.ID{}, plan.Targets...), Skipped: []Skipped{}}
	for _, skip := range plan.Skipped {
		view.Skipped = append(view.Skipped, Skipped{skip.ID.String(), skip.Reason})
	}
	for _, id := range malformed {
		view.Skipped = append(view.Skipped, Skipped{id, exchange.NotFound})
	}
	return &answer[BulkPlan]{view}
}

func (s *server) previewBulkRetry(ctx context.Context, in *struct{ Body BulkRequest }) (*answer[BulkPlan], error) {
	selection, malformed, err := s.selection(in.Body.Selecting)
	if err != nil {
		return nil, err
	}
	plan, err := s.Exchanges.Plan(ctx, selection, in.Body.terms().Reset)
	return planOf(plan, malformed), err
}

func (s *server) bulkRetry(ctx context.Context, in *struct{ Body BulkRequest }) (*answer[BulkPlan], error) {
	selection, malformed, err := s.selection(in.Body.Selecting)
	if err != nil {
		return nil, err
	}
	done, err := s.Exchanges.BulkRetry(ctx, selection, in.Body.terms())
	s.auditSelection(ctx, audit.Entry{Action: audit.BulkRetry, Count: int64(len(done.Targets)), Reason: in.Body.Reason}, in.Body.Selecting, selection)
	return planOf(done, malformed), err
}

// retryRefusal knows why a retry or a replay is refused.
func retryRefusal(err error) *Failure {
	if e, ok := errors.AsType[*exchange.InvalidError](err); ok {
		return invalid(flows.Problem{Field: e.Field, Message: e.Message})
	}
	for refusal, code := range map[error]string{
		store.ErrAlreadyRetried: "ALREADY_RETRIED", store.ErrRetryWaiting: "RETRY_WAITING", exchange.ErrReplayEnded: "REPLAY_ENDED",
	} {
		if errors.Is(err, refusal) {
			return coded(http.StatusConflict, code, err.Error())
		}
	}
	return nil
}
