package postgres

import (
	"context"
	"maps"
	"slices"
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// act reports whether it woke an entry.
func (t *txn) act(action engine.KeyAction, now time.Time) (woke bool) {
	holder, key := int64(action.Holder), uuid(action.Key)
	if !t.isLive(action.Holder) {
		return false
	}
	if action.Verb == engine.PurgeAll {
		for more := true; more; {
			more = t.purge(`holder = $3 AND key = $4`, holder, key) > 0
		}
		return false
	}
	var due int64
	t.now(`UPDATE entries e SET due = $4, claim = 0 FROM (SELECT holder, track, due, seq FROM entries WHERE holder = $1 AND key = $2 ORDER BY seq LIMIT 1) c
		WHERE `+samePlace+` AND c.due > $3 RETURNING c.due`, list(holder, key, now.UnixMicro(), atOnce), list(&due), func() {
		woke = true
		t.wake(action.Holder, timeAt(due))
	})
	return woke
}

// wake follows an entry that had a due time and is now due at once.
func (t *txn) wake(holder engine.NodeKey, was time.Time) {
	t.countEntry(&engine.Entry{Holder: holder, Due: was}, -1)
	t.countEntry(&engine.Entry{Holder: holder}, 1)
	t.notice.arrive(store.Track{Holder: holder})
}

// advanceOrders gives each order that the transaction has touched, and that no entry keeps busy, to its next record.
func (t *txn) advanceOrders() {
	if len(t.orders) == 0 {
		return
	}
	orders := slices.Collect(maps.Keys(t.orders))
	clear(t.orders)
	var order record.Order
	t.now(`UPDATE entries e SET due = $3, key = NULL, order_queue = e.holder, order_key = e.key
		FROM unnest($1::bigint[], $2::uuid[]) o (queue, key),
			LATERAL (SELECT holder, track, due, seq FROM entries WHERE holder = o.queue AND key = o.key ORDER BY seq LIMIT 1) c
		WHERE `+samePlace+` AND NOT EXISTS (SELECT FROM entries WHERE order_queue = o.queue AND order_key = o.key OFFSET 0) RETURNING o.queue, o.key`,
		list(column(orders, func(o record.Order) int64 { return int64(o.Queue) }), column(orders, func(o record.Order) uuid { return o.Key }), atOnce),
		list(&order.Queue, into(&order.Key)), func() {
			t.woken[order] = true
			t.wake(engine.NodeKey(order.Queue), engine.Parked)
		})
}

// Keyed implements store.Work.
func (s *Store) Keyed(ctx context.Context, holder engine.NodeKey, key record.ID, window store.Window) (found store.Claimed, err error) {
	err = s.read(ctx, func(t *txn) error {
		var seen int
		t.eachEntry(windowed(`FROM entries WHERE holder = $3 AND key = $4 ORDER BY seq LIMIT $1::bigint + 1`, `seq`)+
			`SELECT `+entryColumns+`, (SELECT count(*) FROM first) FROM c JOIN entries e ON `+samePlace+` WHERE n <= $1 ORDER BY c.seq`,
			list(window.Records, window.Bytes, int64(holder), uuid(key)), func(e *engine.Entry, _ int) {
				found.Entries = append(found.Entries, e)
				found.More = seen > len(found.Entries)
			}, &seen)
		return nil
	})
	return found, err
}

// Keys implements store.Work.
func (s *Store) Keys(ctx context.Context, holder engine.NodeKey, after record.ID, limit int) (found []record.ID, err error) {
	err = s.read(ctx, func(t *txn) error {
		var key record.ID
		t.each(`WITH RECURSIVE steps (key) AS (SELECT $2::uuid UNION ALL
				SELECT (SELECT key FROM entries WHERE holder = $1 AND key > s.key ORDER BY key LIMIT 1) FROM steps s WHERE s.key IS NOT NULL)
			SELECT key FROM steps WHERE key > $2 LIMIT $3`, list(int64(holder), uuid(after), limit), list(into(&key)), func() { found = append(found, key) })
		return nil
	})
	return found, err
}
