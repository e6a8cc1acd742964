package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
	"pinflow/runtime/store/codec"
)

// The index of keys maps holder, key and Seq to an entry's due time, which with the Seq is its place.

func keyPrefix(holder engine.NodeKey, key record.ID) []byte {
	return append(nodeKey(holder), key[:]...)
}

func keyIndexKey(holder engine.NodeKey, e *engine.Entry) []byte {
	return binary.BigEndian.AppendUint64(keyPrefix(holder, e.Key), e.Seq)
}

// underKey yields the places of a key's entries, oldest first. Those may not change meanwhile.
func (t *txn) underKey(holder engine.NodeKey, key record.ID) iter.Seq[place] {
	return func(yield func(place) bool) {
		prefix := keyPrefix(holder, key)
		for indexed, due := range keys(t.bucket(keyIndex), prefix, prefix) {
			if !yield(placeOf(timeOf(due), binary.BigEndian.Uint64(indexed[len(prefix):]))) {
				return
			}
		}
	}
}

func (t *txn) firstUnderKey(holder engine.NodeKey, key record.ID) (first place, found bool) {
	for at := range t.underKey(holder, key) {
		return at, true
	}
	return first, false
}

func (t *txn) act(action engine.KeyAction, now time.Time) {
	k := t.track(action.Holder, "")
	if !k.live {
		return
	}
	if action.Verb == engine.WakeFirst {
		if at, found := t.firstUnderKey(k.key, action.Key); found && at.due().After(now) {
			e, _ := t.takeEntry(k, at)
			e.Due = time.Time{}
			t.addEntry(k, e)
			t.woke = append(t.woke, k.key)
		}
		return
	}
	for _, at := range slices.Collect(t.underKey(k.key, action.Key)) {
		e, _ := t.takeEntry(k, at)
		k.count(t.chains().Purge(&e, now))
	}
}

// Keyed implements store.Work.
func (s *Store) Keyed(ctx context.Context, holder engine.NodeKey, key record.ID, window store.Window) (found store.Claimed, err error) {
	err = s.read(ctx, func(t *txn) error {
		k, size := t.track(holder, ""), 0
		for at := range t.underKey(holder, key) {
			e := t.entryWithRecord(k, at, k.find(at))
			size += len(e.Record.Payload) + len(e.Record.Meta)
			if found.More = len(found.Entries) == window.Records || size > window.Bytes && found.Entries != nil; found.More {
				break
			}
			codec.Detach(&e.Record)
			found.Entries = append(found.Entries, &e)
		}
		return nil
	})
	return found, err
}

// Keys implements store.Work.
func (s *Store) Keys(ctx context.Context, holder engine.NodeKey, after record.ID, limit int) (found []record.ID, err error) {
	err = s.read(ctx, func(t *txn) error {
		prefix, c := nodeKey(holder), t.bucket(keyIndex).Cursor()
		for len(found) < limit {
			indexed, _ := c.Seek(append(keyPrefix(holder, after), 0xff))
			if !bytes.HasPrefix(indexed, prefix) {
				break
			}
			after = record.ID(indexed[len(prefix):])
			found = append(found, after)
		}
		return nil
	})
	return found, err
}
