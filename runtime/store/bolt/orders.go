package bolt

import (
	"time"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store/codec"
)

// An order is busy while entries that are not parked carry it; its bucket counts those.

func orderKey(order record.Order) []byte { return keyPrefix(engine.NodeKey(order.Queue), order.Key) }

func (t *txn) busy(order record.Order) int64 {
	return t.counter(ordersBucket, orderKey(order)) + t.orders[order]
}

// mustWait reports whether a record that enters its order's own queue has others before it.
func (t *txn) mustWait(holder engine.NodeKey, order record.Order) bool {
	if engine.NodeKey(order.Queue) != holder {
		return false
	}
	_, queued := t.firstUnderKey(holder, order.Key)
	return queued || t.busy(order) > 0
}

func (t *txn) countOrder(e *engine.Entry, change int64) {
	if order := e.Record.Trace.Order; order.Queue != 0 && !e.IsParked() {
		if t.orders == nil {
			t.orders = map[record.Order]int64{}
		}
		t.orders[order] += change
	}
}

// advanceOrders gives each order that is no longer busy to its next record, and stores the counts.
func (t *txn) advanceOrders() {
	for order := range t.orders {
		k := t.track(engine.NodeKey(order.Queue), "")
		if t.busy(order) == 0 && k.live {
			if at, found := t.firstUnderKey(k.key, order.Key); found {
				e, _ := t.takeEntry(k, at)
				e.Key, e.Due = record.ID{}, time.Time{}
				t.addEntry(k, e)
				t.woke = append(t.woke, k.key)
			}
		}
		t.addToCounter(ordersBucket, orderKey(order), t.orders[order])
	}
	clear(t.orders)
}

func (t *txn) counter(bucket bucketID, key []byte) (count int64) {
	if value := t.bucket(bucket).Get(key); value != nil {
		r := codec.NewReader(value)
		count = r.Int()
		t.check(r.Close())
	}
	return count
}

// addToCounter stores no zero.
func (t *txn) addToCounter(bucket bucketID, key []byte, change int64) {
	if change == 0 {
		return
	}
	if count := t.counter(bucket, key) + change; count == 0 {
		t.delete(t.bucket(bucket), key)
	} else {
		w := t.writer()
		w.Int(count)
		t.put(t.bucket(bucket), key, t.seal(&w))
	}
}
