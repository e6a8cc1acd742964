// Package exchange owns what an operator does with recorded attempts: finding them,
// retrying one or many by hand, and replaying any number at a pace.
package exchange

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/jsonedit"
	"pinflow/engine/record"
	"pinflow/runtime/deploy"
	"pinflow/runtime/store"
)

// InvalidError refuses a request, and says what would do.
type InvalidError struct{ Field, Message string }

func (e *InvalidError) Error() string { return e.Field + ": " + e.Message }

func invalid(field, format string, args ...any) error {
	return &InvalidError{field, fmt.Sprintf(format, args...)}
}

// Exchanges works on one store's exchanges.
type Exchanges struct {
	store store.Store
	flows *deploy.Deployer
}

// New starts nothing.
func New(s store.Store, flows *deploy.Deployer) *Exchanges { return &Exchanges{s, flows} }

// Terms are how a manual retry runs.
type Terms struct {
	// Reset runs what is deployed now, not the revision that the exchange ran on.
	Reset bool `json:"reset"`
	// Reason is kept with each new exchange.
	Reason string `json:"reason,omitempty"`
}

// Retry stores a manual retry of one exchange, and gives the new exchange's id. A payload that is not nil takes the
// place of the record's. It fails with deploy.ErrNotDeployed, or one of the store's refusals.
func (e *Exchanges) Retry(ctx context.Context, id record.ID, terms Terms, payload []byte) (record.ID, error) {
	x, err := e.store.Exchange(ctx, id)
	if err == nil {
		err = x.Refusal()
	}
	if err != nil {
		return record.ID{}, err
	}
	retry, err := e.retryOf(&x.Exchange, terms)
	if err != nil {
		return record.ID{}, fmt.Errorf("%w; with reset false it runs on revision %d, as before", err, x.Revision)
	}
	if payload != nil {
		if retry.Corrected, err = e.corrected(ctx, id, payload); err != nil {
			return record.ID{}, err
		}
	}
	retries := []store.Retry{retry}
	if err := e.start(ctx, x.Flow, retries); err != nil {
		return record.ID{}, err
	}
	return retries[0].ID, retries[0].Refusal
}

func (e *Exchanges) retryOf(x *engine.Exchange, terms Terms) (retry store.Retry, err error) {
	retry = store.Retry{Of: x.ID, Revision: x.Revision, Note: terms.Reason}
	if terms.Reset {
		retry.Revision, err = e.flows.RevisionFor(x)
	}
	return retry, err
}

// start uses a lane for each flow, so that a partner that hangs delays no other flow's retries.
func (e *Exchanges) start(ctx context.Context, flow string, retries []store.Retry) error {
	lane, err := e.flows.Lane(ctx, "flow/"+flow)
	if err != nil {
		return err
	}
	return lane.Start(ctx, retries)
}

func (e *Exchanges) corrected(ctx context.Context, id record.ID, payload []byte) (*record.Record, error) {
	r, err := e.store.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	fault := jsonedit.Explain(payload)
	// A line that could not be read was kept as text, under its file's content type.
	wantsJSON := r.JSON || r.ContentType == record.JSONType
	if wantsJSON && fault != nil {
		return nil, invalid("payload", "the record is JSON, and its correction is not: %v", fault)
	}
	if !r.JSON && fault == nil && (wantsJSON || bytes.ContainsAny(bytes.TrimSpace(payload)[:1], "{[")) {
		r.JSON, r.ContentType = true, record.JSONType
	}
	r.Payload = payload
	return &r, nil
}

// ErrNoRetryWaiting refuses Run now for an exchange that no automatic retry follows.
var ErrNoRetryWaiting = fmt.Errorf("a waiting retry of this exchange: %w", store.ErrNotFound)

// RunNow makes the automatic retry that follows an exchange due at once.
func (e *Exchanges) RunNow(ctx context.Context, x store.Exchange) (deploy.Hastened, error) {
	if x.Fate != engine.Waiting || !x.Latest() {
		return deploy.Hastened{}, ErrNoRetryWaiting
	}
	return e.flows.RunNow(ctx, x.Flow, x.Node, x.ID)
}

// Discard takes the selected dead letters out of the inbox, and says how many there were.
func (e *Exchanges) Discard(ctx context.Context, selection Selection) (discarded int, err error) {
	err = e.EachDeadLetter(ctx, selection, func(batch []store.Exchange) error {
		ids := make([]record.ID, len(batch))
		for i := range batch {
			ids[i] = batch[i].ID
		}
		n, err := e.store.Discard(ctx, ids, time.Now())
		discarded += n
		return err
	})
	return discarded, err
}

// EachDeadLetter visits those of a selection that are in the inbox, in batches.
func (e *Exchanges) EachDeadLetter(ctx context.Context, selection Selection, visit func([]store.Exchange) error) error {
	if selection.Query != nil {
		query := *selection.Query
		query.DeadLetters, selection.Query = true, &query
	}
	return e.each(ctx, selection, nil, func(batch []store.Exchange) error {
		return visit(slices.DeleteFunc(batch, func(x store.Exchange) bool { return !x.DeadLetter() }))
	})
}
