package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store"
)

// healthKind has a cell for each endpoint that has ever failed.
const healthKind = "endpoint-health"

// The states of an endpoint.
const (
	Active   = "Active"
	Degraded = "Degraded"
)

// Health is how an endpoint's attempts have gone.
type Health struct {
	ConsecutiveFailures int64     `json:"consecutiveFailures"`
	DegradedAt          time.Time `json:"degradedAt,omitzero"`
	Held                int64     `json:"held" doc:"The events that were kept since it stopped."`
	Skipped             int64     `json:"skipped" doc:"All events for which no delivery was made because it had stopped."`
	LastError           string    `json:"lastError,omitempty"`
	LastFailureAt       time.Time `json:"lastFailureAt,omitzero"`
}

func (h *Health) degraded() bool { return !h.DegradedAt.IsZero() }

// health is a cell's value.
type health struct {
	Health
	AlertedAt time.Time `json:"alertedAt,omitzero"`
	// Overflowed says that the alert for passing MaxHeld has gone out.
	Overflowed bool `json:"overflowed,omitempty"`
	// HeldBytes is this endpoint's part of heldBytesCell.
	HeldBytes int64 `json:"heldBytes,omitempty"`
}

// heldBytesCell has the size of the events that are kept for all stopped endpoints.
var heldBytesCell = engine.Cell{Kind: "webhook-held", ID: "bytes"}

// releaseHeld gives an endpoint's part of MaxHeldBytes back.
func releaseHeld(id string) engine.Condition {
	return func(cells *engine.Cells, _ *engine.Unit) {
		if size := engine.Read[health](cells, healthCell(id)).HeldBytes; size > 0 {
			*engine.Edit[int64](cells, heldBytesCell) -= size
			engine.Edit[health](cells, healthCell(id)).HeldBytes = 0
		}
	}
}

func (all *Endpoints) commit(ctx context.Context, conditions ...engine.Condition) error {
	_, err := all.store.Commit(context.WithoutCancel(ctx), []*engine.Unit{{Conditions: conditions}})
	return err
}

func healthCell(id string) engine.Cell { return engine.Cell{Kind: healthKind, ID: id} }

func healthDeletion(id string) store.Change { return store.Change{Kind: healthKind, ID: id} }

func resetFailures(id string) engine.Condition {
	return func(cells *engine.Cells, _ *engine.Unit) {
		if engine.Read[health](cells, healthCell(id)).ConsecutiveFailures > 0 {
			engine.Edit[health](cells, healthCell(id)).ConsecutiveFailures = 0
		}
	}
}

// Enable has a Degraded endpoint take events again, and sends what waits for it. Its next incident gets alerts of its own.
func (all *Endpoints) Enable(ctx context.Context, id string) error {
	all.writing.Lock()
	defer all.writing.Unlock()
	if _, err := all.Get(id); err != nil {
		return err
	}
	reset := func(cells *engine.Cells, _ *engine.Unit) {
		h := engine.Edit[health](cells, healthCell(id))
		*h = health{Health: Health{Skipped: h.Skipped, LastError: h.LastError, LastFailureAt: h.LastFailureAt}}
	}
	if err := all.commit(ctx, releaseHeld(id), reset); err != nil {
		return err
	}
	all.follow(id)
	all.Deliveries.Wake(id)
	return nil
}

// Status is what reading an endpoint adds to its settings.
type Status struct {
	ID    string `json:"id"`
	State string `json:"state" enum:"Active,Degraded"`
	Health
	Waiting        int64     `json:"waiting" doc:"The deliveries that wait for their first attempt or a retry."`
	Locked         bool      `json:"locked,omitempty" doc:"It was saved under another secret key, and gets nothing until it is saved again."`
	OldSecretUntil time.Time `json:"oldSecretUntil,omitzero" doc:"Until then, the secret before the last rotation signs too."`
}

// Statuses gives the status of each of some endpoints.
func (all *Endpoints) Statuses(ctx context.Context, items ...Item) ([]Status, error) {
	waiting, err := all.Deliveries.Count(ctx)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(items))
	for i, item := range items {
		h, err := all.readHealth(ctx, item.ID)
		if err != nil {
			return nil, err
		}
		e := item.Value
		statuses[i] = Status{ID: e.ID, State: Active, Health: h.Health, Waiting: waiting[e.ID], Locked: e.Locked(), OldSecretUntil: e.OldSecretUntil()}
		if h.degraded() {
			statuses[i].State = Degraded
		}
	}
	return statuses, nil
}

func (all *Endpoints) readHealth(ctx context.Context, id string) (h health, err error) {
	stored, err := all.store.Document(ctx, healthKind, id)
	if errors.Is(err, store.ErrNotFound) {
		return h, nil
	}
	if err == nil {
		err = json.Unmarshal(stored.Value, &h)
	}
	return h, err
}

// mirror knows which cells say Degraded, for the workers, which cannot ask the store before each delivery.
type mirror struct {
	// following is held from reading a cell until ids shows it, so that an older state never has the last word.
	following sync.Mutex
	ids       atomic.Pointer[map[string]bool]
}

func (all *Endpoints) loadMirror(ctx context.Context) error {
	all.degraded.following.Lock()
	defer all.degraded.following.Unlock()
	stored, err := all.store.Documents(ctx, healthKind, "", store.Paging{})
	if err != nil {
		return err
	}
	ids := map[string]bool{}
	for _, cell := range stored.Items {
		var h health
		if err := json.Unmarshal(cell.Value, &h); err != nil {
			return err
		}
		if h.degraded() && all.registry.Has(cell.ID) {
			ids[cell.ID] = true
		}
	}
	all.degraded.ids.Store(&ids)
	return nil
}

// follow brings the mirror up to date with one endpoint's cell.
func (all *Endpoints) follow(id string) {
	all.degraded.following.Lock()
	defer all.degraded.following.Unlock()
	h, err := all.readHealth(context.Background(), id)
	if err != nil {
		all.log.Error().Err(err).Str("endpoint", id).Msg("cannot read the endpoint's health")
		return
	}
	ids := maps.Clone(*all.degraded.ids.Load())
	if delete(ids, id); h.degraded() && all.registry.Has(id) {
		ids[id] = true
	}
	all.degraded.ids.Store(&ids)
}

// IsDegraded reports whether an endpoint has stopped.
func (all *Endpoints) IsDegraded(id string) bool { return (*all.degraded.ids.Load())[id] }

// CountDegraded says how many have.
func (all *Endpoints) CountDegraded() int { return len(*all.degraded.ids.Load()) }

// Runs reports whether an endpoint's deliveries may run. Those of a deleted one do, to become dead letters.
func (all *Endpoints) Runs(id string) bool {
	item, err := all.Get(id)
	return err != nil || !item.Value.Locked() && !all.IsDegraded(id)
}
