package trial

import (
	"bytes"
	"context"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// keyed gives a holder's entries with a key, oldest first.
func (r *run) keyed(holder engine.NodeKey, key record.ID) (found []*engine.Entry) {
	add := func(e engine.Entry) {
		if e.Holder == holder && e.Key == key {
			found = append(found, &e)
		}
	}
	add(r.running)
	for _, held := range r.held {
		add(held.Entry)
	}
	for _, parked := range r.parked {
		add(parked)
	}
	slices.SortFunc(found, func(a, b *engine.Entry) int { return int(a.Seq) - int(b.Seq) })
	return found
}

// Keyed does what store.Work's does. A trial has fewer entries than any window.
func (r *run) Keyed(_ context.Context, holder engine.NodeKey, key record.ID, _ store.Window) (store.Claimed, error) {
	return store.Claimed{Entries: r.keyed(holder, key)}, nil
}

// Keys does what store.Work's does, for the entries that are parked.
func (r *run) Keys(_ context.Context, holder engine.NodeKey, after record.ID, limit int) (keys []record.ID, _ error) {
	for _, e := range r.parked {
		if e.Holder == holder && bytes.Compare(e.Key[:], after[:]) > 0 && !slices.Contains(keys, e.Key) {
			keys = append(keys, e.Key)
		}
	}
	slices.SortFunc(keys, func(a, b record.ID) int { return bytes.Compare(a[:], b[:]) })
	return keys[:min(len(keys), limit)], nil
}

// remove reports whether the entry was waiting.
func (r *run) remove(e *engine.Entry) bool {
	before := len(r.held) + len(r.parked)
	r.held = slices.DeleteFunc(r.held, func(held heldEntry) bool { return held.Seq == e.Seq })
	r.parked = slices.DeleteFunc(r.parked, func(parked engine.Entry) bool { return parked.Seq == e.Seq })
	return len(r.held)+len(r.parked) < before
}

func (r *run) act(action engine.KeyAction) {
	for _, e := range r.keyed(action.Holder, action.Key) {
		if action.Verb == engine.PurgeAll {
			r.remove(e)
			continue
		}
		if !e.Due.IsZero() && r.remove(e) {
			e.Due = time.Time{}
			r.hold(*e)
		}
		return
	}
}
