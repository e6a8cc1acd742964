package deploy

import (
	"context"
	"errors"
	"slices"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// rollUpBatch is how many lists one commit wakes.
const rollUpBatch = 1000

// rollUp lets all lists of a holder that gathers leave, and counts them.
func (n *node) rollUp(ctx context.Context) (lists int64, err error) {
	f := n.flow
	if err := f.committer.Flush(); err != nil {
		return 0, err
	}
	for after := (record.ID{}); ; {
		keys, err := f.store.Keys(ctx, n.state.Key, after, rollUpBatch)
		if err != nil || len(keys) == 0 {
			return lists, err
		}
		unit := &engine.Unit{Flow: f.id}
		for _, after = range keys {
			unit.Actions = append(unit.Actions, engine.KeyAction{Holder: n.state.Key, Key: after, Verb: engine.WakeFirst})
		}
		if err := f.committer.Commit(f.job(unit, nil)); err != nil {
			return lists, err
		}
		if lists += int64(len(keys)); len(keys) < rollUpBatch {
			return lists, nil
		}
	}
}

// closeLists follows a purge. A record that came meanwhile may have joined a list whose first member is gone, so it leaves now.
func (n *node) closeLists(ctx context.Context) error {
	changes, err := n.flow.deletions(ctx, engine.GroupCell(n.state.Key, ""))
	if err == nil {
		_, err = n.flow.store.Change(ctx, changes...)
	}
	_, stuck := n.rollUp(ctx)
	return errors.Join(err, stuck)
}

// deletions gives the changes that delete a cell, and those whose ids start with its own.
func (f *flow) deletions(ctx context.Context, cell engine.Cell) (changes []store.Change, err error) {
	found, err := f.store.Documents(ctx, store.Kind(cell.Kind), cell.ID, store.Paging{})
	for _, document := range found.Items {
		changes = append(changes, store.Change{Kind: store.Kind(cell.Kind), ID: document.ID})
	}
	return changes, err
}

// leftovers are the holders that gather and still have records when nothing else can run.
// Each maps to the number that had entered at its last roll-up.
type leftovers map[*node]int64

// rollUp lets the lists of such holders leave. One behind another waits for what that one sends.
func (l leftovers) rollUp(ctx context.Context, holders []*node) error {
	for _, n := range holders {
		graph := n.flow.current.Load().graph
		feeds := func(from, to *node) bool { return slices.Contains(graph.Behind(from.id), to.id) }
		if slices.ContainsFunc(holders, func(other *node) bool { return feeds(other, n) && !feeds(n, other) }) {
			continue
		}
		stored, err := n.flow.store.Nodes(ctx, n.flow.id)
		if entered := stored[n.id].Counts.Entered; err == nil && entered != l[n] {
			l[n] = entered
			_, err = n.rollUp(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
