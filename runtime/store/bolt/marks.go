package bolt

import (
	"bytes"
	"context"
	"time"

	"pinflow/engine"
	"pinflow/runtime/store/codec"
	"pinflow/runtime/store/rules"
)

func markKey(node engine.NodeKey, key string) []byte {
	return append(nodeKey(node), rules.MarkKey(key)...)
}

// storedMark gives a mark's value, which is nil only if there is no mark.
func (t *txn) storedMark(key []byte) (value []byte, expires time.Time) {
	stored := get(t.bucket(marksBucket), key)
	if stored == nil {
		return nil, time.Time{}
	}
	r := codec.NewReader(stored)
	expires, value = r.Time(), r.Bytes()
	t.check(r.Close())
	if value == nil {
		value = []byte{}
	}
	return value, expires
}

func (t *txn) mark(node engine.NodeKey, key string, now time.Time) []byte {
	value, expires := t.storedMark(markKey(node, key))
	if !t.node(node).live || !expires.IsZero() && !expires.After(now) {
		return nil
	}
	return bytes.Clone(value)
}

func (t *txn) setMark(mark *engine.Mark) {
	if !t.node(mark.Node).live {
		return
	}
	key := markKey(mark.Node, mark.Key)
	t.deleteMark(key)
	w := t.writer()
	w.Time(mark.Expires)
	w.Bytes(mark.Value)
	t.put(t.bucket(marksBucket), key, t.seal(&w))
	if !mark.Expires.IsZero() {
		t.put(t.bucket(expiriesBucket), timedKey(mark.Expires, key), []byte{})
	}
}

func (t *txn) deleteMark(key []byte) {
	value, expires := t.storedMark(key)
	if value != nil {
		t.delete(t.bucket(marksBucket), key)
	}
	if !expires.IsZero() {
		t.delete(t.bucket(expiriesBucket), timedKey(expires, key))
	}
}

// Marks lie in no order of time, so removing one rewrites a page.
const markCost = pageSize

func (t *txn) deleteMarks(node engine.NodeKey, used *budget) {
	for _, key := range used.firstKeys(t.bucket(marksBucket), nodeKey(node), nil) {
		if used.spent() {
			return
		}
		t.deleteMark(key)
		used.spend(markCost)
	}
}

// Mark implements store.Work.
func (s *Store) Mark(ctx context.Context, node engine.NodeKey, key string, now time.Time) (value []byte, err error) {
	err = s.read(ctx, func(t *txn) error {
		value = t.mark(node, key, now)
		return nil
	})
	return value, err
}
