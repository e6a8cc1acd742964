package bolt

import (
	"bytes"
	"container/heap"
	"iter"

	"go.etcd.io/bbolt"

	"pinflow/engine"
	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// An index has a bucket for each group of exchanges with one flow, node and
// status. Its keys are their ids, which sort by time, and its sequence is their
// number. So an attempt adds one key at a bucket's end, and a filter is a merge.

func groupName(x *engine.Exchange) []byte {
	name := appendName(appendName(make([]byte, 0, 64), x.Flow), x.Node)
	if x.Error == nil {
		return append(name, "Success"...)
	}
	return append(name, x.Error.Kind...)
}

func (t *txn) index(index bucketID, x *engine.Exchange) {
	group, err := t.bucket(index).CreateBucketIfNotExists(groupName(x))
	if t.check(err); err != nil {
		return
	}
	group.FillPercent = fillNearlyAscending
	t.put(group, x.ID[:], []byte{})
	t.check(group.SetSequence(group.Sequence() + 1))
}

func (t *txn) unindex(index bucketID, x *engine.Exchange) {
	name := groupName(x)
	switch group := t.bucket(index).Bucket(name); {
	case group == nil:
		t.missing("the index of exchange", x.ID)
	case group.Sequence() == 1:
		t.check(t.bucket(index).DeleteBucket(name))
	default:
		t.delete(group, x.ID[:])
		t.check(group.SetSequence(group.Sequence() - 1))
	}
}

// groups gives those that a query selects, and how many exchanges they hold.
func (t *txn) groups(query store.Query) (groups []*bbolt.Bucket, total int64) {
	index := t.bucket(exchangeIndex)
	if query.DeadLetters {
		index = t.bucket(deadIndex)
	}
	var prefix []byte
	if query.Flow != "" {
		prefix = appendName(nil, query.Flow)
	}
	for name := range keys(index, prefix, prefix) {
		_, rest := cutName(name)
		if node, _ := cutName(rest); query.Node == "" || string(node) == query.Node {
			group := index.Bucket(name)
			groups, total = append(groups, group), total+int64(group.Sequence())
		}
	}
	return groups, total
}

// newestFirst merges the ids of groups that sort before one, or all if that is nil.
func newestFirst(groups []*bbolt.Bucket, before []byte) iter.Seq[record.ID] {
	return func(yield func(record.ID) bool) {
		var fronts frontHeap
		for _, group := range groups {
			c := group.Cursor()
			if key := lastBefore(c, before); key != nil {
				heap.Push(&fronts, &front{c, key})
			}
		}
		for len(fronts) > 0 && yield(record.ID(fronts[0].key)) {
			if fronts[0].key, _ = fronts[0].cursor.Prev(); fronts[0].key == nil {
				heap.Pop(&fronts)
			} else {
				heap.Fix(&fronts, 0)
			}
		}
	}
}

func lastBefore(c *bbolt.Cursor, before []byte) (key []byte) {
	if before != nil {
		key, _ = c.Seek(before)
	}
	if key == nil {
		key, _ = c.Last()
	} else {
		key, _ = c.Prev()
	}
	return key
}

// front is the newest id of a group that a merge has not given yet.
type front struct {
	cursor *bbolt.Cursor
	key    []byte
}

type frontHeap []*front

func (h frontHeap) Len() int           { return len(h) }
func (h frontHeap) Less(i, j int) bool { return bytes.Compare(h[i].key, h[j].key) > 0 }
func (h frontHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *frontHeap) Push(f any)        { *h = append(*h, f.(*front)) }

func (h *frontHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
