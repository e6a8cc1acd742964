package bolt

import (
	"bytes"
	"container/heap"
	"iter"

	"go.etcd.io/bbolt"

	"pinflow/engine/record"
	"pinflow/runtime/store/rules"
)

func count(groups []group, s rules.Span) (total int64) {
	for _, g := range groups {
		c := g.ids.Cursor()
		last, _ := c.Last()
		if first, _ := c.First(); s.Holds(first) && s.Holds(last) {
			total += int64(g.ids.Sequence())
			continue
		}
		for id, _ := c.Seek(s.From); s.Holds(id); id, _ = c.Next() {
			total++
		}
	}
	return total
}

// newestFirst merges the groups' ids in a span.
func newestFirst(groups []group, within rules.Span) iter.Seq[record.ID] {
	return func(yield func(record.ID) bool) {
		var fronts frontHeap
		for _, g := range groups {
			c := g.ids.Cursor()
			if key := lastBefore(c, within.Until); key != nil {
				heap.Push(&fronts, &front{c, key})
			}
		}
		for len(fronts) > 0 && within.Holds(fronts[0].key) && yield(record.ID(fronts[0].key)) {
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
