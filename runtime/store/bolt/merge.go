package bolt

import (
	"bytes"
	"container/heap"
	"iter"
	"time"

	"go.etcd.io/bbolt"

	"pinflow/engine/record"
	"pinflow/runtime/store"
)

// span is the ids from one up to another, which is left out. A nil end is open.
type span struct{ from, until []byte }

func spanOf(query store.Query) span { return span{firstKeyAt(query.From), firstKeyAt(query.Until)} }

func firstKeyAt(at time.Time) []byte {
	if at.IsZero() {
		return nil
	}
	if at.Unix() < 0 {
		return []byte{0}
	}
	return new(record.FirstIDAt(at))[:]
}

func (s span) whole() bool { return s.from == nil && s.until == nil }

// before cuts off the ids from one on, unless that is nil.
func (s span) before(id []byte) span {
	if id != nil && (s.until == nil || bytes.Compare(id, s.until) < 0) {
		s.until = id
	}
	return s
}

func (s span) holds(id []byte) bool {
	return id != nil && bytes.Compare(id, s.from) >= 0 && (s.until == nil || bytes.Compare(id, s.until) < 0)
}

func (s span) count(groups []group) (total int64) {
	for _, g := range groups {
		c := g.ids.Cursor()
		last, _ := c.Last()
		if first, _ := c.First(); s.holds(first) && s.holds(last) {
			total += int64(g.ids.Sequence())
			continue
		}
		for id, _ := c.Seek(s.from); id != nil && (s.until == nil || bytes.Compare(id, s.until) < 0); id, _ = c.Next() {
			total++
		}
	}
	return total
}

// newestFirst merges the groups' ids in a span.
func newestFirst(groups []group, within span) iter.Seq[record.ID] {
	return func(yield func(record.ID) bool) {
		var fronts frontHeap
		for _, g := range groups {
			c := g.ids.Cursor()
			if key := lastBefore(c, within.until); key != nil {
				heap.Push(&fronts, &front{c, key})
			}
		}
		for len(fronts) > 0 && within.holds(fronts[0].key) && yield(record.ID(fronts[0].key)) {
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
