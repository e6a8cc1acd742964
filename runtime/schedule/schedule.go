// Package schedule owns runs that start by the clock or by hand: when they are due,
// the process that makes each, what they came to, and their history.
package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

const (
	// Kind has a document for each schedule node, and openKind one for each run whose records may still wait.
	Kind     = "schedule"
	openKind = "open-run"
	// batch is how many documents are read or removed at a time.
	batch = 10_000
)

// Options are the server's settings for all schedules.
type Options struct {
	// Retention is how long attempts are kept. Zero stands for 30 days.
	Retention time.Duration
	// Once leaves the clock out: a schedule runs only when its RunOnce is called.
	Once bool
}

// Schedules is the service that schedule nodes ask for.
type Schedules struct {
	store   store.Store
	options Options
	// process names this process as the owner of runs.
	process string
}

// New gives the service.
func New(data store.Store, options Options) *Schedules {
	options.Retention = cmp.Or(options.Retention, 30*day)
	return &Schedules{store: data, options: options, process: rand.Text()}
}

// read gives a cell's value outside a commit; it is zero if there is none.
func read[T any](ctx context.Context, from store.Documents, cell engine.Cell) (value T, err error) {
	document, err := from.Document(ctx, store.Kind(cell.Kind), cell.ID)
	if errors.Is(err, store.ErrNotFound) {
		return value, nil
	}
	if err == nil {
		err = json.Unmarshal(document.Value, &value)
	}
	return value, err
}

// each shows the cells of a kind whose id has a prefix.
func each[T any](ctx context.Context, from store.Documents, kind store.Kind, prefix string, show func(id string, value T) error) error {
	for paging := (store.Paging{Limit: batch}); ; {
		page, err := from.Documents(ctx, kind, prefix, paging)
		for i := 0; i < len(page.Items) && err == nil; i++ {
			var value T
			if err = json.Unmarshal(page.Items[i].Value, &value); err == nil {
				err = show(page.Items[i].ID, value)
			}
		}
		if paging.Cursor = page.Next; err != nil || page.Next == "" {
			return err
		}
	}
}

func cellID(flow string, node engine.NodeKey) string { return fmt.Sprintf("%s/%d", flow, node) }

// forgetLosses removes the cells that kept a run's records from counting twice.
func (s *Schedules) forgetLosses(ctx context.Context, run record.ID) error {
	for {
		page, err := s.store.Documents(ctx, engine.LossKind, run.String(), store.Paging{Limit: batch})
		if err != nil || len(page.Items) == 0 {
			return err
		}
		removals := make([]store.Change, len(page.Items))
		for i, loss := range page.Items {
			removals[i] = store.Change{Kind: engine.LossKind, ID: loss.ID}
		}
		if _, err := s.store.Change(ctx, removals...); err != nil {
			return err
		}
	}
}

// Sweep removes what is left of schedule nodes that are no longer deployed. Their attempts expire by themselves.
func (s *Schedules) Sweep(ctx context.Context) error {
	return each(ctx, s.store, Kind, "", func(id string, left state) error {
		flow := path.Dir(id)
		nodes, err := s.store.Nodes(ctx, flow)
		for _, node := range nodes {
			if cellID(flow, node.Key) == id {
				return nil
			}
		}
		if err == nil {
			err = each(ctx, s.store, openKind, id+"/", func(open string, run run) error { return s.forget(ctx, run.RunID, openKind, open) })
		}
		if err != nil {
			return err
		}
		return s.forget(ctx, left.Current.RunID, Kind, id)
	})
}

// forget removes a run's counts with the document that names the run.
func (s *Schedules) forget(ctx context.Context, run record.ID, kind store.Kind, id string) error {
	if err := s.forgetLosses(ctx, run); err != nil {
		return err
	}
	_, err := s.store.Change(ctx, store.Change{Kind: engine.TallyKind, ID: engine.TallyCell(run).ID}, store.Change{Kind: kind, ID: id})
	return err
}
